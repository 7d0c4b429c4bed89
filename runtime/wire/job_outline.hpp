#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weir/runtime/graph/graph.hpp"

namespace weir::runtime {

/// What the processes of one job must agree on. Its fields may never change: they are how two versions find
/// out that they differ.
struct job_outline {
  std::string version;
  /// From `get_build_id`. Functions cannot be compared, but the code that holds them can.
  std::string build;
  /// Whatever else shapes the job, such as the program's arguments.
  std::string identity;
  /// One line for each node of the graph.
  std::vector<std::string> operators;

  static job_outline of(const graph& built, std::string identity);

  /// Why a worker with this outline cannot work for a leader with that one.
  std::optional<std::string> difference_from(const job_outline& leader) const;
};
WEIR_RECORD(job_outline, version, build, identity, operators)

}  // namespace weir::runtime
