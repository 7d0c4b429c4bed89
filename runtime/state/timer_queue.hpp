#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "weir/runtime/core/buffer.hpp"
#include "weir/runtime/time/ticks.hpp"

namespace weir::runtime {

struct timer {
  ticks time = 0;
  std::uint32_t owner = 0;
  std::uint32_t serial = 0;
};

/// Gives timers back in order of time, and equal ones in the order in which they came. It is a radix heap
/// on hexadecimal digits: time mostly moves forward, so a timer is copied a few times, always in sequence.
class timer_queue {
 public:
  void push(timer added) {
    ++size_;
    next_time_ = std::min(next_time_, added.time);
    added.time > floor_ ? file(added.time, added.owner, added.serial) : push_due(added);
  }

  /// `max_time` if there is none.
  ticks next_time() const { return next_time_; }
  bool has_due(ticks now) const { return next_time_ <= now && size_ > 0; }
  std::size_t size() const { return size_; }

  [[gnu::always_inline]] timer pop() {
    const timer* popped =
        !overdue_.empty() || next_ + 1 >= current_.size() ? pop_slowly() : &current_[next_++];
    --size_;
    return {popped->time, popped->owner, popped->serial};
  }

  /// Call this after each `pop`. It shows most timers once, a little before their turn, for prefetching.
  void look_ahead(const auto& visit) {
    constexpr std::size_t distance = 16;
    for (const std::size_t end = std::min(next_ + distance, current_.size()); shown_ < end; ++shown_)
      visit(current_[shown_]);
    if (upcoming_.empty()) return;
    for (const timer& each : upcoming_) visit(each);
    upcoming_.clear();
  }

  /// Visits all timers so that pushing them in this order gives a queue that pops as this one does.
  void for_each(const std::function<void(const timer&)>& visit) const;

 private:
  struct bucket {
    buffer<timer> timers;
    ticks least = max_time;
  };

  void file(ticks time, std::uint32_t owner, std::uint32_t serial);
  void push_due(timer added);
  const timer* pop_slowly();
  bucket* first_bucket();
  void refill();

  /// The time of `current_`. Buckets hold later timers, by their highest digit that differs from it.
  ticks floor_ = min_time;
  buffer<timer> current_;
  std::size_t next_ = 0;
  std::size_t shown_ = 0;
  /// A copy of the next bucket, if that is small.
  buffer<timer> upcoming_;
  std::vector<bucket> buckets_;
  std::array<std::uint64_t, 4> occupied_{};
  /// Timers that were set before the floor.
  std::multimap<ticks, timer> overdue_;
  /// The memory of an emptied bucket, for the next one that fills.
  buffer<timer> spare_;
  timer popped_;
  std::size_t size_ = 0;
  ticks next_time_ = max_time;
};

}  // namespace weir::runtime
