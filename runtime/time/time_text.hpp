#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "weir/runtime/time/ticks.hpp"

namespace weir::runtime {

/// What a calendar and a clock show, in the proleptic Gregorian calendar.
struct date_time {
  /// From 1970-01-01 00:00:00 on the same clock.
  std::int64_t seconds = 0;
  /// Below one second.
  std::uint32_t nanos = 0;
  /// How many seconds that clock is ahead of UTC, if known.
  std::optional<std::int32_t> offset{};

  /// Takes a clock with no offset as UTC.
  std::int64_t utc_seconds() const { return seconds - offset.value_or(0); }
};

/// `count` units since 1970, where `per_second` divides a billion.
constexpr date_time split_time(std::int64_t count, std::int64_t per_second) {
  return {floor_div(count, per_second),
          static_cast<std::uint32_t>(floor_mod(count, per_second) * (1'000'000'000 / per_second))};
}

/// The reverse, in UTC and rounded down. None if it overflows.
std::optional<std::int64_t> join_time(const date_time& time, std::int64_t per_second);

// The parsers take the whole text or nothing, and refuse days and times that do not exist.

/// `09:15`, `09:15:00` or `09:15:00.123456789` as nanoseconds since midnight.
std::optional<std::int64_t> parse_time_of_day(std::string_view text);

/// A date; then optionally `T` or a space and a time of day; then optionally `Z`, `UTC`, `+02`, `+0200`
/// or `+02:00`.
std::optional<date_time> parse_date_time(std::string_view text);

// The writers return the end of what they wrote, which is at most `max_time_text` bytes.

inline constexpr std::size_t max_time_text = 48;

/// In place of a number of digits after the seconds: 0, 3, 6 or 9, whichever loses nothing.
inline constexpr int digits_as_needed = -1;

char* write_date(char* out, std::int64_t days);
char* write_time_of_day(char* out, std::int64_t nanos, int digits = digits_as_needed);
/// Leaves out the offset.
char* write_date_time(char* out, const date_time& time, int digits = digits_as_needed, char separator = ' ');

/// `2026-06-25 09:15:00`, in UTC.
std::string format_timestamp(timestamp time);

}  // namespace weir::runtime
