#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>

#include "weir/actors/engine/job_events.hpp"
#include "weir/runtime/task/attempt.hpp"

namespace weir {

enum class job_status : std::uint8_t {
  running,
  /// All input was read.
  finished,
  /// The input was cut off on request, and the open windows fired.
  drained,
  /// It took a last checkpoint, from which it can resume.
  stopped,
  cancelled,
  failed,
  /// The checkpoint says that an earlier run finished, so nothing ran.
  already_finished,
};
BOOST_DESCRIBE_ENUM(job_status, running, finished, drained, stopped, cancelled, failed, already_finished)

/// What one node of a cluster has done in this run. Work that a rollback repeats counts again.
struct node_summary {
  std::string address;
  std::uint32_t threads = 0;
  /// Read by its sources or taken by its operators.
  std::uint64_t records = 0;
  /// To other nodes; the bytes are those of the encoded batches.
  std::uint64_t records_sent = 0;
  std::uint64_t bytes_sent = 0;
};
WEIR_RECORD(node_summary, address, threads, records, records_sent, bytes_sent)

namespace actors {

struct job_report {
  job_status status = job_status::running;
  std::exception_ptr failure{};
  runtime::counters counts{};
  std::uint64_t checkpoints = 0;
  std::uint64_t actor_restarts = 0;
  std::uint64_t rollbacks = 0;
  duration elapsed{};
  std::vector<node_summary> nodes{};
  bool is_worker = false;
};

/// The tasks of the latest attempt, and the latest events.
struct job_details {
  /// Null before the first attempt.
  std::shared_ptr<const runtime::plan> planned{};
  runtime::attempt_share share{.number = 0};
  std::vector<runtime::task_figures> tasks{};
  /// If not, their figures stand still.
  bool tasks_run = false;
  /// Oldest first.
  std::deque<checkpoint_record> checkpoints{};
  std::deque<restart_record> restarts{};
};

/// What the supervisor shares with the threads that watch its job.
class job_state {
 public:
  job_report report() const;
  job_details details() const;

  /// False if the job is still running after `timeout`.
  bool wait(std::optional<duration> timeout) const;

  /// Works even when every worker is held up in user code, which a message to the supervisor would not.
  void cancel_tasks();

  /// The job has come a step closer to a checkpoint or to its end. `is_ongoing`: so it does until the next
  /// call, as while a checkpoint is saved.
  void note_progress(bool is_ongoing);
  /// Whether there has been progress since the last call. Encoding a snapshot counts as that.
  bool take_progress();

  /// Null between attempts; the last counts then stay.
  void set_attempt(std::shared_ptr<runtime::attempt> current);

  /// Replaces the record with the same id.
  void note(const checkpoint_record& progress);
  void note(const restart_record& restart);

  void update(const auto& change) {
    const std::scoped_lock lock(mutex_);
    change(report_);
    report_.elapsed = std::chrono::steady_clock::now() - started_;
    changed_.notify_all();
  }

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  job_report report_;
  job_details details_;
  bool has_progressed_ = false;
  bool is_progress_ongoing_ = false;
  std::shared_ptr<runtime::attempt> attempt_;
};

}  // namespace actors
}  // namespace weir
