#include "weir/runtime/io/thread_pool.hpp"

#include <utility>

#include "weir/runtime/core/error.hpp"
#include "weir/runtime/core/thread.hpp"
#include "weir/runtime/io/descriptor.hpp"
#include "weir/runtime/time/timeout.hpp"

namespace weir::runtime {

thread_pool::~thread_pool() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  threads_.clear();
}

void thread_pool::post(task work, clock::duration delay) {
  {
    const std::scoped_lock lock(mutex_);
    if (stopping_) return;
    if (tasks_.size() >= idle_ && threads_.size() < most_threads_) add_thread();
    tasks_.emplace(clock::now() + clamp_timeout(delay), std::move(work));
  }
  changed_.notify_one();
}

void thread_pool::add_thread() {
  try {
    threads_.reserve(most_threads_);
    threads_.push_back(start_thread("blocking I/O", [this] { serve(); }));
  } catch (const error&) {
    if (threads_.empty()) throw;
    most_threads_ = threads_.size();
  }
}

void thread_pool::serve() {
  block_write_signals();
  std::unique_lock lock(mutex_);
  while (true) {
    if (!tasks_.empty() && tasks_.begin()->first <= clock::now()) {
      task work = std::move(tasks_.extract(tasks_.begin()).mapped());
      lock.unlock();
      std::exchange(work, nullptr)();
      lock.lock();
    } else if (stopping_) {
      return;
    } else {
      ++idle_;
      // libstdc++ overflows on time_point::max() and returns at once, so an empty queue takes no deadline.
      if (tasks_.empty()) {
        changed_.wait(lock);
      } else {
        changed_.wait_until(lock, auto(tasks_.begin()->first));
      }
      --idle_;
    }
  }
}

}  // namespace weir::runtime
