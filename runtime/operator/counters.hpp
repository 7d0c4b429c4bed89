#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "weir/runtime/core/record.hpp"
#include "weir/runtime/operator/lateness.hpp"
#include "weir/runtime/time/ticks.hpp"

namespace weir {

/// Why a record is missing from a result. The numbers are stored in checkpoints.
enum class left_out : std::uint8_t {
  /// Behind the watermark, and in no result.
  late,
  /// Too late for some of its overlapping windows, but in the others.
  partly_late,
  /// In the gap between two sliding windows.
  between_windows,
  /// In a window that ended before its trigger fired again, such as an unfinished count window.
  unfired,
  /// Input that could not be decoded.
  malformed,
  /// Sent to a dead-letter output because a function threw.
  failed,
  /// Sent to a side output that nothing reads.
  unread,
  /// A value, not a record: it could not be decoded, and ignore-parse-errors made it NULL.
  invalid_value,
};

inline constexpr std::array<std::string_view, 8> left_out_names{"late",
                                                                "late for some windows",
                                                                "between windows",
                                                                "in windows that never fired",
                                                                "malformed",
                                                                "failed",
                                                                "in unread side outputs",
                                                                "invalid values, read as NULL"};

namespace runtime {

/// What one task has seen. Part of its snapshot.
struct counters {
  std::uint64_t records_in = 0;
  std::uint64_t records_out = 0;
  std::array<std::uint64_t, left_out_names.size()> left_out_by_cause{};
  /// How far behind the watermark the latest of the late records was.
  ticks largest_lateness = 0;
  /// These two survive a rollback, but checkpoint files leave them out.
  lateness_histogram lateness{};
  std::map<std::string, std::uint64_t, std::less<>> own{};

  void leave_out(left_out cause, std::uint64_t records = 1) {
    left_out_by_cause[static_cast<std::size_t>(cause)] += records;
  }

  void count_late(left_out cause, ticks time, ticks watermark, std::uint64_t records = 1) {
    leave_out(cause, records);
    if (watermark == max_time) return;
    largest_lateness = std::max(largest_lateness, saturating_subtract(watermark, time));
    lateness.add(saturating_subtract(watermark, time), records);
  }

  /// Adds to one of the user's counters. Throws pipeline_error if there are too many.
  void count_own(std::string_view name, std::uint64_t amount);

  void add(const counters& other);
};
WEIR_RECORD(counters, records_in, records_out, left_out_by_cause, largest_lateness, lateness, own)

}  // namespace runtime
}  // namespace weir
