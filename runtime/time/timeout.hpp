#pragma once

#include <algorithm>

#include "weir/runtime/time/ticks.hpp"

namespace weir::runtime {

/// Limits a caller's timeout or delay to 100 years, so that adding it to a clock's time cannot overflow.
/// A wait with an overflowed deadline, as from `duration::max()`, returns at once.
constexpr duration clamp_timeout(duration timeout) {
  return std::clamp<duration>(timeout, duration::zero(), std::chrono::years(100));
}

}  // namespace weir::runtime
