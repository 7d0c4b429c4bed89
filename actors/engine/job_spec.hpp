#pragma once

#include <functional>
#include <memory>
#include <string>

#include "weir/runtime/checkpoint/store.hpp"
#include "weir/runtime/task/task.hpp"

namespace weir {

/// How often and how soon a supervised job starts again after a failure.
struct restart_policy {
  /// The restarts that may follow each other before the job fails.
  std::uint32_t budget = 10;
  /// One is earned back in this time, as long as checkpoints complete.
  duration refill = std::chrono::minutes(1);
  /// The first restart is immediate. The next waits this long, and each further one twice as long.
  duration backoff = std::chrono::milliseconds(20);
  duration max_backoff = std::chrono::seconds(10);
};

namespace actors {

struct cluster_spec;

/// Everything that the supervisor needs to run a job.
struct job_spec {
  /// Null on a worker. In a cluster, each attempt has a plan of its own.
  std::shared_ptr<const runtime::plan> planned;
  /// Null for a job in one process.
  std::shared_ptr<const cluster_spec> cluster;
  /// With `checkpointed`, failures are recovered from; otherwise the first ends the job.
  runtime::run_settings settings;
  duration checkpoint_interval{};
  restart_policy restarts;
  /// As in `options`.
  duration stop_timeout = duration::max();
  std::function<void(const std::string&)> on_stop_blocked;
  /// If set, the job fails with this once all its input is read and its output committed.
  std::exception_ptr failure_at_finish;
  /// Null: checkpoints stay in memory.
  std::shared_ptr<runtime::checkpoint_store> store;
  /// Null: start from the beginning.
  std::shared_ptr<const runtime::checkpoint> resume_from;
  /// Hears of restarts and failed checkpoints, one call at a time. May be empty.
  std::function<void(const std::string&)> notify;
  std::function<timestamp()> clock = [] { return std::chrono::system_clock::now(); };
};

}  // namespace actors
}  // namespace weir
