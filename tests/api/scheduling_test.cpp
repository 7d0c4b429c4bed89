#include <future>
#include <numeric>

#include "events.hpp"

namespace test {
namespace {

weir::timed_stream<std::int64_t> counts_in_windows(const weir::timed_stream<event>& input) {
  return input.key_by(&event::key)
      .window(weir::tumbling(1000ns))
      .aggregate(weir::count(),
                 [](int /*key*/, weir::time_window /*window*/, std::int64_t count) { return count; });
}

TEST_CASE("many splits and shards, which must wait for each other, lose no record") {
  weir::job job({.threads = GENERATE(3U, 40U)});
  constexpr std::int64_t records = 1'200'000;
  const auto event_at = [](std::uint64_t i) { return event{static_cast<int>(i % 97), 0, at(i)}; };
  std::vector<std::int64_t> counts;
  counts_in_windows(job.read(weir::generate(records, event_at).splits(GENERATE(4U, 100U)))
                        .event_time(&event::time, weir::ascending()))
      .write(weir::to_vector(counts));
  job.run();
  CHECK(counts.size() == records / 1000 * 97);
  CHECK(std::reduce(counts.begin(), counts.end()) == records);
}

TEST_CASE("watermarks that are held back from many shards still arrive when the input falls quiet") {
  weir::job job({.threads = 24});
  const weir::push_handle<event> input;
  constexpr int windows = 200;
  std::promise<void> all_closed;
  counts_in_windows(job.read(input).event_time(&event::time, weir::ascending()))
      .write(weir::callback([&, seen = 0](std::int64_t /*count*/) mutable {
        if (++seen == windows) all_closed.set_value();
      }));
  const weir::job_handle running = job.start();
  for (int i = 0; i <= windows; ++i) {
    input.push({i, 0, at(i * 1000)});
    std::this_thread::sleep_for(20us);
  }
  CHECK(all_closed.get_future().wait_for(60s) == std::future_status::ready);
}

TEST_CASE("a function that holds its thread strands no other actor, though the other thread is never idle") {
  weir::job job({.threads = 2});
  std::promise<void> holding;
  std::promise<void> passed;
  const std::shared_future<void> released = passed.get_future();
  const auto discard = weir::callback([](int /*number*/) {});
  job.read(weir::generate(std::uint64_t{1} << 60U, [](std::uint64_t /*i*/) { return 0; }).splits(2))
      .write(discard);
  job.read(weir::from<int>({1})).write(weir::callback([&](int /*number*/) {
    holding.set_value();
    released.wait_for(60s);
  }));
  // A chain has actors at home on both threads.
  const weir::push_handle<int> input;
  const auto same = [](int number) { return number; };
  job.read(input).map(same).map(same).write(weir::callback([&](int /*number*/) { passed.set_value(); }));
  const weir::job_handle running = job.start();
  holding.get_future().wait();
  input.push(1);
  CHECK(released.wait_for(30s) == std::future_status::ready);
}

}  // namespace
}  // namespace test
