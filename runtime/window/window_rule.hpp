#pragma once

#include <functional>

#include "weir/runtime/state/timer_service.hpp"
#include "weir/runtime/window/assigner.hpp"

namespace weir::runtime {

/// Which windows a record belongs to. With none of the four set, it is the one global window.
template <class Element>
struct window_rule {
  std::shared_ptr<const aligned_windows> aligned{};
  ticks fixed_gap = 0;
  std::function<ticks(const Element&)> gap_of{};
  std::function<void(const Element&, ticks, std::vector<window>&)> custom{};

  /// Windows of one key that overlap or touch become one.
  bool merges = false;
  time_domain domain = time_domain::event;

  bool is_session() const { return fixed_gap != 0 || gap_of; }
  bool is_global() const { return !aligned && !is_session() && !custom; }

  [[gnu::always_inline]] window session_of(const Element& element, ticks time) const {
    return session_window(time, gap_of ? gap_of(element) : fixed_gap);
  }
};

}  // namespace weir::runtime
