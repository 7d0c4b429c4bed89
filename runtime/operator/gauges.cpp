#include "weir/runtime/operator/gauges.hpp"

#include <algorithm>
#include <utility>

namespace weir::runtime {

void state_gauges::add_windows(ticks first_end, ticks last_end) {
  next_due = std::min(next_due, first_end - 1);
  if (window_runs.empty() || first_end > saturating_add(window_runs.back().second, window_step)) {
    window_runs.emplace_back(first_end, last_end);
  } else {
    window_runs.back().second = std::max(window_runs.back().second, last_end);
  }
}

std::uint64_t state_gauges::all_windows() const {
  std::uint64_t count = windows;
  // Rounded, as calendar days differ in length.
  for (const auto& [first, last] : window_runs) count += (last - first + window_step / 2) / window_step + 1;
  return count;
}

void state_gauges::add(const state_gauges& other) {
  entries += other.entries;
  timers += other.timers;
  windows += other.windows;
  next_due = std::min(next_due, other.next_due);
  expires |= other.expires;
  window_step = std::max(window_step, other.window_step);
  auto runs = std::exchange(window_runs, {});
  runs.insert(runs.end(), other.window_runs.begin(), other.window_runs.end());
  std::ranges::sort(runs);
  for (const auto& [first, last] : runs) add_windows(first, last);
}

}  // namespace weir::runtime
