#include <boost/container/flat_map.hpp>
#include <boost/container/small_vector.hpp>

#include "events.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;

struct sum_per_second {
  using output = std::uint64_t;
  using state = boost::container::small_flat_map<weir::timestamp, std::int64_t, 3>;

  static void on_record(const event& e, state& sums, auto& context) {
    const weir::timestamp due = std::chrono::floor<std::chrono::seconds>(e.at) + 999ms;
    const auto [entry, added] = sums.try_emplace(due, 0);
    entry->second += e.value;
    if (added) context.set_timer(due);
  }

  static void on_timer(weir::timestamp due, state& sums, auto& context) {
    const auto entry = sums.find(due);
    context.emit(row(context.key(), millis(due), entry->second));
    sums.erase(entry);
  }
};

std::int64_t sum_of(std::span<const event> group) {
  std::int64_t sum = 0;
  for (const event& e : group) sum += e.value;
  return sum;
}

rows timers(weir::job& job, const workload_size& size) {
  const events input = read_events(job, size);
  return input.key_by(&event::key).process(sum_per_second{});
}

rows cogroup(weir::job& job, const workload_size& size) {
  const events input = read_events(job, size);
  return left_of(input)
      .co_group(right_of(input))
      .where(&event::key)
      .equal_to(&event::key)
      .window(weir::tumbling(10s))
      .apply<std::uint64_t>([](std::span<const event> lefts, std::span<const event> rights, auto& context) {
        context.emit(row(context.key(), sum_of(lefts), sum_of(rights)));
      });
}

rows window_join(weir::job& job, const workload_size& size) {
  const events input = read_events(job, size);
  return left_of(input)
      .join(right_of(input))
      .where(&event::key)
      .equal_to(&event::key)
      .window(weir::tumbling(10s))
      .apply([](const event& left, const event& right) { return row(left.key, left.value, right.value); });
}

rows interval_join(weir::job& job, const workload_size& size) {
  const events input = read_events(job, size);
  return left_of(input)
      .key_by(&event::key)
      .interval_join(right_of(input).key_by(&event::key))
      .between(-5s, 5s)
      .process([](const event& left, const event& right) {
        return row(left.key, millis(left.at), millis(right.at));
      });
}

}  // namespace

events left_of(const events& input) {
  return input.filter([](const event& e) { return e.left; });
}

events right_of(const events& input) {
  return input.filter([](const event& e) { return !e.left; });
}

workloads join_workloads() {
  return {{"timers", timers},
          {"cogroup", cogroup},
          {"window-join", window_join},
          {"interval-join", interval_join}};
}

}  // namespace bench
