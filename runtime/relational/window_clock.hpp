#pragma once

#include "weir/runtime/columns/session_zone.hpp"
#include "weir/runtime/time/ticks.hpp"

namespace weir::runtime::relational {

/// Converts between instants and the local clock that windows over TIMESTAMP_LTZ follow.
class window_clock {
 public:
  /// UTC, which changes nothing.
  window_clock() = default;
  explicit window_clock(session_zone zone) : zone_(std::move(zone)), is_utc_(zone_.name() == "UTC") {}

  bool is_utc() const { return is_utc_; }
  ticks local(ticks instant) const;
  ticks instant(ticks local) const;

  /// The greatest watermark that holds on the other side. It stands still where the clock goes back.
  ticks local_watermark(ticks instant) const;
  ticks instant_watermark(ticks local) const;

 private:
  session_zone zone_;
  bool is_utc_ = true;
};

}  // namespace weir::runtime::relational
