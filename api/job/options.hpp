#pragma once

#include <functional>
#include <string>

#include "weir/actors/engine/job_spec.hpp"

namespace weir {

/// How a job runs. `job::main` has a flag for each field but the last three.
struct options {
  /// 0: the CPUs that the process may use.
  std::uint32_t threads = 0;
  /// The records in a full batch. Results do not depend on it.
  std::size_t batch_size = 4096;

  /// Turns on checkpoints and supervision. The job resumes from the newest checkpoint there.
  std::string checkpoint_dir{};
  duration checkpoint_interval = std::chrono::seconds(1);
  /// Starts from this savepoint: a name in `checkpoint_dir`, or a path. Once that directory has checkpoints
  /// that follow on from it, the job resumes from those.
  std::string from_savepoint{};
  /// Drops stored state that no operator claims, rather than refuse to start.
  bool allow_non_restored_state = false;
  /// Input that was added after an earlier run had finished reading gives a notice rather than an error.
  bool allow_unread_input = false;
  /// Supervision with checkpoints in memory, for a job with no directory.
  bool supervise = false;
  restart_policy restarts{};
  /// The most input that an actor keeps so that it can restart alone. With 0, every failure rolls the job
  /// back.
  std::size_t replay_log_bytes = std::size_t{64} << 20U;
  /// A stop that makes no progress for this long cancels the job, which then fails. The time that it takes to
  /// encode and save a checkpoint does not count.
  duration stop_timeout = std::chrono::seconds(5);

  /// HOST:PORT, where other nodes reach this one. It makes the process the leader of a cluster, unless it
  /// joins one.
  std::string listen{};
  /// The leader's HOST:PORT. A worker takes its batch size and all that concerns checkpoints from the leader.
  std::string join{};
  /// How many nodes the leader waits for before it starts, itself included.
  std::uint32_t nodes = 1;
  /// The folder with the cluster's keys. Empty: weir/cluster in the user's config folder.
  std::string cluster_keys{};
  /// A node that is silent for this long counts as lost.
  duration node_timeout = std::chrono::seconds(3);

  /// HOST:PORT, or a PORT on loopback, at which to serve the page and the metrics.
  std::string monitor{};
  /// How long a condition, such as a watermark that stands still, must last to be diagnosed.
  duration diagnose_after = std::chrono::seconds(10);
  /// "text" or "graphviz": `job::main` prints the plan to stdout and runs nothing.
  std::string print_plan{};

  /// Whatever shapes the job and does not show in its graph. A worker is refused unless the leader has the
  /// same. If it is empty, `job::main` puts the program's own arguments here.
  std::string identity{};
  /// Hears of resumes, restarts, outages, failed checkpoints and new diagnoses, from one thread at a time.
  std::function<void(const std::string&)> on_notice{};
  /// Gets the error of a stop that has timed out, if a call that does not return still blocks the job a
  /// second later. It must not throw. `job::main` ends the process here, which is as safe as a crash.
  std::function<void(const std::string&)> on_stop_blocked{};
};

}  // namespace weir
