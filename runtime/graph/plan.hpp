#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/runtime/graph/graph.hpp"

namespace weir::runtime {

using task_id = std::uint32_t;

/// A node with its identity and instance count settled.
struct stage {
  const node* definition = nullptr;
  /// For people: the user's name, or the kind.
  std::string name;
  /// For stored state: the user's name, or one derived from the stateful stages that feed it.
  std::string id;
  std::uint32_t instances = 1;
  task_id first_task = 0;
  duration tick{1};

  /// For a source: its splits, and the steps that run on each split's rows up to its watermarks.
  std::vector<std::string> splits{};
  std::vector<stage> steps{};
  std::optional<std::size_t> alignment_group{};

  /// It is one of those steps.
  bool within_source = false;
  /// Its instances take turns at the batches of fewer upstream instances.
  bool dealt = false;
  /// It reads the instances of a dealt stage in the order of their turns.
  bool restores_order = false;

  const node& last_node() const { return steps.empty() ? *definition : *steps.back().definition; }
  bool is_source() const { return definition->reads != nullptr; }
  bool is_sink() const { return definition->outputs.empty(); }
  bool is_keyed() const;
  bool can_restart_alone() const { return definition->replayable && !is_source() && !is_sink(); }
  bool has_state() const { return is_source() || definition->state || definition->watermarks; }
};

/// One direction of a connection between two tasks: the other task, and the connection's index there.
struct peer {
  task_id task = 0;
  std::uint32_t index = 0;
};

struct channel_plan {
  peer producer;
  std::uint32_t side = 0;
  const batch_type* type = nullptr;
};

/// One edge, as one of its producers sees it.
struct route_plan {
  const edge* link = nullptr;
  const stage* consumer = nullptr;
  std::vector<peer> lanes{};
  bool keeps_trail = false;
};

/// One instance of a stage. Its lanes are numbered through all its routes.
struct task_plan {
  const stage* of = nullptr;
  std::uint32_t instance = 0;
  std::vector<channel_plan> channels{};
  std::vector<route_plan> routes{};
};

/// The splits of each source, by its id.
using split_lists = std::map<std::string, std::vector<std::string>>;

/// A graph laid out for a number of threads.
class plan {
 public:
  /// Throws pipeline_error if the graph cannot run. Sources in `known` are not asked for their splits.
  plan(graph built, std::uint32_t threads, const split_lists& known = {});
  plan(const plan&) = delete;
  plan& operator=(const plan&) = delete;
  ~plan() = default;

  const std::deque<stage>& stages() const { return stages_; }
  const std::vector<task_plan>& tasks() const { return tasks_; }
  std::uint32_t threads() const { return threads_; }
  split_lists splits() const;

  /// The source tasks all of whose records go through the stage of `consumer`.
  std::vector<task_id> sources_feeding_only(task_id consumer) const;

 private:
  friend class planner;

  graph graph_;
  std::uint32_t threads_;
  std::deque<stage> stages_;
  std::vector<task_plan> tasks_;
};

}  // namespace weir::runtime
