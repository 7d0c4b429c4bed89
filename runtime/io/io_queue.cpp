#include "weir/runtime/io/io_queue.hpp"

namespace weir::runtime {

void io_queue::post(std::function<void()> work, std::size_t bytes) {
  constexpr std::size_t overhead = 256;
  const std::size_t weight = bytes + overhead;
  {
    const std::scoped_lock lock(mutex_);
    backlog_ += weight;
  }
  thread_.post([this, weight, work = std::move(work)] {
    // Only this thread sets it.
    if (failure_) return;
    std::exception_ptr failure;
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
    std::unique_lock lock(mutex_);
    failure_ = failure;
    backlog_ -= weight;
    if (!failure && !(awaited_ && backlog_ <= *awaited_)) return;
    awaited_.reset();
    lock.unlock();
    wake_();
  });
}

step io_queue::await_room() {
  constexpr std::size_t max_backlog = std::size_t{2} << 20U;
  return await_backlog(max_backlog);
}

step io_queue::await_backlog(std::size_t most) {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  if (backlog_ <= most) return step::done;
  awaited_ = most / 2;
  return step::waiting;
}

}  // namespace weir::runtime
