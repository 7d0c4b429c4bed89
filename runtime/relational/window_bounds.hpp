#pragma once

#include <array>

#include "weir/runtime/relational/specs.hpp"
#include "weir/runtime/relational/window_clock.hpp"
#include "weir/runtime/window/assigner.hpp"

namespace weir::runtime::relational {

/// Not for sessions.
inline std::shared_ptr<const aligned_windows> assigner_of(const window_spec& spec) {
  return spec.kind == window_kind::cumulate
             ? cumulating_windows(spec.size, spec.step, floor_mod(spec.offset, spec.size))
             : sliding_windows(spec.size, spec.step, floor_mod(spec.offset, spec.step));
}

/// window_start, window_end and window_time. Aligned windows are formed on the local clock; sessions are
/// formed on instants, so that a change of the clock neither splits nor joins them.
inline std::array<ticks, 3> bound_columns(window bounds, window_kind kind, const window_clock& clock) {
  if (kind == window_kind::session)
    return {clock.local(bounds.start), clock.local(bounds.end), bounds.last()};
  return {bounds.start, bounds.end, clock.instant(bounds.last())};
}

}  // namespace weir::runtime::relational
