// Every window kind, through every operator that can run it, against a model that keeps all records.
#include <map>

#include "events.hpp"

namespace test {
namespace {

using bounds = std::pair<std::int64_t, std::int64_t>;

struct expectation {
  /// Key, start, end, the watermark at the firing, and the values in order of arrival.
  results windows;
  results late;
  std::uint64_t partly_late = 0;
  std::uint64_t between_windows = 0;
};

struct model {
  std::function<std::vector<bounds>(const event&)> assign;
  bool merges = false;
  std::int64_t lateness = 0;

  expectation run(const std::vector<event>& events, std::int64_t disorder) {
    const auto marks = watermarks_of(events, disorder);
    for (std::size_t i = 0; i < events.size(); ++i) {
      add(events[i], marks[i]);
      advance(marks[i], marks[i + 1]);
    }
    advance(marks[events.size()], marks.back());
    return expected;
  }

  void add(const event& next, std::int64_t watermark) {
    std::size_t placed = 0;
    for (bounds window : assign(next)) {
      result values = merges ? absorb_neighbours(next.key, window) : result{};
      if (window.second - 1 + lateness <= watermark) continue;
      ++placed;
      result& held = open[{next.key, window}];
      held.insert(held.end(), values.begin(), values.end());
      held.push_back(next.value);
      if (window.second - 1 <= watermark) fire(next.key, window, watermark);
    }
    if (placed > 0) {
      expected.partly_late += placed < assign(next).size() ? 1 : 0;
    } else if (ticks(next.time) + lateness <= watermark) {
      expected.late.push_back({next.value});
    } else {
      ++expected.between_windows;
    }
  }

  result absorb_neighbours(int key, bounds& window) {
    result values;
    std::erase_if(open, [&, own = window](const auto& entry) {
      const bounds other = entry.first.second;
      if (entry.first.first != key || other.first > own.second || other.second < own.first) return false;
      window = {std::min(window.first, other.first), std::max(window.second, other.second)};
      values.insert(values.end(), entry.second.begin(), entry.second.end());
      return true;
    });
    return values;
  }

  void advance(std::int64_t from, std::int64_t to) {
    for (const auto& entry : open) {
      const std::int64_t last = entry.first.second.second - 1;
      if (from < last && last <= to) fire(entry.first.first, entry.first.second, to);
    }
    std::erase_if(open, [&](const auto& entry) { return entry.first.second.second - 1 + lateness <= to; });
  }

  void fire(int key, bounds window, std::int64_t watermark) {
    result values = open.at({key, window});
    std::sort(values.begin(), values.end());
    values.insert(values.begin(), {key, window.first, window.second, watermark});
    expected.windows.push_back(values);
  }

  std::map<std::pair<int, bounds>, result> open{};
  expectation expected{};
};

result heading(const auto& context) {
  return {context.key(), ticks(context.window().start), ticks(context.window().end),
          ticks(context.watermark())};
}

/// Lists the values, and may claim that it merges exactly.
struct gather {
  using accumulator = test::result;
  bool exact;

  static void add(accumulator& values, const event& next) { values.push_back(next.value); }
  static void merge(accumulator& values, const accumulator& more) {
    values.insert(values.end(), more.begin(), more.end());
  }
  static accumulator result(const accumulator& values) { return values; }
  bool merges_exactly() const { return exact; }
};

template <class Assigner>
void check_against(model reference, const Assigner& assigner, dice& roll) {
  const int disorder = roll.between(0, 15);
  const std::vector<event> events = roll.events(roll.between(0, 150), disorder + roll.between(0, 1) * 25);
  reference.lateness = roll.between(0, 3) == 0 ? roll.between(1, 20) : 0;
  const expectation expected = reference.run(events, disorder);

  scenario job(roll);
  const weir::side_output<event> late{"late"};
  const bool reads_late = roll.between(0, 1) == 0;
  auto windows = job.read(events, disorder)
                     .key_by(&event::key)
                     .window(assigner)
                     .allowed_lateness(weir::duration(reference.lateness));
  if (reads_late) windows = windows.late_output(late);
  if (roll.between(0, 4) == 0) windows = windows.trigger(weir::event_time_trigger{});
  const int function = roll.between(0, 3);
  const bool keeps_order = !reference.merges && function < 2;
  const auto finish = [keeps_order](result values, auto& context) {
    if (!keeps_order) std::sort(values.begin(), values.end());
    const result first = heading(context);
    values.insert(values.begin(), first.begin(), first.end());
    context.emit(values);
  };
  const auto fired =
      function > 0
          ? windows.template aggregate<result>(gather{function >= 2}, finish)
          : windows.template process<result>([finish](std::span<const event> records, auto& context) {
              result values;
              for (const event& each : records) values.push_back(each.value);
              finish(values, context);
            });
  results actual;
  results actual_late;
  job.collect(fired, actual);
  job.collect(fired.side(late).map([](const event& each) { return result{each.value}; }), actual_late);
  const weir::summary summary = job.run();

  REQUIRE(sorted(actual) == sorted(expected.windows));
  REQUIRE(sorted(actual_late) == (reads_late ? expected.late : results{}));
  REQUIRE(summary.records_in == events.size());
  REQUIRE(summary.left_out(weir::left_out::late) == expected.late.size());
  REQUIRE(summary.left_out(weir::left_out::partly_late) == expected.partly_late);
  REQUIRE(summary.left_out(weir::left_out::between_windows) == expected.between_windows);
}

/// Tries every start near the record, so that it shares no arithmetic with the engine.
model aligned_model(int period, int offset, const std::vector<int>& lengths) {
  return {[=](const event& next) {
    std::vector<bounds> found;
    for (std::int64_t start = ticks(next.time); start > ticks(next.time) - lengths.back(); --start) {
      for (const int length : lengths) {
        if ((start - offset) % period == 0 && ticks(next.time) < start + length)
          found.emplace_back(start, start + length);
      }
    }
    return found;
  }};
}

}  // namespace

TEST_CASE("tumbling and sliding windows equal the model") {
  const unsigned seed = GENERATE(range(0U, 400U));
  CAPTURE(seed);
  dice roll(seed);
  const int size = roll.between(1, 24);
  const int slide = roll.between(0, 2) == 0 ? size : roll.between(1, 14);
  const int offset = roll.between(1 - slide, slide - 1);
  check_against(aligned_model(slide, offset, {size}), weir::sliding(1ns * size, 1ns * slide, 1ns * offset),
                roll);
}

TEST_CASE("cumulating windows equal the model") {
  const unsigned seed = GENERATE(range(0U, 150U));
  CAPTURE(seed);
  dice roll(seed);
  std::vector<int> lengths{roll.between(1, 8)};
  for (int more = roll.between(0, 4); more > 0; --more) lengths.push_back(lengths.back() + lengths.front());
  const int size = lengths.back();
  const int offset = roll.between(1 - size, size - 1);
  check_against(aligned_model(size, offset, lengths),
                weir::cumulating(1ns * size, 1ns * lengths.front(), 1ns * offset), roll);
}

TEST_CASE("session windows equal the model") {
  const unsigned seed = GENERATE(range(0U, 300U));
  CAPTURE(seed);
  dice roll(seed);
  const int least = roll.between(1, 9);
  const int spread = roll.between(0, 1) == 0 ? 1 : 12;
  const auto gap_of = [=](const event& next) { return 1ns * (least + next.value * 7 % spread); };
  const model reference{[=](const event& next) {
                          return std::vector<bounds>{{ticks(next.time), ticks(next.time + gap_of(next))}};
                        },
                        true};
  spread == 1 ? check_against(reference, weir::session(1ns * least), roll)
              : check_against(reference, weir::session(gap_of), roll);
}

TEST_CASE("count and global windows equal the model") {
  const unsigned seed = GENERATE(range(0U, 100U));
  CAPTURE(seed);
  dice roll(seed);
  const std::vector<event> events = roll.events(roll.between(0, 80), 5);
  const std::size_t size = roll.between(1, 6);
  const std::size_t slide = roll.between(1, 6);
  const bool global = roll.between(0, 3) == 0;
  std::map<int, result> seen;
  results expected;
  for (const event& each : events) {
    result& values = seen[each.key];
    values.push_back(each.value);
    if (!global && values.size() % slide == 0)
      expected.emplace_back(values.end() - std::min(size, values.size()), values.end());
  }
  std::uint64_t unfired = 0;
  for (const auto& entry : seen)
    global ? expected.push_back(entry.second) : void(unfired += entry.second.size() % slide);

  scenario job(roll);
  const auto keyed = job.read(events, 5).key_by(&event::key);
  const auto values = [](int /*key*/, weir::time_window /*window*/, const result& gathered) {
    return gathered;
  };
  results actual;
  job.collect(global          ? keyed.window(weir::global()).flush_at_end().aggregate(gather{}, values)
              : size == slide ? keyed.count_window(size).aggregate(gather{}, values)
                              : keyed.count_window(size, slide).aggregate(gather{}, values),
              actual);
  REQUIRE(job.run().left_out(weir::left_out::unfired) == unfired);
  REQUIRE(sorted(actual) == sorted(expected));
}

}  // namespace test
