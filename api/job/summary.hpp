#pragma once

#include <string>

#include "weir/actors/engine/job_state.hpp"
#include "weir/api/monitor/diagnosis.hpp"

namespace weir {

/// What a job has done. The counts of records cover the whole job, through restarts and resumes.
struct summary {
  job_status status = job_status::running;
  /// Read by the sources.
  std::uint64_t records_in = 0;
  /// Taken by the sinks.
  std::uint64_t records_out = 0;
  std::array<std::uint64_t, left_out_names.size()> left_out_by_cause{};
  /// How far behind the watermark the latest of the late records was.
  duration largest_lateness{};

  /// Of this run alone.
  std::uint64_t checkpoints = 0;
  std::uint64_t actor_restarts = 0;
  std::uint64_t rollbacks = 0;
  duration elapsed{};
  /// Empty unless the job runs on a cluster.
  std::vector<node_summary> nodes{};
  /// A worker knows only of its own tasks; the leader has the job's figures.
  bool is_worker = false;
  /// What is wrong now, or was as the job ended.
  std::vector<diagnosis> diagnoses{};

  std::uint64_t left_out(weir::left_out cause) const {
    return left_out_by_cause[static_cast<std::size_t>(cause)];
  }

  /// A few lines for people.
  std::string text() const;

  static summary of(const actors::job_report& report);
};

}  // namespace weir
