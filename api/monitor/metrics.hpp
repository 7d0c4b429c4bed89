#pragma once

#include <map>
#include <optional>
#include <vector>

#include "weir/actors/engine/job_state.hpp"
#include "weir/api/monitor/diagnosis.hpp"

/// Names, keys and error text in these have been through `runtime::printable`.
namespace weir {

/// One instance of an operator, or all of them together.
struct shard_metrics {
  /// Empty unless the job runs on a cluster.
  std::string node{};
  std::uint64_t records_in = 0;
  std::uint64_t records_out = 0;
  /// Since the last restart or rollback: the batches that it has sent, and the messages that its actor has
  /// taken.
  std::uint64_t batches_out = 0;
  std::uint64_t messages_in = 0;
  /// By cause, as in `left_out_labels`; only those that have occurred.
  std::map<std::string, std::uint64_t> left_out{};
  /// From `context.count`.
  std::map<std::string, std::uint64_t> counters{};

  /// None before the first and after the end. `lag` is the wall clock minus this.
  std::optional<timestamp> watermark{};
  std::optional<duration> lag{};
  bool idle = false;
  bool finished = false;

  /// Working or waiting for an outside system, and waiting for a consumer, out of `uptime`.
  duration busy{};
  duration blocked{};
  duration uptime{};

  std::uint64_t state_entries = 0;
  /// In the last checkpoint.
  std::uint64_t state_bytes = 0;
  std::uint64_t timers = 0;
  std::uint64_t windows = 0;

  /// Over the last two seconds or so. In a total, the shares are those of the worst shard.
  double in_per_second = 0;
  double out_per_second = 0;
  double busy_share = 0;
  double blocked_share = 0;
};
WEIR_RECORD(shard_metrics, node, records_in, records_out, batches_out, messages_in, left_out, counters,
            watermark, lag, idle, finished, busy, blocked, uptime, state_entries, state_bytes, timers,
            windows, in_per_second, out_per_second, busy_share, blocked_share)

inline constexpr std::array<std::string_view, left_out_names.size()> left_out_labels{
    "late", "partly_late", "between_windows", "unfired", "malformed", "failed", "unread", "invalid_value"};

struct split_metrics {
  std::string id;
  std::uint32_t shard = 0;
  split_state state = split_state::reading;
  std::optional<timestamp> watermark{};
  /// Since the last start or rollback.
  std::uint64_t records = 0;
};
WEIR_RECORD(split_metrics, id, shard, state, watermark, records)

/// Estimated from samples.
struct key_share {
  std::string key;
  std::uint32_t shard = 0;
  double share = 0;
};
WEIR_RECORD(key_share, key, shard, share)

/// How much further the watermark would have had to trail to keep the late records.
struct lateness_metrics {
  duration for_99_percent{};
  duration for_all{};
};
WEIR_RECORD(lateness_metrics, for_99_percent, for_all)

struct operator_input {
  /// Its place in `job_metrics::operators`.
  std::size_t from = 0;
  std::string label{};
};
WEIR_RECORD(operator_input, from, label)

struct operator_metrics {
  /// Unique in the job.
  std::string name;
  std::string id;
  std::string kind;
  /// Empty for a source.
  std::vector<operator_input> inputs{};
  bool is_sink = false;
  bool is_sql = false;
  /// It has one instance, whatever is set.
  bool is_single = false;
  bool is_async = false;
  bool makes_watermarks = false;
  /// None for explicit watermarks.
  std::optional<duration> disorder{};

  shard_metrics total{};
  std::vector<shard_metrics> shards{};
  /// Of a source: the unfinished ones, and at most 32 per shard.
  std::vector<split_metrics> splits{};

  /// The watermark that its next result needs.
  std::optional<timestamp> next_due{};
  /// Whether time frees its state.
  bool state_expires = true;
  /// Of its slowest shard, in the last checkpoint.
  duration snapshot_time{};
  std::optional<key_share> top_key{};
  std::optional<lateness_metrics> lateness{};
};
WEIR_RECORD(operator_metrics, name, id, kind, inputs, is_sink, is_sql, is_single, is_async, makes_watermarks,
            disorder, total, shards, splits, next_due, state_expires, snapshot_time, top_key, lateness)

struct history_point {
  timestamp at{};
  double in_per_second = 0;
  double out_per_second = 0;
  std::optional<duration> lag{};
};
WEIR_RECORD(history_point, at, in_per_second, out_per_second, lag)

/// A job at one moment. The leader of a cluster has the figures of all nodes, and a worker only its own.
struct job_metrics {
  job_status status = job_status::running;
  std::string failure{};
  bool is_worker = false;
  /// No task runs: it waits for a restart, or for nodes.
  bool between_attempts = false;
  timestamp at{};
  duration elapsed{};
  /// The gravest first.
  std::vector<diagnosis> diagnoses{};

  /// Read by the sources, and taken by the sinks.
  std::uint64_t records_in = 0;
  std::uint64_t records_out = 0;
  double in_per_second = 0;
  double out_per_second = 0;
  /// The greatest among the operators that make watermarks.
  std::optional<duration> lag{};
  /// Each comes after those that feed it. Empty while a cluster waits for its nodes.
  std::vector<operator_metrics> operators{};
  std::vector<node_summary> nodes{};

  std::uint64_t checkpoints = 0;
  std::uint64_t actor_restarts = 0;
  std::uint64_t rollbacks = 0;
  /// The last 30 of each, and the last five minutes, oldest first.
  std::vector<checkpoint_record> recent_checkpoints{};
  std::vector<restart_record> recent_restarts{};
  std::vector<history_point> history{};

  /// Throws if there is no such operator.
  const operator_metrics& of(std::string_view name) const;

  /// What /status and /metrics serve.
  std::string json() const;
  std::string prometheus() const;
};
WEIR_RECORD(job_metrics, status, failure, is_worker, between_attempts, at, elapsed, diagnoses, records_in,
            records_out, in_per_second, out_per_second, lag, operators, nodes, checkpoints, actor_restarts,
            rollbacks, recent_checkpoints, recent_restarts, history)

}  // namespace weir
