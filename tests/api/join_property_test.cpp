// Joins and timers against models that compare every record with every other.
#include <map>
#include <set>

#include "events.hpp"

namespace test {
namespace {

constexpr std::int64_t none = -1;
using maybe = std::optional<event>;

result pair_of(const maybe& left, const maybe& right) {
  return {left ? left->value : none, right ? right->value : none};
}

/// The full outer join; a test of a narrower kind drops rows from it.
results all_pairs(const std::vector<event>& lefts, const std::vector<event>& rights, const auto& meet) {
  results rows;
  std::set<int> matched_rights;
  for (const event& left : lefts) {
    const std::size_t before = rows.size();
    for (const event& right : rights) {
      if (left.key != right.key || !meet(left, right)) continue;
      rows.push_back(pair_of(left, right));
      matched_rights.insert(right.value);
    }
    if (rows.size() == before) rows.push_back(pair_of(left, {}));
  }
  for (const event& right : rights) {
    if (!matched_rights.contains(right.value)) rows.push_back(pair_of({}, right));
  }
  return rows;
}

results without_missing(results rows, std::size_t side) {
  std::erase_if(rows, [&](const result& row) { return row[side] == none; });
  return rows;
}

struct two_inputs {
  explicit two_inputs(unsigned seed, int most = 120)
      : roll(seed),
        lefts(roll.events(roll.between(0, most), disorder)),
        rights(roll.events(roll.between(0, most), disorder)) {}

  void check(const weir::timed_stream<result>& joined, const results& expected) {
    results actual;
    job.collect(joined, actual);
    REQUIRE(job.run().left_out(weir::left_out::late) == 0);
    REQUIRE(sorted(actual) == sorted(expected));
  }

  dice roll;
  int disorder = roll.between(0, 20);
  std::vector<event> lefts;
  std::vector<event> rights;
  scenario job{roll};
  weir::keyed_stream<event, int event::*, true> left = job.read(lefts, disorder).key_by(&event::key);
  weir::keyed_stream<event, int event::*, true> right = job.read(rights, disorder).key_by(&event::key);
};

}  // namespace

TEST_CASE("interval joins equal the model") {
  const unsigned seed = GENERATE(range(0U, 200U));
  CAPTURE(seed);
  two_inputs test(seed, seed % 20 == 0 ? 900 : 120);
  const weir::duration lower(test.roll.between(-20, 10) * (seed % 20 == 0 ? 20 : 1));
  const weir::duration upper = lower + 1ns * test.roll.between(0, 25);
  const results expected = all_pairs(test.lefts, test.rights, [&](const event& l, const event& r) {
    return r.time - l.time >= lower && r.time - l.time <= upper;
  });
  if (seed % 2 == 0) {
    test.check(test.left.full_interval_join(test.right).between(lower, upper).process(&pair_of), expected);
  } else {
    test.check(test.left.left_interval_join(test.right)
                   .between(lower - 1ns, upper + 1ns)
                   .lower_exclusive()
                   .upper_exclusive()
                   .process(&pair_of),
               without_missing(expected, 0));
  }
}

TEST_CASE("window joins equal the model") {
  const unsigned seed = GENERATE(range(0U, 150U));
  CAPTURE(seed);
  two_inputs test(seed);
  const int size = seed % 10 == 0 ? 1000 : test.roll.between(1, 30);
  const auto window_of = [&](const event& each) { return (ticks(each.time) + 1000 * size) / size; };
  auto windows = weir::window_join_start<weir::joining<weir::join_kind::full>, decltype(test.left),
                                         decltype(test.right)>(test.left, test.right)
                     .window(weir::tumbling(1ns * size));
  if (seed % 3 == 0) windows = windows.trigger(weir::event_time_trigger{});
  test.check(windows.apply(&pair_of), all_pairs(test.lefts, test.rights, [&](const event& l, const event& r) {
               return window_of(l) == window_of(r);
             }));
}

TEST_CASE("as-of joins equal the model") {
  const unsigned seed = GENERATE(range(0U, 150U));
  CAPTURE(seed);
  two_inputs test(seed);
  const weir::duration tolerance = seed % 2 == 0 ? weir::duration::max() : 1ns * test.roll.between(0, 30);
  const auto is_current = [&](const event& left, const event& right) {
    return right.time <= left.time && left.time - right.time <= tolerance &&
           std::none_of(test.rights.begin(), test.rights.end(), [&](const event& other) {
             return other.key == left.key && other.time <= left.time &&
                    std::tie(other.time, other.value) > std::tie(right.time, right.value);
           });
  };
  test.check(test.left.left_as_of_join(test.right).tolerance(tolerance).process(&pair_of),
             without_missing(all_pairs(test.lefts, test.rights, is_current), 0));
}

TEST_CASE("timers equal the model") {
  const unsigned seed = GENERATE(range(0U, 200U));
  CAPTURE(seed);
  dice roll(seed);
  const int disorder = roll.between(0, 10);
  const std::vector<event> events = roll.events(roll.between(0, 200), disorder + 5);
  const int reach = roll.between(1, 60);
  // Some timers lie in the past, and some records cancel one.
  const auto due = [reach](const event& each) { return ticks(each.time) + each.value * 13 % reach - 8; };
  const auto cancels = [](const event& each) { return each.value % 4 == 3; };

  std::map<int, results> expected;
  std::set<std::pair<std::int64_t, int>> pending;
  const auto marks = watermarks_of(events, disorder);
  for (std::size_t i = 0; i <= events.size(); ++i) {
    if (i < events.size()) {
      expected[events[i].key].push_back({events[i].key, none, marks[i]});
      cancels(events[i]) ? void(pending.erase({due(events[i]), events[i].key}))
                         : void(pending.insert({due(events[i]), events[i].key}));
    }
    for (; marks[i + 1] > marks[i] && !pending.empty() && pending.begin()->first <= marks[i + 1];
         pending.erase(pending.begin())) {
      expected[pending.begin()->second].push_back(
          {pending.begin()->second, pending.begin()->first, marks[i + 1]});
    }
  }

  scenario job(roll);
  results rows;
  job.collect(job.read(events, disorder)
                  .key_by(&event::key)
                  .process<result>(
                      [=](const event& each, auto& context) {
                        context.emit({context.key(), none, ticks(context.watermark())});
                        cancels(each) ? context.cancel_timer(at(due(each)))
                                      : context.set_timer(at(due(each)));
                      },
                      [](weir::timestamp time, auto& context) {
                        context.emit({context.key(), ticks(time), ticks(context.watermark())});
                      }),
              rows);
  job.run();
  std::map<int, results> actual;
  for (const result& row : rows) actual[static_cast<int>(row[0])].push_back(row);
  REQUIRE(actual == expected);
}

}  // namespace test
