#pragma once

#include <deque>

#include "weir/api/monitor/examination.hpp"

namespace weir::monitor {

/// Says what is wrong with a job, from its metrics over time. The log, the summary, the job's handle and the
/// page all show what this finds.
class diagnostician {
 public:
  explicit diagnostician(duration patience) : patience_(patience) {}

  /// The gravest first. For a job that has ended, it is what held at the last look before.
  std::vector<diagnosis> examine(const job_metrics& job);

  /// The summary keeps the conditions of now, as ending the job does away with some.
  void note_ending() { ending_ = true; }

 private:
  struct state_size {
    duration elapsed;
    std::uint64_t entries;
    std::uint64_t bytes;
  };

  void find_growing_state(examination& look, const operator_metrics& each);

  duration patience_;
  onsets onsets_;
  /// By operator id, a patience apart.
  std::map<std::string, std::deque<state_size>> sizes_;
  /// Those that describe a running job rather than its past.
  std::vector<diagnosis> conditions_;
  bool ending_ = false;
};

}  // namespace weir::monitor
