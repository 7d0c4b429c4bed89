#include "pipelines.hpp"

#include <algorithm>
#include <map>

namespace weir::test {
namespace {

event shown(const probe& look, const event& result) {
  look(result);
  return result;
}

event pair_of(const event& left, const event& right) {
  return {left.key, left.id ^ right.id, (left.value * 31 + right.value) % 1000, std::max(left.at, right.at)};
}

struct sum_result {
  probe look;

  event operator()(std::int64_t key, time_window window, std::int64_t sum) const {
    return shown(look, {key, window.start.time_since_epoch() / 1ms, sum, window.end});
  }
};

struct sum_at_timer {
  using output = event;
  using state = std::map<timestamp, std::int64_t>;

  probe look;

  void on_record(const event& e, state& sums, auto& context) const {
    const timestamp due =
        std::chrono::ceil<std::chrono::duration<std::int64_t, std::deci>>(context.timestamp());
    sums[due] += e.value;
    context.set_timer(due);
    look(e);
  }

  void on_timer(timestamp due, state& sums, auto& context) const {
    context.emit(shown(look, {context.key(), 0, sums.extract(due).mapped(), due}));
  }
};

/// The end of the input fires no timer of the wall clock, so one in event time stands by.
struct hold_until_timer {
  using output = event;
  using state = events;

  probe look;

  void on_record(const event& e, state& held, auto& context) const {
    held.push_back(e);
    context.set_processing_timer(context.processing_time() + 2ms);
    context.set_timer(timestamp(24h));
    look(e);
  }

  void on_timer(timestamp /*due*/, state& held, auto& context) const {
    for (const event& e : std::exchange(held, {})) context.emit(shown(look, e));
  }
};

/// One function type, so that the list windows below share their code.
using list_function = std::function<void(std::span<const event>, collector<event>&)>;

}  // namespace

event event_at(std::uint64_t id, std::int64_t keys) {
  const auto bits = static_cast<std::int64_t>(runtime::mix_bits(id) >> 1U);
  const auto number = static_cast<std::int64_t>(id);
  return {bits % keys, number, bits / 1000 % 1000, timestamp(1s + number * 10ms - bits / 77 % 101 * 1ms)};
}

flow with_time(const stream<event>& input, duration disorder_bound) {
  return input.event_time(&event::at, disorder(disorder_bound));
}

flow read_events(job& into, std::uint64_t count, std::int64_t keys, std::uint64_t first) {
  return with_time(into.read(generate(count, [=](std::uint64_t i) { return event_at(first + i, keys); })));
}

flow mapped(const flow& input, probe look) {
  return input.map([look = std::move(look)](const event& e) { return shown(look, e); });
}

flow filtered(const flow& input, probe look) {
  return input.filter([look = std::move(look)](const event& e) { return shown(look, e).value % 5 != 0; });
}

flow tripled(const flow& input, probe look) {
  return input.flat_map<event>([look = std::move(look)](const event& e, collector<event>& out) {
    for (std::int64_t i = 0; i < 3; ++i) out.emit(shown(look, {e.key + i, e.id, e.value + i, e.at}));
  });
}

flow summed(const flow& input, const aligned_assigner& windows, probe look) {
  return input.key_by(&event::key).window(windows).aggregate(sum(&event::value), sum_result{std::move(look)});
}

flow summed_in_sessions(const flow& input, probe look) {
  return input.key_by(&event::key)
      .window(session(80ms))
      .aggregate(sum(&event::value), sum_result{std::move(look)});
}

flow summed_from_lists(const flow& input, probe look) {
  const list_function add_up = [look = std::move(look)](std::span<const event> list, collector<event>& out) {
    event total{list.front().key, 0, 0, {}};
    for (const event& e : list)
      total = {e.key, total.id + 1, total.value + e.value, std::max(total.at, e.at)};
    out.emit(shown(look, total));
  };
  return input.key_by(&event::key).window(sliding(300ms, 150ms)).process<event>(add_up);
}

flow summed_by_timers(const flow& input, probe look) {
  return input.key_by(&event::key).process(sum_at_timer{std::move(look)});
}

flow window_joined(const flow& left, const flow& right, probe look) {
  return left.join(right)
      .where(&event::key)
      .equal_to(&event::key)
      .window(tumbling(100ms))
      .apply([look = std::move(look)](const event& a, const event& b) { return shown(look, pair_of(a, b)); });
}

flow interval_joined(const flow& left, const flow& right, duration reach, probe look) {
  return left.key_by(&event::key)
      .interval_join(right.key_by(&event::key))
      .between(-reach, reach)
      .process(
          [look = std::move(look)](const event& a, const event& b) { return shown(look, pair_of(a, b)); });
}

flow with_running_total(const flow& input, std::function<std::int64_t()> draw, probe look) {
  return input.key_by(&event::key)
      .process<event, std::int64_t>([draw = std::move(draw), look = std::move(look)](
                                        const event& e, std::int64_t& total, auto& context) {
        const std::int64_t drawn = draw();
        total += drawn;
        context.emit(shown(look, {e.key, e.id, drawn, timestamp(duration(total))}));
      });
}

flow held_in_clock_windows(const flow& input, probe look) {
  const list_function pass_on = [look = std::move(look)](std::span<const event> list, collector<event>& out) {
    for (const event& e : list) out.emit(shown(look, e));
  };
  return input.key_by(&event::key).window(processing_time(tumbling(3ms))).process<event>(pass_on);
}

flow held_by_clock_timers(const flow& input, probe look) {
  return input.key_by(&event::key).process(hold_until_timer{std::move(look)});
}

sink_handle collect(const flow& input, events& results, probe look) {
  return input.write(
      callback([&results, look = std::move(look)](const event& e) { results.push_back(shown(look, e)); }));
}

events sorted(events unsorted) {
  std::ranges::sort(unsorted);
  return unsorted;
}

}  // namespace weir::test
