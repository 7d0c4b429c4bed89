#pragma once

#include <compare>
#include <memory>
#include <string>
#include <vector>

#include "weir/runtime/core/record.hpp"
#include "weir/runtime/time/ticks.hpp"

namespace weir {

/// From `start` up to but excluding `end`.
struct time_window {
  timestamp start;
  timestamp end;
  auto operator<=>(const time_window&) const = default;
};
WEIR_RECORD(time_window, start, end)

namespace runtime {

struct window {
  ticks start = min_time;
  ticks end = max_time;

  /// The watermark that closes it, and the timestamp of its results.
  constexpr ticks last() const { return start == min_time && end == max_time ? max_time : end - 1; }
  constexpr time_window shown() const { return {to_timestamp(start), to_timestamp(end)}; }

  bool operator==(const window&) const = default;
  /// In order of firing.
  bool operator<(const window& other) const {
    return end != other.end ? end < other.end : start < other.start;
  }
};
WEIR_RECORD(window, start, end)

/// A stretch of time whose records are all in the same windows: those that end from `first_end` to
/// `last_end`. Between sliding windows there is none.
struct slice {
  ticks start = 0;
  ticks end = 0;
  ticks first_end = 0;
  ticks last_end = 0;

  bool in_gap() const { return first_end > last_end; }
};
WEIR_RECORD(slice, start, end, first_end, last_end)

/// Windows whose bounds are the same for all keys and records. No two end at the same time.
class aligned_windows {
 public:
  aligned_windows(const aligned_windows&) = delete;
  aligned_windows& operator=(const aligned_windows&) = delete;
  virtual ~aligned_windows() = default;

  /// Throws if `time` is so near the ends of time that its windows have no bounds.
  slice slice_of(ticks time) const;

  /// The first window that ends after `time`.
  virtual window next_after(ticks time) const = 0;

  /// The least watermark above `watermark` that closes a window.
  ticks deadline_after(ticks watermark) const;

  /// Replaces `found` with the windows of a slice, newest first.
  void windows_of(const slice& part, std::vector<window>& found) const;

  /// About the length of a slice.
  ticks grain() const { return grain_; }
  bool overlap() const { return overlap_; }

 protected:
  aligned_windows(ticks grain, ticks longest, bool overlap);

 private:
  virtual slice find_slice(ticks time) const = 0;

  ticks grain_;
  /// Times beyond plus or minus this could overflow.
  ticks reach_;
  bool overlap_;
};

// These throw std::invalid_argument for sizes that make no sense.

/// Tumbling windows slide by their size.
std::shared_ptr<const aligned_windows> sliding_windows(ticks size, ticks slide, ticks offset);
/// Windows that share their start and grow by `step` until they reach `size`.
std::shared_ptr<const aligned_windows> cumulating_windows(ticks size, ticks step, ticks offset);
/// From midnight to midnight in a named time zone.
std::shared_ptr<const aligned_windows> calendar_days(const std::string& zone, duration tick);

[[noreturn]] void refuse_session(ticks gap);

/// The window that one record opens in a session. Throws unless `gap` is positive.
inline window session_window(ticks time, ticks gap) {
  if (gap <= 0 || time == min_time || time == max_time) [[unlikely]]
    refuse_session(gap);
  return {time, saturating_add(time, gap)};
}

}  // namespace runtime
}  // namespace weir
