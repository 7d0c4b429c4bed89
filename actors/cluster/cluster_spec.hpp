#pragma once

#include <optional>

#include "weir/runtime/graph/graph.hpp"
#include "weir/runtime/io/address.hpp"

namespace weir::actors {

/// What makes a process a node of a cluster.
struct cluster_spec {
  /// Each attempt plans it anew, for the nodes that it has.
  runtime::graph built;
  std::string identity;
  runtime::address listen;
  /// None on the leader.
  std::optional<runtime::address> leader;
  /// How many the leader waits for, itself included.
  std::uint32_t nodes = 1;
  std::uint32_t threads = 1;
  std::string keys_folder;
  duration timeout{};
  /// The job starts from a savepoint, whatever its checkpoint directory says.
  bool starts_anew = false;
};

}  // namespace weir::actors
