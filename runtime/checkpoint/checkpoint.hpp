#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "weir/runtime/operator/stream_operator.hpp"

namespace weir::runtime {

/// What one instance of an operator saved.
struct state_part {
  key_range keys;
  ticks watermark = min_time;
  counters counts;
  /// It was taken as the task finished.
  bool final = false;
  /// Never null. Shared, since a finished task's part stands in every later checkpoint.
  std::shared_ptr<const std::string> bytes;
};

struct operator_state {
  /// For messages.
  std::string name;
  std::string kind;
  /// If not, its parts hold only counters, and may go unclaimed.
  bool has_state = false;
  /// It publishes or discards something once a checkpoint is durable, so going back may not be safe.
  bool acts_on_commit = false;
  std::string settings;
  schema shape;
  /// One per instance, in order.
  std::vector<state_part> parts;
  std::uint64_t signature = 0;
};

inline constexpr std::uint64_t current_format_version = 2;

/// A consistent cut through a whole job.
struct checkpoint {
  checkpoint_id id = 0;
  /// All input was read and all output committed, so there is nothing left to run.
  bool finished = false;
  /// By operator id.
  std::map<std::string, operator_state> operators;
  /// That of the file that it was read from, until it is migrated.
  std::uint64_t format_version = current_format_version;
};

}  // namespace weir::runtime
