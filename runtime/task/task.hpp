#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "weir/runtime/checkpoint/checkpoint.hpp"
#include "weir/runtime/core/error.hpp"
#include "weir/runtime/task/router.hpp"

namespace weir::runtime {

struct run_settings {
  /// The rows in a full batch.
  std::size_t batch_limit = 4096;
  /// The job takes checkpoints and may roll back to one.
  bool checkpointed = false;
  /// Empty if checkpoints do not outlive the process.
  std::string checkpoint_dir{};
  /// The most input that a task keeps so that it can restart alone. 0: tasks never restart alone.
  std::size_t replay_log_bytes = 0;
  /// Becomes `environment::notify`.
  std::function<void(const std::string&)> notify = environment{}.notify;
};

/// A task that was restarting alone has found that it cannot.
class replay_error : public job_error {
 public:
  using job_error::job_error;
};

/// The job does not fit its surroundings, its input or its stored state, which no restart can change.
class lasting_error : public job_error {
 public:
  using job_error::job_error;
};

/// What the coordinator asks of a task.
struct command {
  enum class kind : std::uint8_t {
    /// For sources: put a barrier into the stream.
    checkpoint,
    /// The same, and read nothing after it.
    checkpoint_and_halt,
    /// For sources: end the input here.
    drain,
    /// For sources: read nothing until the next barrier or a drain.
    pause,
    commit,
  };
  kind what = kind::checkpoint;
  checkpoint_id id = 0;
};

/// When a task wants its next turn, unless something arrives first.
struct next_turn {
  bool at_once = false;
  std::optional<timestamp> at{};
};

/// The state that a task starts from.
struct restored_state {
  checkpoint_id id = 0;
  const operator_state* stored = nullptr;
  field_layouts layouts{};
};

struct task_setup {
  const task_plan& planned;
  run_settings settings;
  environment job;
  restored_state start;
};

/// One instance of a source or operator with its edges, as a plain object. A host gives it what arrives,
/// calls `run`, and carries what it sends; so actors and the test harness drive the same code.
class task {
 public:
  explicit task(const task_setup& setup);
  task(const task&) = delete;
  task& operator=(const task&) = delete;
  virtual ~task() = default;

  virtual void deliver(std::uint32_t /*channel*/, envelope&& /*arrived*/) {}
  virtual void obey(command order) = 0;

  /// The answer to `environment::wake`.
  void wake() { woken_ = true; }

  /// Does a bounded amount of work, and leaves part-filled batches for the host to flush. Throws job_error.
  next_turn run(task_host& host, timestamp now);

  /// Prepares to go on after a failure, from the last snapshot and the input since. False if that cannot
  /// be done without disturbing other tasks; it can also turn out in a later `run`, which then throws.
  virtual bool restart() { return false; }

  /// The consumed envelopes of each channel, for a producer that may have missed their acknowledgement.
  virtual void acknowledge_again(task_host& /*host*/) {}

  router& outputs() { return outputs_; }
  const task_plan& planned() const { return planned_; }

  /// Measures the gauges anew. It costs more than a turn, so a host does it a few times a second at most.
  void publish_gauges(std::uint64_t messages_in);

  /// As of the last `run`. Any thread may ask.
  task_figures published_figures() const;
  /// Any thread may ask.
  virtual bool is_encoding_snapshot() const { return false; }

 protected:
  /// `at_once` must be false if the task is blocked or has nothing to do.
  virtual next_turn work(task_host& host, timestamp now) = 0;
  virtual const counters& counts() const = 0;
  /// Adds what the router does not know.
  virtual void measure(task_gauges& to) = 0;
  virtual bool is_paused() const { return false; }
  virtual bool waits_for_the_outside() const { return false; }

  /// What the earlier instances of this stage counted; all of it goes to the first instance.
  static counters inherited_counts(const task_setup& setup);

  /// Turns the exception being handled into a job_error for `name`, unless it is one already.
  [[noreturn]] static void fail_as(const std::string& name, const operator_context* context, duration tick);

  bool take_wake() { return std::exchange(woken_, false); }

 private:
  using activity = duration time_spent::*;

  /// The caller holds the mutex.
  void switch_to(activity next);

  const task_plan& planned_;
  router outputs_;
  bool woken_ = false;
  timestamp now_ = timestamp::min();
  mutable std::mutex published_mutex_;
  task_figures published_;
  activity activity_ = &time_spent::free;
  std::chrono::steady_clock::time_point activity_since_ = std::chrono::steady_clock::now();
};

}  // namespace weir::runtime
