#include "weir/api/monitor/rate_meter.hpp"

#include "weir/api/monitor/wording.hpp"

namespace weir::monitor {

void rate_meter::fill_in(job_metrics& now) {
  std::size_t task = 0;
  for (operator_metrics& each : now.operators) {
    shard_metrics& total = each.total;
    for (shard_metrics& shard : each.shards) {
      if (task == readings_.size()) readings_.emplace_back();
      measure(shard, readings_[task++]);
      total.in_per_second += shard.in_per_second;
      total.out_per_second += shard.out_per_second;
      total.busy_share = std::max(total.busy_share, shard.busy_share);
      total.blocked_share = std::max(total.blocked_share, shard.blocked_share);
    }
    if (each.inputs.empty()) now.in_per_second += total.in_per_second;
    if (each.is_sink) now.out_per_second += total.in_per_second;
  }
}

/// It goes by the task's own clock, as a worker's figures come at moments of their own.
void rate_meter::measure(shard_metrics& shard, std::deque<reading>& earlier) const {
  constexpr std::size_t periods = 4;
  if (shard.uptime == duration(0)) return;
  if (earlier.empty() || shard.uptime - earlier.back().uptime > period_ * 9 / 10)
    earlier.push_back({shard.records_in, shard.records_out, shard.busy, shard.blocked, shard.uptime});
  if (earlier.size() > periods + 1) earlier.pop_front();
  const reading& first = earlier.front();
  const double span = seconds(shard.uptime - first.uptime);
  if (span <= 0) return;
  const auto rate = [&](std::uint64_t from, std::uint64_t to) {
    return static_cast<double>(to - std::min(from, to)) / span;
  };
  shard.in_per_second = rate(first.records_in, shard.records_in);
  shard.out_per_second = rate(first.records_out, shard.records_out);
  shard.busy_share = seconds(shard.busy - first.busy) / span;
  shard.blocked_share = seconds(shard.blocked - first.blocked) / span;
}

}  // namespace weir::monitor
