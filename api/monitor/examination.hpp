#pragma once

#include <map>
#include <string>

#include "weir/api/monitor/metrics.hpp"

namespace weir::monitor {

/// Since when each condition has held without a break, in the job's elapsed time.
using onsets = std::map<std::string, duration>;

/// One look at a job, as the rules that diagnose it see it.
struct examination {
  const job_metrics& job;
  /// How long a condition must last to be worth a word.
  duration patience;
  const onsets& before;
  onsets holding{};
  std::vector<diagnosis> found{};

  /// Notes that a condition holds now, and returns for how long it has. One that a look does not note is
  /// over.
  duration lasted(const std::string& condition) {
    const auto known = before.find(condition);
    return job.elapsed - (holding[condition] = known == before.end() ? job.elapsed : known->second);
  }
};

/// Its busiest shard has no time to spare.
inline bool is_saturated(const operator_metrics& each) {
  return !each.inputs.empty() && each.total.busy_share >= 0.8;
}

/// It has been in one call, or waiting for one answer, for as long as rates look back.
inline bool is_stuck(const operator_metrics& each) {
  return is_saturated(each) && each.total.in_per_second == 0 && each.total.out_per_second == 0;
}

/// The operators whose watermarks `of` goes by, and those on the way there, itself included.
struct upstream {
  std::vector<const operator_metrics*> origins;
  std::vector<const operator_metrics*> between;
};
upstream upstream_of(const job_metrics& job, const operator_metrics& of);

void find_stalls(examination& look);
void find_slow_checkpoint(examination& look);

}  // namespace weir::monitor
