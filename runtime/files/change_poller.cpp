#include "weir/runtime/files/change_poller.hpp"

namespace weir::runtime {

void change_poller::add_poll(std::function<bool()> poll) {
  const std::scoped_lock lock(mutex_);
  if (!thread_) return;
  polls_.push_back(std::move(poll));
  if (!std::exchange(is_scheduled_, true)) thread_->post([this] { run_sweep(); }, min_interval);
}

void change_poller::stop() {
  std::unique_lock lock(mutex_);
  const std::unique_ptr<thread_pool> stopped = std::move(thread_);
  lock.unlock();
}

void change_poller::run_sweep() {
  std::unique_lock lock(mutex_);
  std::vector<std::function<bool()>> polls = std::exchange(polls_, {});
  lock.unlock();
  const std::chrono::nanoseconds start = get_thread_cpu_time();
  const bool has_changes = std::erase_if(polls, [](const auto& poll) { return poll(); }) > 0;
  const std::chrono::nanoseconds min_delay = throttle_.get_delay(get_thread_cpu_time() - start);

  lock.lock();
  std::ranges::move(polls_, std::back_inserter(polls));
  polls_ = std::move(polls);
  interval_ = has_changes ? min_interval : std::min(2 * interval_, max_interval);
  is_scheduled_ = thread_ && !polls_.empty();
  if (is_scheduled_)
    thread_->post([this] { run_sweep(); }, std::max<std::chrono::nanoseconds>(interval_, min_delay));
}

}  // namespace weir::runtime
