#include <cstdlib>
#include <map>
#include <numeric>

#include "simulator.hpp"
#include "support/catch.hpp"

namespace weir::test {
namespace {

enum class flavour : std::uint8_t { event_time, random_function, wall_clock };

/// A job whose shape and input follow from the seed.
class scenario {
 public:
  scenario(std::uint64_t seed, flavour kind, bool may_push, simulator& world)
      : dice_(seed), world_(world), look_(world.fault_point()), may_push_(may_push) {
    flow stream = source(0, kind == flavour::event_time);
    if (kind == flavour::event_time) {
      for (auto steps = 1 + dice_.below(3); steps > 0; --steps) {
        stream = random_step(stream);
        if (steps > 1 && dice_.one_in(4)) collect(stream, side_results, look_);
      }
    } else if (kind == flavour::random_function) {
      const auto draw = [this] { return static_cast<std::int64_t>(1 + dice_.below(1000)); };
      stream = mapped(with_running_total(mapped(stream, look_), draw, look_), look_);
    } else {
      stream = dice_.one_in(2) ? held_in_clock_windows(stream, look_) : held_by_clock_timers(stream, look_);
    }
    collect(stream, results, look_);
  }

  job built;
  std::uint64_t input_size = 0;
  events results;
  events side_results;

 private:
  flow source(std::uint64_t first, bool may_be_late) {
    const std::uint64_t count = dice_.pick({0, 5, 150, 150, 400, 400});
    const std::int64_t keys = dice_.pick({2, 7, 40});
    input_size += count;
    if (!dice_.one_in(2) || !may_push_) return read_events(built, count, keys, first);
    const push_handle<event> handle(dice_.pick({1, 16, 1000}));
    events records;
    for (std::uint64_t i = 0; i < count; ++i) records.push_back(event_at(first + i, keys));
    world_.feed(handle, std::move(records));
    const flow pushed = with_time(built.read(handle), may_be_late && dice_.one_in(3) ? 20ms : 100ms);
    // Which records are late is fixed only while a split's own watermark decides.
    return may_be_late ? summed(pushed, tumbling(20ms), look_) : pushed;
  }

  flow random_step(const flow& input) {
    switch (dice_.below(12)) {
      case 0:
        return mapped(input, look_).parallelism(static_cast<std::uint32_t>(1 + dice_.below(5)));
      case 1:
        return filtered(input, look_);
      case 2:
        return tripled(input, look_).parallelism(dice_.pick({1, 3}));
      case 3:
        return summed(input, tumbling(200ms), look_);
      case 4:
        return summed(input, sliding(400ms, 100ms), look_);
      case 5:
        return summed_in_sessions(input, look_);
      case 6:
        return summed_from_lists(input, look_);
      case 7:
        return summed_by_timers(input, look_);
      case 8:
        return window_joined(input, source(3, false), look_);
      case 9:
        return interval_joined(input, source(5, false), 30ms, look_);
      case 10:
        return window_joined(filtered(input, look_), summed(input, tumbling(100ms), look_), look_);
      default:
        return mapped(input.union_with(source(7, false)), look_);
    }
  }

  dice dice_;
  simulator& world_;
  probe look_;
  bool may_push_;
};

options random_options(dice& roll) {
  return {.threads = static_cast<std::uint32_t>(1 + roll.below(4)),
          .batch_size = roll.pick<std::size_t>({2, 7, 7, 32, 4096}),
          .checkpoint_interval = roll.pick<duration>({1ms, 5ms, 30ms, 1h}),
          .supervise = true,
          .restarts = {.budget = 1000, .backoff = roll.pick<duration>({0ms, 1ms}), .max_backoff = 4ms},
          .replay_log_bytes = roll.pick<std::size_t>({0, 600, 6000, 1U << 26U, 1U << 26U})};
}

void require_each_input_once(const scenario& ran) {
  std::vector<std::int64_t> ids;
  for (const event& e : ran.results) ids.push_back(e.id);
  std::ranges::sort(ids);
  std::vector<std::int64_t> expected(ran.input_size);
  std::iota(expected.begin(), expected.end(), 0);
  REQUIRE(ids == expected);
}

/// A key's state must be the sum of just those random numbers that reached the sink.
void require_one_history(const events& results) {
  std::map<std::int64_t, duration> totals;
  events expected = results;
  std::ranges::sort(expected, {}, &event::at);
  for (event& e : expected) e.at = timestamp(totals[e.key] += duration(e.value));
  REQUIRE(sorted(results) == sorted(expected));
}

void require_fault_free_results(std::uint64_t seed, bool may_push, const scenario& ran,
                                const summary& counts) {
  simulator calm(seed, {});
  scenario reference(seed, flavour::event_time, may_push, calm);
  reference.built.options.threads = 1;
  const summary expected = calm.run(reference.built);
  REQUIRE(sorted(ran.results) == sorted(reference.results));
  REQUIRE(sorted(ran.side_results) == sorted(reference.side_results));
  REQUIRE(counts.left_out_by_cause == expected.left_out_by_cause);
}

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return text != nullptr ? std::stoull(text) : otherwise;
}

}  // namespace

TEST_CASE("no mix of faults changes a job's results", "[simulation]") {
  const std::uint64_t first = setting("WEIR_FIRST_SEED", 1);
  const std::uint64_t seeds = setting("WEIR_SEEDS", 200);
  std::map<std::string, std::uint64_t> seen;
  for (std::uint64_t seed = first; seed < first + seeds; ++seed) {
    CAPTURE(seed);
    dice roll(~seed);
    const flavour kind = seed % 5 == 3   ? flavour::random_function
                         : seed % 5 == 4 ? flavour::wall_clock
                                         : flavour::event_time;
    const fault_plan faults{roll.below(8), roll.below(6), roll.below(4), roll.one_in(3) ? roll.below(5) : 0};
    // A push handle ends with its job's run.
    const bool may_push = faults.interruptions == 0;
    simulator world(roll.below(~std::uint64_t{0}), faults);
    scenario ran(seed, kind, may_push, world);
    ran.built.options = random_options(roll);
    summary counts;
    REQUIRE_NOTHROW(counts = world.run(ran.built));

    REQUIRE(counts.records_in == ran.input_size);
    REQUIRE(counts.records_out == ran.results.size() + ran.side_results.size());
    if (kind == flavour::event_time) {
      require_fault_free_results(seed, may_push, ran, counts);
    } else {
      require_each_input_once(ran);
    }
    if (kind == flavour::random_function) require_one_history(ran.results);

    seen["exceptions"] += world.injected().exceptions;
    seen["kills"] += world.injected().kills;
    seen["failed saves"] += world.injected().failed_saves;
    seen["interruptions"] += world.injected().interruptions;
    seen["restarts alone"] += counts.actor_restarts;
    seen["rollbacks"] += counts.rollbacks;
  }
  // A simulation in which nothing happens would pass too.
  for (const auto& entry : seen) {
    INFO(entry.first);
    CHECK(entry.second >= seeds / 10);
  }
}

}  // namespace weir::test
