#include <map>
#include <numeric>
#include <random>
#include <set>

#include <weir/testing.hpp>

#include "support/catch.hpp"
#include "weir/runtime/async/async_operator.hpp"

using namespace std::chrono_literals;
using namespace weir;

namespace {

struct open_attempt {
  int request;
  reply<int> answer;
};

/// Leaves the answering to the test. A failed request comes out negated.
class manual_calls final : public runtime::async_operator<int, int> {
 public:
  manual_calls(runtime::operator_context& context, const async_options& options,
               std::vector<open_attempt>* started)
      : async_operator(context, options, duration(1)), started_(started) {}

 private:
  int request_for(runtime::input& in, std::size_t row) override {
    return runtime::as_records<int>(*in.rows).records[row];
  }
  void start(std::vector<attempt> attempts) override {
    for (attempt& each : attempts) started_->push_back({each.request, each.answer});
  }
  void emit(int& /*request*/, int& result, runtime::ticks time) override {
    runtime::as_records<int>(out().main()).push(result, time);
  }
  void emit_failure(int& request, const std::exception_ptr& /*failure*/, runtime::ticks time) override {
    runtime::as_records<int>(out().main()).push(-request, time);
  }

  std::vector<open_attempt>* started_;
};

timestamp at(int ticks) { return timestamp(duration(ticks)); }

/// Requests are their own timestamps. `seen` pairs each result with the watermark before it.
struct manual_job {
  explicit manual_job(const async_options& options, std::size_t batch_size = 4096, bool sharded = false) {
    pipeline.options.supervise = true;
    pipeline.options.batch_size = batch_size;
    auto requests = pipeline.read(input).event_time(at, explicit_watermarks());
    if (sharded) {
      requests = requests.key_by(std::identity()).process<int>([](int n, auto& context) { context.emit(n); });
    }
    runtime::node calls = detail::node_for<int>("async");
    calls.make = detail::operator_factory<manual_calls>(options, &started);
    calls.state = {"", &manual_calls::describe};
    calls.replayable = false;
    timed_stream<int>(requests.handle().then(std::move(calls)))
        // Only a keyed operator keeps its watermark through a restore.
        .key_by([](int /*result*/) { return 0; })
        .process<std::pair<int, timestamp>>(
            [](int n, auto& context) { context.emit({n, context.watermark()}); })
        .write(callback([this](const std::pair<int, timestamp>& each) { seen.push_back(each); }).immediate());
    test.emplace(pipeline);
  }

  void push(std::initializer_list<int> requests) {
    for (const int each : requests) test->push(input, each);
  }
  void answer(std::size_t index) {
    started.at(index).answer(started.at(index).request);
    test->settle();
  }
  void refuse(std::size_t index) {
    started.at(index).answer.fail("refused");
    test->settle();
  }
  std::vector<int> results() const {
    std::vector<int> all;
    for (const auto& each : seen) all.push_back(each.first);
    return all;
  }

  push_handle<int> input;
  std::vector<open_attempt> started;
  std::vector<std::pair<int, timestamp>> seen;
  job pipeline;
  std::optional<test_harness> test;
};

}  // namespace

TEST_CASE("ordered results wait for those before them") {
  manual_job calls({});
  calls.push({1, 2, 3});
  calls.answer(2);
  calls.answer(1);
  CHECK(calls.results().empty());
  calls.answer(0);
  CHECK(calls.results() == std::vector{1, 2, 3});
}

TEST_CASE("unordered results overtake each other but no watermark") {
  manual_job calls({.ordered = false});
  calls.push({1, 2});
  calls.test->watermark(calls.input, at(2));
  calls.push({3});
  calls.answer(2);
  calls.answer(1);
  CHECK(calls.results() == std::vector{2});
  calls.answer(0);
  CHECK(calls.seen == decltype(calls.seen){{2, timestamp::min()}, {1, timestamp::min()}, {3, at(2)}});
}

TEST_CASE("a full operator starts no call, and still times calls out") {
  manual_job calls({.capacity = 2, .timeout = 1s});
  calls.push({1, 2, 3});
  calls.test->advance_clock(999ms);
  CHECK(calls.started.size() == 2);
  calls.test->advance_clock(1ms);
  CHECK(calls.results() == std::vector{-1, -2});

  // The third call has a timeout of its own, and late answers change nothing.
  calls.test->advance_clock(999ms);
  calls.answer(0);
  calls.answer(1);
  calls.answer(2);
  CHECK(calls.results() == std::vector{-1, -2, 3});
}

TEST_CASE("retries back off up to the longest delay, and end with the last attempt") {
  manual_job calls({.retry = {.attempts = 4, .delay = 100ms, .backoff = 2, .longest_delay = 300ms}});
  calls.push({7});
  for (const auto pause : {100ms, 200ms, 300ms}) {
    const std::size_t attempts = calls.started.size();
    calls.refuse(attempts - 1);
    calls.test->advance_clock(pause - 1ns);
    CHECK(calls.started.size() == attempts);
    calls.test->advance_clock(1ns);
    CHECK(calls.started.size() == attempts + 1);
  }
  calls.answer(0);
  CHECK(calls.results().empty());
  calls.refuse(3);
  CHECK(calls.results() == std::vector{-7});
}

TEST_CASE("the timeout covers all attempts") {
  manual_job calls({.timeout = 1s, .retry = {.attempts = 9, .delay = 2s}});
  calls.push({7});
  calls.refuse(0);
  calls.test->advance_clock(1s);
  CHECK(calls.results() == std::vector{-7});
  calls.test->advance_clock(1h);
  CHECK(calls.started.size() == 1);
}

TEST_CASE("a failure that the policy rejects is not retried") {
  manual_job calls({.retry = {.attempts = 9, .only_if = [](const std::exception& why) {
                                return why.what() != std::string("refused");
                              }}});
  calls.push({7});
  calls.refuse(0);
  CHECK(calls.results() == std::vector{-7});
}

TEST_CASE("calls in flight are made again after a restore, at any instance count") {
  const auto before = GENERATE(1U, 3U);
  const auto after = GENERATE(1U, 2U, 3U, 5U);
  manual_job calls({.capacity = 8}, 4096, true);
  calls.test->restore(before);
  calls.push({1, 2, 3, 4});
  calls.test->watermark(calls.input, at(4));
  calls.push({5, 6, 7, 8});
  calls.test->restore(after);
  REQUIRE(calls.started.size() == 16);
  for (std::size_t i = 0; i < 16; ++i) calls.answer(i);
  calls.test->finish();

  std::vector<int> results = calls.results();
  std::ranges::sort(results);
  CHECK(results == std::vector{1, 2, 3, 4, 5, 6, 7, 8});
  for (const auto& each : calls.seen) CHECK(each.second < at(each.first));
}

TEST_CASE("restored calls keep to the capacity") {
  manual_job calls({.capacity = 4}, 4096, true);
  calls.test->restore(64);
  calls.push({1, 2, 3, 4, 5, 6});
  calls.test->restore(1);
  calls.test->restore(1);
  REQUIRE(calls.started.size() == 6 + 4 + 4);
  for (std::size_t i = 10; i < calls.started.size(); ++i) calls.answer(i);
  CHECK(calls.results().size() == 6);
}

TEST_CASE("each input has one outcome, however answers, retries, timeouts and restores race") {
  const auto seed = GENERATE(range(0U, 60U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  const bool ordered = seed % 2 == 0;
  const std::size_t capacity = 1 + random() % 6;
  manual_job calls({capacity, 50ms, ordered, {.attempts = 3, .delay = 10ms}}, 1 + random() % 4);

  std::map<int, timestamp> watermark_before;
  timestamp watermark = timestamp::min();
  int pushed = 0;
  for (int step = 0; step < 150; ++step) {
    const auto choice = random() % 10;
    const std::size_t recent = calls.started.size() - 1 - random() % 4;
    if (choice < 3) {
      watermark_before[++pushed] = watermark;
      calls.input.push(pushed);
    } else if (choice == 3) {
      calls.input.watermark(watermark = at(pushed));
    } else if (choice == 4) {
      calls.test->advance_clock(1ms * (random() % 30));
    } else if (choice == 5 && pushed - calls.seen.size() <= capacity) {
      calls.test->settle();
      calls.test->restore();
    } else if (recent < calls.started.size()) {
      choice < 8 ? calls.answer(recent) : calls.refuse(recent);
    }
    if (!calls.started.empty())
      REQUIRE(calls.started.back().request <= std::ssize(calls.seen) + static_cast<long>(capacity));
  }
  calls.test->advance_clock(1min);
  calls.test->finish();

  std::vector<int> outcomes;
  for (const auto& [result, seen_watermark] : calls.seen) {
    outcomes.push_back(std::abs(result));
    REQUIRE(seen_watermark == watermark_before[outcomes.back()]);
  }
  if (!ordered) std::ranges::sort(outcomes);
  std::vector<int> expected(pushed);
  std::iota(expected.begin(), expected.end(), 1);
  CHECK(outcomes == expected);
}
