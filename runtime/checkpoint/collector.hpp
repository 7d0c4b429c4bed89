#pragma once

#include <optional>
#include <vector>

#include "weir/runtime/checkpoint/checkpoint.hpp"
#include "weir/runtime/graph/plan.hpp"

namespace weir::runtime {

/// Gathers the tasks' snapshots into checkpoints, one at a time. A task that has finished stands in each
/// with its last snapshot.
class checkpoint_collector {
 public:
  explicit checkpoint_collector(const plan& planned) : plan_(planned), slots_(planned.tasks().size()) {}

  void begin(checkpoint_id id);
  void add(task_id from, checkpoint_id id, state_part part);

  /// The begun checkpoint, once it is whole.
  std::optional<checkpoint> take_complete();

  /// What `task` may commit once the checkpoint that was last taken is durable.
  checkpoint_id commit_id(task_id task) const { return slots_[task].stood_in ? end_of_job : last_id_; }

  bool all_finished() const;

 private:
  struct slot {
    std::optional<state_part> at_barrier;
    std::optional<state_part> at_end;
    bool stood_in = false;
  };

  const plan& plan_;
  std::vector<slot> slots_;
  checkpoint_id last_id_ = 0;
  bool collecting_ = false;
};

}  // namespace weir::runtime
