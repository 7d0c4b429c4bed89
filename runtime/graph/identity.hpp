#pragma once

#include <string>
#include <vector>

#include "weir/runtime/graph/graph.hpp"

namespace weir::runtime {

struct identity {
  std::string name;
  std::string id;
};

/// One per node. The id of an unnamed node follows from its kind and the stateful nodes that feed it, so
/// it survives the insertion of a stateless step. Throws pipeline_error if a name is used twice.
std::vector<identity> identify(const graph& built);

}  // namespace weir::runtime
