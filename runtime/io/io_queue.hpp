#pragma once

#include "weir/runtime/io/thread_pool.hpp"
#include "weir/runtime/operator/stream_operator.hpp"

namespace weir::runtime {

/// Runs a sink's blocking work in order, on a thread of its own. After one task has thrown, the others are
/// dropped, the sink is woken, and every question below throws the same.
class io_queue {
 public:
  explicit io_queue(std::function<void()> wake) : wake_(std::move(wake)) {}

  /// `bytes` is the memory that the task holds.
  void post(std::function<void()> work, std::size_t bytes = 0);

  // Each gives `step::waiting` if not yet, and then wakes the sink in time.
  step await_room();
  step await_idle() { return await_backlog(0); }
  void check() { await_backlog(~std::size_t{0}); }

 private:
  step await_backlog(std::size_t most);

  std::function<void()> wake_;
  std::mutex mutex_;
  std::size_t backlog_ = 0;
  std::optional<std::size_t> awaited_;
  std::exception_ptr failure_;
  thread_pool thread_{1};
};

}  // namespace weir::runtime
