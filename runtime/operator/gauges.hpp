#pragma once

#include <cstdint>
#include <vector>

#include "weir/runtime/core/record.hpp"
#include "weir/runtime/time/ticks.hpp"

namespace weir::runtime {

/// What an operator holds right now, for those who watch the job.
struct state_gauges {
  /// Keys, accumulators or records, whichever it keeps.
  std::uint64_t entries = 0;
  std::uint64_t timers = 0;
  /// Those that belong to one key each.
  std::uint64_t windows = 0;
  /// The watermark at which it may next give a result.
  ticks next_due = max_time;
  /// Time frees the entries, so that their growth is no leak.
  bool expires = false;

  /// Windows that all keys share, as runs from a first end to a last, about `window_step` apart. Shards hold
  /// some of the same and some others, so a count would not add up.
  ticks window_step = 1;
  std::vector<std::pair<ticks, ticks>> window_runs{};

  /// Runs must come in order of their first ends.
  void add_windows(ticks first_end, ticks last_end);
  std::uint64_t all_windows() const;

  /// Takes in another part of the same operator.
  void add(const state_gauges& other);
};
WEIR_RECORD(state_gauges, entries, timers, windows, next_due, expires, window_step, window_runs)

}  // namespace weir::runtime
