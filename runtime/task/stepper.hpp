#pragma once

#include <memory>
#include <vector>

#include "weir/runtime/checkpoint/collector.hpp"
#include "weir/runtime/task/attempt.hpp"

namespace weir::runtime {

/// Hosts all tasks of a job on the calling thread, under a clock that only the caller moves.
class stepper {
 public:
  stepper(std::shared_ptr<const plan> planned, const run_settings& settings, timestamp now);
  stepper(const stepper&) = delete;
  stepper& operator=(const stepper&) = delete;
  ~stepper();

  /// Runs until no task can do more. Throws job_error.
  void settle();

  /// Moves the clock forward, stopping at each time that a task has asked for.
  void advance_to(timestamp target);

  /// Runs until every task has finished, waiting for those that do I/O. The sources must come to an end.
  void run_to_end();

  /// Takes a checkpoint and commits it.
  std::shared_ptr<const checkpoint> take_checkpoint();

  /// Replaces every task with one restored from `stored`, under the given plan.
  void restore(std::shared_ptr<const plan> planned, std::shared_ptr<const checkpoint> stored);

  timestamp now() const { return now_; }
  counters counts() const { return tasks_->counts(); }

 private:
  class host;
  struct wake_list;

  void order(task_id to, command what);
  void settle_until(const std::function<bool()>& reached);

  run_settings settings_;
  timestamp now_;
  std::shared_ptr<wake_list> wakes_;
  std::unique_ptr<attempt> tasks_;
  std::unique_ptr<checkpoint_collector> collector_;
  std::vector<next_turn> turns_;
  checkpoint_id last_checkpoint_ = 0;
  std::size_t awaited_commits_ = 0;
};

}  // namespace weir::runtime
