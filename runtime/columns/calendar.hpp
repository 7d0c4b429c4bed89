#pragma once

#include <chrono>

#include "weir/runtime/columns/column.hpp"
#include "weir/runtime/columns/session_zone.hpp"
#include "weir/runtime/time/time_text.hpp"

namespace weir::runtime::calendar {

inline constexpr std::int64_t seconds_per_day = 86'400;
inline constexpr std::int64_t millis_per_day = 1000 * seconds_per_day;
inline constexpr std::int64_t nanos_per_milli = 1'000'000;
inline constexpr std::int64_t nanos_per_second = 1'000'000'000;

/// The years 0 to 9999, in seconds since 1970.
inline constexpr std::int64_t first_second = -62'167'219'200;
inline constexpr std::int64_t end_second = 253'402'300'800;

constexpr bool in_range(std::int64_t seconds) { return seconds >= first_second && seconds < end_second; }

constexpr bool millis_in_range(std::int64_t millis) {
  return millis >= 1000 * first_second && millis < 1000 * end_second;
}

[[noreturn]] void fail_out_of_range();

constexpr std::int64_t day_of(const date_time& time) { return floor_div(time.seconds, seconds_per_day); }
constexpr std::int64_t second_of_day(const date_time& time) {
  return floor_mod(time.seconds, seconds_per_day);
}
constexpr std::int64_t nanos_of_day(const date_time& time) {
  return second_of_day(time) * nanos_per_second + time.nanos;
}

constexpr std::chrono::year_month_day date_of(std::int64_t day) {
  return std::chrono::sys_days(std::chrono::days(day));
}
constexpr std::int64_t day_of(std::chrono::year_month_day date) {
  return std::chrono::sys_days(date).time_since_epoch().count();
}
constexpr int year_of(std::int64_t day) { return static_cast<int>(date_of(day).year()); }
constexpr std::int64_t first_day_of_year(int year) { return day_of(std::chrono::year(year) / 1 / 1); }

/// Months count from January of the year 0.
std::int64_t month_number(std::int64_t day);
std::int64_t first_day_of_month(std::int64_t month);

/// 0 on Sunday.
constexpr std::int64_t weekday_of(std::int64_t day) { return floor_mod(day + 4, 7); }

/// Ends on the last day of a month that is too short. Throws value_error beyond the years 0 to 9999.
date_time add_months(const date_time& time, std::int64_t months);

/// Drops the fractional digits beyond `precision`.
date_time truncated(date_time time, int precision);

inline date_time to_local(const date_time& instant, const session_zone& zone) {
  return {instant.seconds + zone.offset_at_instant(instant.seconds), instant.nanos};
}
/// The zone counts only for a time with no offset of its own.
inline date_time to_instant(const date_time& local, const session_zone& zone) {
  return {local.seconds - (local.offset ? *local.offset : zone.offset_at_local(local.seconds)), local.nanos};
}

// Between a timestamp and its two storages.

constexpr std::int64_t to_millis(const date_time& time) {
  return time.seconds * 1000 + time.nanos / nanos_per_milli;
}
constexpr int128 to_nanos(const date_time& time) {
  return int128{time.seconds} * nanos_per_second + time.nanos;
}
date_time from_nanos(int128 nanos);
date_time from_value(const sql_value& timestamp);

inline void push_timestamp(column& to, const date_time& time) {
  to.stored_as() == storage::wide ? to.push(to_nanos(time)) : to.push(to_millis(time));
}

}  // namespace weir::runtime::calendar
