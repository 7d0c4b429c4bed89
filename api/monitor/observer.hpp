#pragma once

#include <thread>

#include "weir/api/monitor/diagnostician.hpp"
#include "weir/api/monitor/rate_meter.hpp"

namespace weir::monitor {

/// Looks at a job regularly until it ends, and logs each new diagnosis. It has a thread of its own, so it
/// also works when user code holds up every worker. The job must have ended before it is destroyed.
class observer {
 public:
  /// `log` may be empty.
  observer(std::shared_ptr<const actors::job_state> job, duration patience,
           std::function<void(const std::string&)> log);

  /// Thread-safe.
  job_metrics look();

  /// Comes before the job is asked to end.
  void note_ending() {
    const std::scoped_lock lock(mutex_);
    doctor_.note_ending();
  }

  /// For a job that has ended: once this returns, nothing more is logged.
  void await_silence() { const std::scoped_lock lock(log_mutex_); }

 private:
  void watch();
  void log_news(const job_metrics& now);

  std::shared_ptr<const actors::job_state> job_;
  duration patience_;
  duration period_;
  std::function<void(const std::string&)> log_;
  std::mutex log_mutex_;
  /// When each diagnosis that was logged last held.
  std::map<std::tuple<ailment, std::string, std::string>, duration> logged_;

  std::mutex mutex_;
  std::uint64_t attempt_ = 0;
  rate_meter rates_;
  diagnostician doctor_;
  std::deque<history_point> history_;

  std::jthread thread_;
};

}  // namespace weir::monitor
