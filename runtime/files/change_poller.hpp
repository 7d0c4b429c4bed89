#pragma once

#include <memory>

#include "weir/runtime/files/poll_throttle.hpp"
#include "weir/runtime/io/thread_pool.hpp"

namespace weir::runtime {

/// Polls all idle files of a source in one sweep, on one thread, so that they share a wake-up.
class change_poller {
 public:
  /// Calls `poll`, which must not throw, in each sweep until it returns true.
  void add_poll(std::function<bool()> poll);

  /// Waits for the current sweep. No other follows.
  void stop();

 private:
  static constexpr std::chrono::milliseconds min_interval{20};
  static constexpr std::chrono::milliseconds max_interval{200};

  void run_sweep();

  std::mutex mutex_;
  std::vector<std::function<bool()>> polls_;
  /// Doubles while no file changes.
  std::chrono::milliseconds interval_ = min_interval;
  bool is_scheduled_ = false;
  poll_throttle throttle_;
  std::unique_ptr<thread_pool> thread_ = std::make_unique<thread_pool>(1);
};

}  // namespace weir::runtime
