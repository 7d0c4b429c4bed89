#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "weir/runtime/core/error.hpp"
#include "weir/runtime/source/watermark_policy.hpp"

namespace weir {

/// How a stream's watermark follows its records. Each split of a source has its own.
template <class WatermarkOf = std::nullptr_t>
class watermarks {
 public:
  explicit watermarks(std::optional<duration> disorder, WatermarkOf watermark_of = {})
      : policy_{.lag = std::nullopt, .horizon = duration(std::chrono::days(7)).count()},
        watermark_of_(std::move(watermark_of)) {
    // A record that is exactly `disorder` behind is still on time.
    if (disorder) policy_.lag = runtime::saturating_add(disorder->count(), 1);
  }

  /// A split with no records for this long stops holding back the watermark of the others.
  watermarks idle_after(duration timeout) const {
    return with(&runtime::watermark_policy::idle_timeout, timeout);
  }

  /// After this long with no records, the watermark moves on with the wall clock, so the last window closes.
  watermarks advance_when_quiet(duration timeout) const {
    return with(&runtime::watermark_policy::quiet_timeout, timeout);
  }

  /// A timestamp further ahead than this moves the watermark only once the next three records confirm it.
  watermarks stray_horizon(duration horizon) const {
    return with(&runtime::watermark_policy::horizon, horizon.count());
  }

  /// Lets a split run ahead of the others without limit.
  watermarks unaligned() const { return with(&runtime::watermark_policy::aligned, false); }

  const runtime::watermark_policy& policy() const { return policy_; }
  const WatermarkOf& watermark_of() const { return watermark_of_; }

 private:
  watermarks with(auto member, auto value) const {
    watermarks changed = *this;
    changed.policy_.*member = value;
    return changed;
  }

  runtime::watermark_policy policy_;
  WatermarkOf watermark_of_;
};

/// Records come at most this far behind the greatest timestamp before them.
inline watermarks<> disorder(duration bound) { return watermarks<>(bound); }

/// Timestamps never go down.
inline watermarks<> ascending() { return disorder(duration(0)); }

/// Only the watermarks that the source gives, as through `push_handle::watermark`.
inline watermarks<> explicit_watermarks() { return watermarks<>(std::nullopt); }

/// Those, and any that `watermark_of(record)` returns as a `std::optional<timestamp>`.
template <class WatermarkOf>
watermarks<WatermarkOf> explicit_watermarks(WatermarkOf watermark_of) {
  return watermarks<WatermarkOf>(std::nullopt, std::move(watermark_of));
}

namespace detail {

/// Empty if the policy makes sense.
std::string find_mistake(const runtime::watermark_policy& policy);

[[noreturn]] void refuse_timestamp();

template <class TimeOf>
struct ticks_of {
  TimeOf time_of;

  template <class Record>
  runtime::ticks operator()(const Record& record) {
    return convert(std::invoke(time_of, record));
  }

  template <class Duration>
  static runtime::ticks convert(std::chrono::sys_time<Duration> time) {
    if constexpr (std::ratio_greater_v<typename Duration::period, std::nano>) {
      constexpr auto reach = std::chrono::duration_cast<Duration>(duration::max());
      if (time.time_since_epoch() > reach || time.time_since_epoch() < -reach) refuse_timestamp();
    }
    return runtime::to_ticks(std::chrono::time_point_cast<duration>(time));
  }

  template <class Other>
  static runtime::ticks convert(const Other& /*time*/) {
    static_assert(
        !std::is_arithmetic_v<Other>,
        "a bare number is no timestamp: give its unit, as in weir::timestamp(std::chrono::milliseconds(n))");
    static_assert(std::is_arithmetic_v<Other>,
                  "event time must be a weir::timestamp or another std::chrono::sys_time");
    return 0;
  }
};

}  // namespace detail
}  // namespace weir
