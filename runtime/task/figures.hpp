#pragma once

#include <string>
#include <vector>

#include <boost/describe/enum.hpp>

#include "weir/runtime/graph/plan.hpp"

namespace weir {

enum class split_state : std::uint8_t {
  reading,
  /// It has no records for now, and holds the watermark back.
  quiet,
  /// Quiet for so long that it no longer does.
  idle,
  /// It has no records for now, though its input may, as in an outage.
  unreachable,
};
BOOST_DESCRIBE_ENUM(split_state, reading, quiet, idle, unreachable)

namespace runtime {

struct split_figures {
  std::string id;
  split_state state = split_state::reading;
  ticks watermark = min_time;
  std::uint64_t records = 0;
};
WEIR_RECORD(split_figures, id, state, watermark, records)

/// What a producer knows of a keyed consumer.
struct route_figures {
  /// The first task of its stage.
  task_id consumer = 0;
  std::uint64_t records = 0;
  /// What the combiner holds on its behalf.
  state_gauges combined{};
  /// The commonest key of late. Its share is 0 until there are enough samples.
  std::string top_key{};
  key_hash top_hash = 0;
  double top_share = 0;
};
WEIR_RECORD(route_figures, consumer, records, combined, top_key, top_hash, top_share)

/// How a task has spent its life.
struct time_spent {
  /// In a turn, or waiting for a system outside the job.
  duration busy{};
  /// Waiting for a consumer.
  duration blocked{};
  /// Waiting for input, or for a thread.
  duration free{};

  duration total() const { return busy + blocked + free; }
};
WEIR_RECORD(time_spent, busy, blocked, free)

/// What is measured a few times a second rather than in each turn.
struct task_gauges {
  /// The last that it has sent on; for a sink, the last that it has taken.
  ticks watermark = min_time;
  bool idle = false;
  /// Since the task's start, and since its actor's.
  std::uint64_t batches_out = 0;
  std::uint64_t messages_in = 0;
  state_gauges state{};
  std::uint64_t snapshot_bytes = 0;
  duration snapshot_time{};
  /// Of the unfinished splits, those furthest behind and the one furthest ahead.
  std::vector<split_figures> splits{};
  std::vector<route_figures> routes{};
};
WEIR_RECORD(task_gauges, watermark, idle, batches_out, messages_in, state, snapshot_bytes, snapshot_time,
            splits, routes)

/// What a task publishes for those who watch the job. Workers send it to the leader.
struct task_figures {
  task_id task = 0;
  counters counts{};
  time_spent time{};
  task_gauges gauges{};
};
WEIR_RECORD(task_figures, task, counts, time, gauges)

}  // namespace runtime
}  // namespace weir
