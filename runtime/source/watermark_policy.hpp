#pragma once

#include <optional>

#include "weir/runtime/time/ticks.hpp"

namespace weir::runtime {

/// How a split's watermark follows its records.
struct watermark_policy {
  /// The watermark is the greatest timestamp so far minus this. None: only explicit watermarks count.
  std::optional<ticks> lag;
  /// A timestamp further ahead than this moves the watermark only once the next three records confirm it.
  ticks horizon = max_time;
  /// A split with no records for this long stops holding the watermark back.
  std::optional<duration> idle_timeout{};
  /// After this long with no records, the watermark moves on with the wall clock.
  std::optional<duration> quiet_timeout{};
  /// Whether a split that runs ahead of the others waits.
  bool aligned = true;
};

}  // namespace weir::runtime
