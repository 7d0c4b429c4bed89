#pragma once

#include <deque>

#include "weir/api/monitor/metrics.hpp"

namespace weir::monitor {

/// Turns the totals of one attempt into rates and shares, over its last few periods.
class rate_meter {
 public:
  explicit rate_meter(duration period) : period_(period) {}

  void fill_in(job_metrics& now);

 private:
  struct reading {
    std::uint64_t records_in = 0;
    std::uint64_t records_out = 0;
    duration busy{};
    duration blocked{};
    duration uptime{};
  };

  void measure(shard_metrics& shard, std::deque<reading>& earlier) const;

  duration period_;
  /// By task, oldest first.
  std::deque<std::deque<reading>> readings_;
};

}  // namespace weir::monitor
