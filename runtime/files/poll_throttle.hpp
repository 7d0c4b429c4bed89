#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>
#include <utility>

namespace weir::runtime {

/// The CPU time that the calling thread has used.
inline std::chrono::nanoseconds get_thread_cpu_time() {
  timespec used{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

/// Spaces the repetitions of a poll so that they use about 0.3% of a core, however many files it examines.
class poll_throttle {
 public:
  /// Takes the CPU time of one poll, and returns the minimum delay before the next.
  std::chrono::nanoseconds get_delay(std::chrono::nanoseconds cost) {
    constexpr int delay_per_cost = 300;
    // A single slow poll, as with a cold cache, delays nothing.
    return delay_per_cost * std::min(cost, std::exchange(previous_cost_, cost));
  }

 private:
  std::chrono::nanoseconds previous_cost_{};
};

}  // namespace weir::runtime
