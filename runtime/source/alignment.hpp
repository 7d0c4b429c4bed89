#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "weir/runtime/time/ticks.hpp"

namespace weir::runtime {

/// The source instances whose splits meet at an event-time operator. Thread-safe.
class alignment_group {
 public:
  alignment_group() = default;
  /// For a group with members in other processes. `moved` is called when `own_least` changes.
  explicit alignment_group(std::function<void()> moved) : moved_(std::move(moved)) {}

  /// Returns the new member's index. All join before any reports.
  std::size_t join(std::function<void()> wake);

  /// Takes a member's least watermark and returns the group's. If that is below `awaited`, the member
  /// is woken when it no longer is.
  ticks report(std::size_t member, ticks watermark, std::optional<ticks> awaited);

  /// The least watermark of the members in this process.
  ticks own_least() const;
  /// Takes another process's `own_least`.
  void report_remote(std::uint32_t process, ticks watermark);

  /// How far one split may run ahead. The more `splits` one thread reads, the less.
  std::size_t max_lead_rows(std::size_t splits) const;

 private:
  struct member_state {
    std::function<void()> wake;
    ticks watermark = max_time;
    std::optional<ticks> awaited{};
  };

  ticks least() const;
  void wake_the_served(std::unique_lock<std::mutex> lock);

  std::function<void()> moved_;
  mutable std::mutex mutex_;
  std::vector<member_state> members_;
  /// By process.
  std::vector<ticks> remote_;
  ticks own_least_ = max_time;
};

/// How far a split has run ahead of its group. Measured in rows, so that it needs no time scale.
class split_lead {
 public:
  void add(ticks watermark, std::size_t rows);
  bool too_far_ahead(ticks group_watermark, std::size_t max_lead_rows);

  /// For a split that is too far ahead: the group's watermark at which half its lead is gone. Waiting for
  /// that spares a wake-up for each step of the slowest split.
  ticks halfway() const { return ahead_[(ahead_.size() - 1) / 2].watermark; }

 private:
  struct stretch {
    ticks watermark;
    std::size_t rows;
  };
  std::deque<stretch> ahead_;
  std::size_t rows_ = 0;
};

}  // namespace weir::runtime
