#pragma once

#include <list>

#include "weir/api/job/job.hpp"
#include "weir/api/job/signal_handlers.hpp"

namespace weir::detail {

/// Runs the jobs of a program concurrently: it handles signals, prints progress, notices, summaries and
/// errors, and computes the exit status. The first signal stops the jobs, and the second cancels them.
class job_group {
 public:
  enum class mode : std::uint8_t {
    /// A signal or the failure of one job stops all jobs.
    script,
    /// SIGTERM stops all jobs, SIGINT only the one that is awaited, and a failure no other.
    shell,
  };

  struct job_settings {
    std::size_t id = 0;
    /// Precedes each of the job's messages.
    std::string message_prefix{};
    bool quiet = false;
    /// Called on the group's thread, once the job has released its checkpoint directory and its ports.
    std::function<void()> on_end{};
  };

  job_group();
  job_group(const job_group&) = delete;
  job_group& operator=(const job_group&) = delete;
  /// Cancels the jobs that still run.
  ~job_group();

  void set_mode(mode new_mode);

  /// Only prints the plan if `options::print_plan` is set. A job that cannot start counts as failed.
  void start(job planned, job_settings settings);

  /// Prints the error, and counts it as a failure.
  void report_error(const std::string& message);

  /// Returns at once if the job does not run.
  void wait_for(std::size_t id);
  void wait_for_all();

  /// Handles events until the descriptor is readable. Returns false if a signal comes first.
  bool wait_for_input(int descriptor);

  /// These also wait.
  void stop(std::size_t id);
  void stop_all();

  /// Handles the signals and the ends of jobs since the last call or wait.
  void process_events();

  /// In the order of their starts.
  std::vector<std::size_t> list_running_ids() const;

  /// Whether no further job should start, because of a signal, a failure or a stop on the cluster's leader.
  bool is_interrupted() const { return outcome_.interrupted; }
  bool has_failed() const { return outcome_.failed; }
  bool is_terminated() const { return is_terminated_; }
  /// Whether a job has ended because nothing reads standard output any more.
  bool is_stdout_closed() const { return is_stdout_closed_; }

  /// 1 after a failure, 128 plus the signal if that cut a job short, and otherwise 0. `has_skipped_jobs` says
  /// that the interruption has kept a job from starting.
  int get_exit_status(bool has_skipped_jobs = false) const;

  /// For a shell's next statement: forgets failures, and signals other than SIGTERM.
  void reset_outcome();

 private:
  class member;

  struct outcome {
    bool interrupted = false;
    bool failed = false;
    /// A job was drained or cancelled, so its output is incomplete.
    bool incomplete = false;
    bool stopped_at_checkpoint = false;
    int signal = 0;
  };

  void wait_until(const std::function<bool()>& is_done);
  job_handle launch_job(const job& planned);
  void install_handlers();
  void forward_signals();
  void remove_ended_jobs();
  void record_failure();
  member* find_job(std::size_t id);

  mode mode_ = mode::script;
  /// An eventfd that counts signals and ends of jobs.
  runtime::descriptor event_;
  /// Set in a shell, and while any job runs. Otherwise a signal keeps its default action.
  std::optional<signal_handlers> handlers_;
  int handled_signal_count_ = 0;
  std::optional<std::size_t> awaited_id_;
  outcome outcome_;
  bool is_terminated_ = false;
  bool is_stdout_closed_ = false;
  std::list<member> members_;
};

}  // namespace weir::detail
