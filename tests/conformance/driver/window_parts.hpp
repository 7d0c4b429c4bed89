#pragma once

#include "driver.hpp"

/// A case's assigner, trigger and evictor, for windows on one stream and on two.
namespace conformance {

inline std::int64_t value_of(const row& record) { return record.value; }
inline std::int64_t value_of(const std::variant<row, row>& either) {
  return either.index() == 0 ? std::get<0>(either).value : std::get<1>(either).value;
}

inline constexpr auto distance = [](const auto& a, const auto& b) {
  return std::abs(value_of(a) - value_of(b));
};

struct batch_trigger {
  struct state {
    std::int64_t seen = 0;
    std::optional<weir::timestamp> deadline;
    WEIR_FIELDS(state, seen, deadline)
  };

  std::int64_t count;
  weir::duration timeout;

  weir::trigger_result on_record(const auto& /*record*/, weir::timestamp time, state& own,
                                 weir::trigger_context& context) const {
    if (++own.seen == count) {
      on_clear(own, context);
      return weir::trigger_result::fire;
    }
    if (own.seen == 1) context.set_timer(own.deadline.emplace(time + timeout));
    return weir::trigger_result::wait;
  }

  static weir::trigger_result on_timer(weir::timestamp time, weir::time_domain /*domain*/, state& own,
                                       weir::trigger_context& context) {
    if (own.deadline != time) return weir::trigger_result::fire;
    on_clear(own, context);
    return weir::trigger_result::fire_and_purge;
  }

  static void on_clear(state& own, weir::trigger_context& context) {
    if (own.deadline) context.cancel_timer(*own.deadline);
    own = {};
  }
};

template <class Windows>
Windows with_trigger_and_lateness(const operation& op, const Windows& plain) {
  Windows windows = plain.allowed_lateness(op.length("lateness"));
  const auto use = [&](auto trigger) {
    return op.flag("trigger.purging") ? windows.trigger(weir::purging(trigger)) : windows.trigger(trigger);
  };
  const std::string type = op.text("trigger.type");
  if (type == "event_time") return use(weir::event_time_trigger{});
  if (type == "count") return use(weir::count_trigger(op.number("trigger.count")));
  if (type == "continuous") return use(weir::continuous_trigger(op.length("trigger.interval")));
  if (type == "batch") return use(batch_trigger{op.number("trigger.count"), op.length("trigger.timeout")});
  if (type != "delta") return windows;
  return use(weir::delta_trigger<typename Windows::element>(
      static_cast<double>(op.number("trigger.threshold")), distance));
}

auto with_evictor(const operation& op, const auto& windows) {
  const weir::evict when = op.flag("evictor.after") ? weir::evict::after : weir::evict::before;
  if (op.text("evictor.type") == "count")
    return windows.evictor(weir::count_evictor(op.number("evictor.count")), when);
  if (op.text("evictor.type") == "time")
    return windows.evictor(weir::time_evictor(op.length("evictor.size")), when);
  return windows.evictor(weir::delta_evictor(static_cast<double>(op.number("evictor.threshold")), distance),
                         when);
}

/// Calls `use(assigner)` for any but count windows.
rows with_assigner(const operation& op, const auto& use) {
  const std::string type = op.text("assigner.type");
  if (type == "tumbling")
    return use(weir::tumbling(op.length("assigner.size"), op.length("assigner.offset")));
  if (type == "sliding")
    return use(
        weir::sliding(op.length("assigner.size"), op.length("assigner.slide"), op.length("assigner.offset")));
  if (type == "session") return use(weir::session(op.length("assigner.gap")));
  if (type == "global") return use(weir::global());
  return use(weir::session([](const auto& record) { return weir::duration(value_of(record)); }));
}

}  // namespace conformance
