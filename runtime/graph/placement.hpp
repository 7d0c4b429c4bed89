#pragma once

#include <string>
#include <vector>

#include "weir/runtime/graph/plan.hpp"

namespace weir::runtime {

/// Counts the processes of a cluster. The leader is 0.
using process_id = std::uint32_t;

/// Which process runs each task.
struct placement {
  std::vector<process_id> of_task;
  /// For people: the stages that stay on the leader because their records cannot be encoded.
  std::vector<std::string> remarks{};
};

/// Spreads the tasks in proportion to each process's `threads`. An instance stays with the one that feeds it,
/// and whatever is single or bound to a process runs on the leader.
placement place_tasks(const plan& planned, const std::vector<std::uint32_t>& threads);

}  // namespace weir::runtime
