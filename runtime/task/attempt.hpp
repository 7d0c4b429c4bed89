#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "weir/runtime/graph/placement.hpp"
#include "weir/runtime/source/alignment.hpp"
#include "weir/runtime/task/task.hpp"

namespace weir::runtime {

/// How the tasks of an attempt reach whoever hosts them, from any thread.
struct attempt_hooks {
  std::function<void(task_id)> wake;
  std::function<void()> request_checkpoint;
  /// Called at most once for each task.
  std::function<void(task_id)> end_input;
  /// In a cluster: `own_watermarks` has changed. Called once, and again only after that was asked.
  std::function<void()> watermarks_moved{};
};

/// Greater than any that this process has given, and than those of earlier runs unless the clock went back.
std::uint64_t new_attempt_number();

/// This process's part in an attempt.
struct attempt_share {
  std::uint64_t number = new_attempt_number();
  /// Empty if all tasks run here.
  std::vector<process_id> process_of_task{};
  process_id here = 0;
  /// 0: all that the plan has.
  std::uint32_t threads = 0;
  /// For people, by process. Empty if all tasks run here.
  std::vector<std::string> addresses{};
};

/// The least watermark in each alignment group.
using group_watermarks = std::map<std::size_t, ticks>;

/// The tasks of a job, from its start or from one checkpoint. A rollback makes a new attempt.
class attempt {
 public:
  /// `from` may be null. Throws checkpoint_error if it does not fit the plan or the input; state that no
  /// stage claims is not looked at here.
  attempt(std::shared_ptr<const plan> planned, const run_settings& settings,
          std::shared_ptr<const checkpoint> from, const attempt_hooks& hooks, attempt_share share = {});

  const plan& planned() const { return *plan_; }
  std::size_t size() const { return tasks_.size(); }
  std::uint64_t number() const { return share_.number; }
  process_id process_of(task_id id) const {
    return share_.process_of_task.empty() ? 0 : share_.process_of_task[id];
  }
  const attempt_share& share() const { return share_; }
  process_id here() const { return share_.here; }
  const std::shared_ptr<const plan>& shared_plan() const { return plan_; }
  bool runs_here(task_id id) const { return process_of(id) == share_.here; }
  /// Only for a task that runs here.
  task& operator[](task_id id) const { return *tasks_[id]; }

  /// Makes the tasks drop what they are doing. Any thread may call this and all that follows.
  void cancel() { cancelled_ = true; }

  /// Whether any task in this process is.
  bool is_encoding_snapshot() const;

  /// `records_in` is what the sources read, `records_out` what reached the sinks, and ticks are nanoseconds.
  counters counts() const;

  /// For a task in another process: the last that `take_figures` got.
  task_figures figures(task_id id) const;
  void take_figures(const task_figures& reported);

  /// The records that the tasks of one process have read or taken in this attempt.
  std::uint64_t records_handled(process_id process) const;

  group_watermarks own_watermarks();
  void take_watermarks(process_id from, const group_watermarks& reported);

 private:
  std::shared_ptr<alignment_group> group_of(const stage& source, const attempt_hooks& hooks);

  std::shared_ptr<const plan> plan_;
  std::shared_ptr<const checkpoint> from_;
  std::atomic<bool> cancelled_ = false;
  attempt_share share_;
  std::map<std::size_t, std::shared_ptr<alignment_group>> groups_;
  std::atomic<bool> watermarks_moved_ = false;
  mutable std::mutex reported_mutex_;
  std::map<task_id, task_figures> reported_;
  /// Null for those in other processes.
  std::vector<std::unique_ptr<task>> tasks_;
};

}  // namespace weir::runtime
