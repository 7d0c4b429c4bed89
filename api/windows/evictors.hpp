#pragma once

#include <algorithm>

#include "weir/runtime/window/contents.hpp"

/// The built-in evictors. One of your own is a function `(window_records<T>&, time_window)`.
namespace weir {

/// Whether an evictor runs before the window function or after it.
enum class evict : std::uint8_t { before, after };

/// Keeps the last `count` records.
class count_evictor {
 public:
  explicit count_evictor(std::uint64_t count) : count_(count) {}

  void operator()(auto& held, time_window /*window*/) const {
    if (held.size() > count_)
      held.remove_if([surplus = held.size() - count_](std::size_t i) { return i < surplus; });
  }

 private:
  std::uint64_t count_;
};

/// Keeps the records that are less than `length` older than the newest.
class time_evictor {
 public:
  explicit time_evictor(duration length) : length_(length) {}

  void operator()(auto& held, time_window /*window*/) const {
    if (held.size() == 0) return;
    const runtime::ticks newest = runtime::to_ticks(*std::max_element(held.times.begin(), held.times.end()));
    if (newest == runtime::min_time) return;  // The stream has no event time.
    const timestamp cutoff = runtime::to_timestamp(runtime::saturating_subtract(newest, length_.count()));
    held.remove_if([&](std::size_t i) { return held.times[i] <= cutoff; });
  }

 private:
  duration length_;
};

/// Keeps the records for which `distance(record, last)` is below `threshold`.
template <class Distance>
class delta_evictor {
 public:
  delta_evictor(double threshold, Distance distance)
      : threshold_(threshold), distance_(std::move(distance)) {}

  void operator()(auto& held, time_window /*window*/) const {
    held.remove_if([&](std::size_t i) {
      return static_cast<double>(distance_(held.records[i], held.records.back())) >= threshold_;
    });
  }

 private:
  double threshold_;
  Distance distance_;
};

}  // namespace weir
