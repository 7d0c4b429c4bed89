#pragma once

#include <algorithm>
#include <optional>

#include "weir/runtime/process/function_parts.hpp"
#include "weir/runtime/window/trigger.hpp"

/// The built-in triggers. A trigger of your own has the same shape; docs/windows.md has the contract.
namespace weir {

/// Fires when time passes the window's end, and at each later record that the lateness allows.
template <time_domain Domain>
struct end_of_window_trigger {
  using state = runtime::no_state;

  static bool has_ended(const trigger_context& context) {
    return Domain == time_domain::event && context.window_last() <= context.watermark();
  }

  trigger_result on_record(const auto& /*record*/, timestamp /*time*/, state& /*none*/,
                           trigger_context& context) const {
    if (has_ended(context)) return trigger_result::fire;
    context.set_timer(context.window_last(), Domain);
    return trigger_result::wait;
  }

  trigger_result on_timer(timestamp time, time_domain domain, state& /*none*/,
                          trigger_context& context) const {
    return domain == Domain && time == context.window_last() ? trigger_result::fire : trigger_result::wait;
  }

  void on_merge(state& /*none*/, std::span<const state> /*merged*/, trigger_context& context) const {
    if (!has_ended(context)) context.set_timer(context.window_last(), Domain);
  }

  void on_clear(state& /*none*/, trigger_context& context) const {
    context.cancel_timer(context.window_last(), Domain);
  }
};

using event_time_trigger = end_of_window_trigger<time_domain::event>;
using processing_time_trigger = end_of_window_trigger<time_domain::processing>;

/// The default of a global window.
struct never_trigger {
  using state = runtime::no_state;

  static trigger_result on_record(const auto& /*record*/, timestamp /*time*/, state& /*none*/,
                                  trigger_context& /*context*/) {
    return trigger_result::wait;
  }
};

/// Fires at every `count` records. It replaces the firing at the window's end.
class count_trigger {
 public:
  using state = std::uint64_t;

  explicit count_trigger(std::uint64_t count) : count_(count) {}
  const char* mistake() const { return count_ > 0 ? "" : "a count must be above zero"; }

  trigger_result on_record(const auto& /*record*/, timestamp /*time*/, state& seen,
                           trigger_context& /*context*/) const {
    if (++seen < count_) return trigger_result::wait;
    seen = 0;
    return trigger_result::fire;
  }

  static void on_merge(state& seen, std::span<const state> merged, trigger_context& /*context*/) {
    for (const state part : merged) seen += part;
  }

 private:
  std::uint64_t count_;
};

/// Fires at every multiple of `interval`, whether or not there are new records, and at the window's end.
class continuous_trigger {
 public:
  using state = std::optional<timestamp>;

  explicit continuous_trigger(duration interval, time_domain domain = time_domain::event)
      : interval_(interval), domain_(domain) {}
  const char* mistake() const {
    return interval_.count() > 0 ? "" : "a trigger's interval must be above zero";
  }

  trigger_result on_record(const auto& /*record*/, timestamp time, state& next,
                           trigger_context& context) const {
    if (context.window_domain() == time_domain::event && context.window_last() <= context.watermark())
      return trigger_result::fire;
    if (domain_ == time_domain::processing) time = context.processing_time();
    context.set_timer(context.window_last(), context.window_domain());
    if (!next) schedule(time - time.time_since_epoch() % interval_, next, context);
    return trigger_result::wait;
  }

  trigger_result on_timer(timestamp time, time_domain domain, state& next, trigger_context& context) const {
    if (domain == context.window_domain() && time == context.window_last()) return trigger_result::fire;
    if (domain != domain_ || next != time) return trigger_result::wait;
    // A global window has no end to stop at; its last firing comes from the timer at the end of time.
    if (domain == time_domain::event && context.watermark() == timestamp::max() &&
        context.window_last() == timestamp::max()) {
      return trigger_result::wait;
    }
    schedule(time, next, context);
    return trigger_result::fire;
  }

  void on_merge(state& next, std::span<const state> merged, trigger_context& context) const {
    for (const state& part : merged) {
      if (part) next = std::min(next.value_or(*part), *part);
    }
    if (next) context.set_timer(*next, domain_);
  }

  void on_clear(state& next, trigger_context& context) const {
    if (next) context.cancel_timer(*next, domain_);
  }

 private:
  void schedule(timestamp after, state& next, trigger_context& context) const {
    next = runtime::to_timestamp(runtime::saturating_add(runtime::to_ticks(after), interval_.count()));
    if (domain_ == context.window_domain()) next = std::min(*next, context.window_last());
    context.set_timer(*next, domain_);
  }

  duration interval_;
  time_domain domain_;
};

/// Fires when `distance(last, record)` exceeds `threshold`, where `last` is the first record or the one that
/// fired last. `T` is the record type, or in a join the variant of both.
template <class T, class Distance>
struct delta_trigger_of {
  using state = std::optional<T>;

  double threshold;
  Distance distance;

  trigger_result on_record(const T& record, timestamp /*time*/, state& last,
                           trigger_context& /*context*/) const {
    const bool fires = last && static_cast<double>(distance(*last, record)) > threshold;
    if (fires || !last) last = record;
    return fires ? trigger_result::fire : trigger_result::wait;
  }
};

template <class T, class Distance>
delta_trigger_of<T, Distance> delta_trigger(double threshold, Distance distance) {
  return {threshold, std::move(distance)};
}

/// Empties the window each time that `Trigger` fires.
template <class Trigger>
struct purging_trigger : Trigger {
  using state = typename Trigger::state;

  trigger_result on_record(const auto& record, timestamp time, state& own, trigger_context& context) {
    return with_purge(Trigger::on_record(record, time, own, context));
  }

  trigger_result on_timer(timestamp time, time_domain domain, state& own, trigger_context& context)
    requires requires(Trigger inner) { inner.on_timer(time, domain, own, context); }
  {
    return with_purge(Trigger::on_timer(time, domain, own, context));
  }

 private:
  static trigger_result with_purge(trigger_result result) {
    return result == trigger_result::fire ? trigger_result::fire_and_purge : result;
  }
};

template <class Trigger>
purging_trigger<Trigger> purging(Trigger trigger) {
  return {std::move(trigger)};
}

}  // namespace weir
