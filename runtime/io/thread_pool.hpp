#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

namespace weir::runtime {

/// Threads for blocking work, started as they are needed. With one thread, tasks run in order.
class thread_pool {
 public:
  /// Must not throw.
  using task = std::function<void()>;
  using clock = std::chrono::steady_clock;

  explicit thread_pool(std::size_t most_threads) : most_threads_(most_threads) {}
  thread_pool(const thread_pool&) = delete;
  thread_pool& operator=(const thread_pool&) = delete;
  /// Finishes the tasks that are due, and drops the others.
  ~thread_pool();

  /// Throws, and drops the task, if the pool has no thread and cannot create one. So it never throws when
  /// one of its own tasks calls it.
  void post(task work, clock::duration delay = {});

 private:
  void add_thread();
  void serve();

  std::size_t most_threads_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<clock::time_point, task> tasks_;
  std::size_t idle_ = 0;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace weir::runtime
