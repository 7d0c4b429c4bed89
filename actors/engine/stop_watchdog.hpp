#pragma once

#include <atomic>
#include <thread>

#include "weir/actors/engine/job_spec.hpp"
#include "weir/actors/engine/job_state.hpp"

namespace weir::actors {

/// Enforces `job_spec::stop_timeout`. It has a thread of its own, since operators may occupy every worker.
class stop_watchdog {
 public:
  /// `fail_job` is called on that thread, at most once.
  stop_watchdog(job_state& state, const job_spec& spec, std::function<void(std::exception_ptr)> fail_job);
  stop_watchdog(const stop_watchdog&) = delete;
  stop_watchdog& operator=(const stop_watchdog&) = delete;
  ~stop_watchdog() { join(); }

  /// Starts the timeout, unless it has started already.
  void arm();
  /// After `arm`, this waits for the end of the job.
  void join();

 private:
  enum class phase : std::uint8_t { idle, armed, joining };

  void leave_idle(phase next);
  void watch_stop();
  std::string describe_timeout(const job_details& at_last_progress) const;

  job_state& state_;
  duration timeout_;
  bool can_resume_;
  std::function<void(std::exception_ptr)> fail_job_;
  std::function<void(const std::string&)> on_blocked_;
  std::atomic<phase> phase_ = phase::idle;
  std::jthread thread_;
};

}  // namespace weir::actors
