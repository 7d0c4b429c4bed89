#include <numeric>
#include <set>
#include <thread>

#include "events.hpp"

namespace test {
namespace {

auto numbers(std::uint64_t count) {
  return weir::generate(count, [](std::uint64_t i) { return static_cast<int>(i); });
}

auto discard() {
  return weir::callback([](int /*number*/) {});
}

struct place {
  std::string city;
  double height = 0;
};
WEIR_RECORD(place, city, height)

template <class State>
struct remember_first {
  using output = int;
  using state = State;

  static void on_record(int number, state& kept, auto& /*context*/) { kept.push_back(number); }
  static void on_end(state& kept, auto& context) {
    for (const int number : kept) context.emit(number);
  }
};

}  // namespace

TEST_CASE("stateless steps keep the order at any parallelism, and each reader of a stream gets all of it") {
  const std::uint32_t instances = GENERATE(1, 3);
  weir::job job({.threads = 3, .batch_size = GENERATE(std::size_t{1}, 64)});
  std::vector<int> changed;
  std::vector<int> untouched;
  const auto source = job.read(numbers(3000));
  source.map([](int n) { return std::to_string(n); })
      .parallelism(instances)
      .filter([](const std::string& text) { return text.back() != '7'; })
      .parallelism(instances)
      .flat_map<int>([](const std::string& text, auto& out) {
        for (int copies = std::stoi(text) % 3; copies > 0; --copies) out.emit(std::stoi(text));
      })
      .parallelism(instances)
      .write(weir::to_vector(changed));
  source.write(weir::to_vector(untouched));
  job.run();
  std::vector<int> expected;
  for (int n = 0; n < 3000; ++n) expected.insert(expected.end(), n % 10 == 7 ? 0 : n % 3, n);
  CHECK(changed == expected);
  CHECK(untouched.size() == 3000);
}

TEST_CASE("a struct is a key, with equal zeros and one NaN") {
  weir::job job({.threads = 4});
  const double nan = std::numeric_limits<double>::quiet_NaN();
  std::multiset<int> counts;
  job.read(weir::from<place>({{"Oslo", 0.0}, {"Oslo", -0.0}, {"Oslo", nan}, {"Oslo", -nan}, {"Bern", 0.0}}))
      .key_by([](const place& each) { return each; })
      .process<int, int>([](const place& /*each*/, int& seen, auto& context) { context.emit(++seen); })
      .write(weir::callback([&](int count) { counts.insert(count); }));
  job.run();
  CHECK(counts == std::multiset{1, 1, 1, 2, 2});
}

TEST_CASE("references and views within a key or a result are copied") {
  weir::job job({.threads = 2, .batch_size = 1});
  using view_pair = std::pair<std::string_view, double>;
  std::vector<std::pair<std::string, double>> counts;
  // Too long to lie within the string itself.
  const std::string north(40, 'n');
  const std::string south(40, 's');
  job.read(weir::from<place>({{north, 1}, {south, 1}, {north, 1}, {north, 2}}))
      .key_by([](const place& each) { return std::tie(each.city, each.height); })
      .process<place, int>([](const place& each, int& seen, auto& context) {
        context.emit({each.city, static_cast<double>(++seen)});
      })
      .map([](const place& each) { return view_pair(each.city, each.height); })
      .write(weir::to_vector(counts));
  job.run();
  std::ranges::sort(counts);
  CHECK(counts == decltype(counts){{north, 1}, {north, 1}, {north, 2}, {south, 1}});
}

TEST_CASE("the built-in aggregates pass over missing values and go by event time") {
  weir::job job;
  const auto odd = [](const event& each) {
    return each.value % 2 == 1 ? std::optional(each.value) : std::nullopt;
  };
  int calls = 0;
  job.read(weir::from<event>({{1, 4, at(5)}, {1, 9, at(2)}, {1, 1, at(8)}, {1, 9, at(1)}, {1, 2, at(8)}}))
      .event_time(&event::time, weir::disorder(1s))
      .key_by(&event::key)
      .window(weir::tumbling(10ns))
      .aggregate(weir::several(weir::count(), weir::sum(odd), weir::min(&event::value), weir::max(odd),
                               weir::mean(&event::value), weir::min_by(&event::value),
                               weir::max_by(&event::value), weir::first(&event::value),
                               weir::last(&event::value)))
      .write(weir::callback([&](const auto& window, weir::timestamp time) {
        calls += window.value == std::tuple(5, 19, 1, 9, 5.0, event{1, 1, at(8)}, event{1, 9, at(1)}, 9, 2) &&
                         time == at(9)
                     ? 1
                     : 100;
      }));
  job.run();
  CHECK(calls == 1);
}

TEST_CASE("a day that slides by the minute costs one update per record") {
  struct counted_sum {
    using accumulator = std::int64_t;
    std::atomic<int>* updates;

    void add(std::int64_t& total, const event& each) const {
      ++*updates;
      total += each.value;
    }
    static void merge(std::int64_t& total, std::int64_t part) { total += part; }
    static std::int64_t result(std::int64_t total) { return total; }
    static constexpr bool merges_exactly() { return true; }
  };
  std::atomic<int> updates = 0;
  std::int64_t sum = 0;
  weir::job job;
  job
      .read(weir::generate(
          5000, [](std::uint64_t i) { return event{static_cast<int>(i % 3), 1, weir::timestamp(30s * i)}; }))
      .event_time(&event::time, weir::ascending())
      .key_by(&event::key)
      .window(weir::sliding(24h, 1min))
      .aggregate(counted_sum{&updates})
      .write(weir::callback([&](const auto& window) { sum += window.value; }));
  job.run();
  CHECK(updates == 5000);
  CHECK(sum == 5000 * 1440);
}

TEST_CASE("operator state is dealt out or copied when the instances change") {
  const bool copied = GENERATE(false, true);
  weir::job job({.threads = 2, .supervise = true});
  std::vector<int> kept;
  const weir::push_handle<int> input;
  const auto spread =
      job.read(input).key_by([](int n) { return n; }).reduce([](int a, int /*b*/) { return a; });
  (copied ? spread.process(remember_first<weir::union_state<int>>{})
          : spread.process(remember_first<weir::list_state<int>>{}))
      .write(weir::to_vector(kept));
  weir::test_harness harness(job);
  for (int n = 1; n <= 10; ++n) harness.push(input, n);
  harness.restore(3);
  harness.finish();
  CHECK(std::accumulate(kept.begin(), kept.end(), 0) == (copied ? 3 * 55 : 55));
}

TEST_CASE("an exception ends the job with the operator, key, time and message") {
  weir::job job;
  job.read(weir::from<event>({{7, 0, weir::timestamp(90s)}}))
      .event_time(&event::time, weir::ascending())
      .key_by(&event::key)
      .process<int>(
          [](const event& /*each*/, auto& /*context*/) { throw std::out_of_range("no such price"); })
      .name("pricing")
      .write(discard());
  CHECK_THROWS_WITH(job.run(),
                    ContainsSubstring("operator 'pricing' failed at key 7, timestamp 1970-01-01") &&
                        ContainsSubstring(": no such price"));
}

TEST_CASE("a step that runs inside its source is still named in an error") {
  weir::job job;
  job.read(numbers(5))
      .map([](int n) -> event { throw n; })
      .name("parse")
      .event_time(&event::time, weir::ascending())
      .write(weir::callback([](const event& /*each*/) {}));
  CHECK_THROWS_WITH(job.run(), ContainsSubstring("operator 'parse' failed"));
}

TEST_CASE("bad arguments are refused with the operator's name before any input is read") {
  weir::job job;
  bool read = false;
  const auto keyed = job.read(weir::generate(1, [&](std::uint64_t) { return event{read = true, 0, {}}; }))
                         .event_time(&event::time, weir::ascending())
                         .key_by(&event::key);
  const auto refused = [&](const auto& stream, const std::string& why) {
    stream.name("totals").write(weir::callback([](const auto& /*each*/) {}));
    CHECK_THROWS_AS(job.run(), weir::pipeline_error);
    CHECK_THROWS_WITH(job.run(), ContainsSubstring("operator 'totals': ") && ContainsSubstring(why));
    CHECK_FALSE(read);
  };
  SECTION("size") {
    refused(keyed.window(weir::tumbling(0s)).aggregate(weir::count()), "size must be above zero");
  }
  SECTION("zone") {
    refused(keyed.window(weir::calendar_days("Mars/Olympus")).aggregate(weir::count()), "not a time zone");
  }
  SECTION("gap") {
    refused(keyed.window(weir::session(0s)).aggregate(weir::count()), "gap must be above zero");
  }
  SECTION("trigger") {
    refused(keyed.window(weir::session(1s)).trigger(weir::never_trigger{}).aggregate(weir::count()),
            "on_merge");
  }
  SECTION("bounds") {
    refused(keyed.interval_join(keyed).between(2s, 1s).process([](const event&, const event&) { return 0; }),
            "lower bound");
  }
}

TEST_CASE("a full push handle refuses or waits, and a closed one refuses") {
  const weir::push_handle<int> input(2);
  CHECK(input.try_push(1));
  CHECK(input.try_push_for(2, 1ms));
  CHECK_FALSE(input.try_push(0));
  CHECK_FALSE(input.try_push_for(0, 1ms));
  weir::job job;
  std::vector<int> received;
  job.read(input).write(weir::to_vector(received));
  const weir::job_handle running = job.start();
  for (int n = 3; n <= 500; ++n) input.push(n);
  CHECK(running.drain().status == weir::job_status::drained);
  CHECK(received.size() == 500);
  CHECK(std::is_sorted(received.begin(), received.end()));
  CHECK_FALSE(input.push(0));
}

TEST_CASE("one thread can feed both sides of a join, however lopsided, beside a silent broadcast") {
  struct with_rules {
    using output = event;
    using broadcast_state = int;
    static void on_record(const event& each, const int& /*rules*/, weir::process_context<event>& context) {
      context.emit(each);
    }
    static void on_broadcast(int rule, int& rules, weir::process_context<event>& /*context*/) {
      rules = rule;
    }
  };
  weir::job job({.threads = GENERATE(1U, 3U)});
  const weir::push_handle<event> lefts(16);
  const weir::push_handle<event> rights(16);
  const auto keyed = [&](const auto& input) {
    return job.read(input).event_time(&event::time, weir::ascending());
  };
  std::size_t pairs = 0;
  keyed(lefts)
      .connect(job.read(weir::push_handle<int>()).broadcast())
      .process(with_rules{})
      .key_by(&event::key)
      .interval_join(keyed(rights).key_by(&event::key))
      .between(0s, 0s)
      .process([](const event& /*left*/, const event& /*right*/) { return 1; })
      .write(weir::callback([&](int one) { pairs += one; }));
  const weir::job_handle running = job.start();
  for (const auto& side : {lefts, rights}) {
    for (int i = 0; i < 20'000; ++i) side.push({i % 7, 0, at(i)});
  }
  running.drain();
  CHECK(pairs == 20'000);
}

TEST_CASE("a stuck sink holds back an operator with endless output, and cancel still returns") {
  weir::job job({.threads = 2});
  std::atomic<std::int64_t> emitted = 0;
  std::atomic<std::int64_t> delivered = 0;
  job.read(weir::from<event>({{}}))
      .event_time(&event::time, weir::ascending())
      .key_by(&event::key)
      .process<int>([](const event& /*each*/, auto& context) { context.set_timer(at(1)); },
                    [&](weir::timestamp time, auto& context) {
                      context.emit(static_cast<int>(++emitted));
                      context.set_timer(time + 1ns);
                    })
      .write(weir::callback([&](int /*number*/) {
        ++delivered;
        std::this_thread::sleep_for(1ms);
      }));
  const weir::job_handle running = job.start();
  while (delivered < 200) std::this_thread::sleep_for(1ms);
  CHECK(running.cancel().status == weir::job_status::cancelled);
  CHECK(emitted < 50'000);
}

TEST_CASE("dropping the handle ends its job and no other") {
  weir::job endless;
  endless.read(numbers(~0ULL)).write(discard());
  weir::job bystander;
  const weir::push_handle<int> input;
  bystander.read(input).write(discard());
  const weir::job_handle running = bystander.start();
  CHECK_FALSE(endless.start().wait_for(5ms));
  CHECK(input.push(1));
  CHECK(running.drain().records_out == 1);
}

}  // namespace test
