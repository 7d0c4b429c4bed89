#include <thread>

#include "events.hpp"

namespace test {
namespace {

/// Counts per tumbling window, as (end, count), over some push handles.
struct counting {
  explicit counting(const weir::watermarks<>& strategy, int inputs = 1, weir::duration size = 10s)
      : handles(inputs) {
    auto all = job.read(handles[0]).event_time(&event::time, strategy);
    for (int i = 1; i < inputs; ++i)
      all = all.union_with(job.read(handles[i]).event_time(&event::time, strategy));
    all.key_by(&event::key)
        .window(weir::tumbling(size))
        .aggregate(weir::count(),
                   [](int /*key*/, weir::time_window window, std::int64_t count) {
                     return result{window.end.time_since_epoch() / 1s, count};
                   })
        .write(weir::to_vector(fired));
    harness.emplace(job);
  }

  void push(int input, weir::duration time) { harness->push(handles[input], {1, 0, weir::timestamp(time)}); }

  weir::job job;
  std::vector<weir::push_handle<event>> handles;
  results fired;
  std::optional<weir::test_harness> harness;
};

}  // namespace

TEST_CASE("a record exactly at the disorder bound is on time, and one beyond it is counted") {
  counting test(weir::disorder(2s));
  test.push(0, 12s - 1ns);
  test.push(0, 10s - 1ns);
  CHECK(test.fired.empty());
  test.push(0, 12s);
  test.push(0, 7s);
  CHECK(test.fired == results{{10, 1}});
  const weir::summary summary = test.harness->finish();
  CHECK(summary.left_out(weir::left_out::late) == 1);
  CHECK(summary.largest_lateness == 3s - 1ns);
  CHECK(summary.records_in == 4);
  CHECK(summary.records_out == 2);
}

TEST_CASE("an input that has not spoken holds the watermark until it is idle") {
  counting test(weir::ascending().idle_after(5s), 2);
  test.push(0, 1s);
  test.harness->advance_clock(4s);
  test.push(0, 11s);
  CHECK(test.fired.empty());
  test.harness->advance_clock(1s);
  CHECK(test.fired == results{{10, 1}});

  SECTION("and holds it again once it speaks") {
    test.push(1, 12s);
    test.push(0, 25s);
    CHECK(test.fired.size() == 1);
    test.push(1, 21s);
    CHECK(test.fired == results{{10, 1}, {20, 2}});
  }
  SECTION("a finished input beside an idle one does not end time") {
    test.harness->close(test.handles[0]);
    test.harness->advance_clock(1min);
    test.push(1, 13s);
    CHECK(test.harness->finish().left_out(weir::left_out::late) == 0);
    CHECK(test.fired == results{{10, 1}, {20, 2}});
  }
}

TEST_CASE("a quiet source's watermark can follow the wall clock") {
  counting test(weir::disorder(1s).advance_when_quiet(2s));
  test.push(0, 6s);
  test.harness->advance_clock(4900ms);
  CHECK(test.fired.empty());
  test.harness->advance_clock(200ms);
  CHECK(test.fired == results{{10, 1}});
}

TEST_CASE("a stray timestamp moves time only once three more records confirm it") {
  constexpr auto far = 24h * 365;
  counting test(weir::ascending());
  test.push(0, 1s);
  for (int i = 0; i < 3; ++i) test.push(0, far);
  test.push(0, 2s);
  CHECK(test.fired.empty());
  test.push(0, 30 * far);
  for (int i = 0; i < 2; ++i) test.push(0, far);
  CHECK(test.fired.empty());
  test.push(0, far);
  CHECK(test.fired == results{{10, 2}});
  test.push(0, far + 1s);
  CHECK(test.harness->finish().left_out(weir::left_out::late) == 0);
  CHECK(test.fired == results{{10, 2}, {far / 1s + 10, 7}, {30 * far / 1s + 10, 1}});
}

TEST_CASE("watermarks can come from the records") {
  weir::job job;
  results seen;
  job.read(weir::from<event>({{1, 0, at(5)}, {1, 1, at(9)}, {1, 0, at(20)}}))
      .event_time(&event::time, weir::explicit_watermarks([](const event& each) {
        return each.value == 1 ? std::optional(each.time) : std::nullopt;
      }))
      .process<result>([](const event& /*each*/, auto& context) {
        context.emit({std::max<std::int64_t>(ticks(context.watermark()), 0)});
      })
      .write(weir::to_vector(seen));
  job.run();
  CHECK(seen == results{{0}, {0}, {9}});
}

TEST_CASE("each split has its own watermark, however few the threads") {
  const bool branches = GENERATE(false, true);
  weir::job job({.threads = 1});
  // The second split lies wholly before the first.
  const auto source = job.read(weir::generate(8192, [](std::uint64_t i) {
                                 return event{1, 0, at(i < 4096 ? 100000 + i : i)};
                               }).splits(2));
  if (branches) source.write(weir::callback([](const event& /*each*/) {}));
  source.filter([](const event& each) { return each.key == 1; })
      .event_time(&event::time, weir::ascending())
      .window_all(weir::tumbling(10ns))
      .aggregate(weir::count())
      .write(weir::callback([](const auto& /*counted*/) {}));
  CHECK(job.run().left_out(weir::left_out::late) == 0);
}

TEST_CASE("a source that runs ahead waits for the one it meets") {
  weir::job job;
  std::int64_t dense_reached = 0;
  std::int64_t largest_lead = 0;
  const auto dense = job.read(
      weir::generate(1'000'000, [&](std::uint64_t i) { return event{1, 0, at(dense_reached = i / 100)}; }));
  const auto sparse = job.read(weir::generate(1'000'000, [&](std::uint64_t i) {
    if (dense_reached < 9999) largest_lead = std::max<std::int64_t>(largest_lead, i - dense_reached);
    return event{1, 0, at(i)};
  }));
  dense.event_time(&event::time, weir::ascending())
      .union_with(sparse.event_time(&event::time, weir::ascending()))
      .window_all(weir::tumbling(1us))
      .aggregate(weir::count())
      .write(weir::callback([](const auto& /*counted*/) {}));
  CHECK(weir::test_harness(job).finish().records_in == 2'000'000);
  CHECK(largest_lead < 80'000);
}

TEST_CASE("the idle clock stops while a source is held back") {
  weir::job job({.threads = 2, .batch_size = 1});
  const weir::push_handle<event> busy;
  const weir::push_handle<event> other;
  std::atomic<bool> open = false;
  const auto first = job.read(busy).event_time(&event::time, weir::ascending().idle_after(300ms));
  first.write(weir::callback([&](const event& /*each*/) { open.wait(false); }));
  first.union_with(job.read(other).event_time(&event::time, weir::ascending()))
      .window_all(weir::tumbling(10ns))
      .aggregate(weir::count())
      .write(weir::callback([](const auto& /*counted*/) {}));
  other.push({1, 0, at(1000)});
  busy.push({1, 0, at(0)});
  const weir::job_handle running = job.start();
  for (int i = 1; i < 20; ++i) {
    busy.push({1, 0, at(i)});
    std::this_thread::sleep_for(25ms);
  }
  open = true;
  open.notify_all();
  CHECK(running.drain().left_out(weir::left_out::late) == 0);
}

TEST_CASE("calendar days are 23 and 25 hours long when the clocks change") {
  using namespace std::chrono;
  weir::job job;
  results lengths;
  job.read(weir::from<event>({{1, 0, sys_days(2026y / March / 8) + 12h},
                              {1, 0, sys_days(2026y / March / 9) + 4h},
                              {1, 0, sys_days(2026y / November / 2) + 4h}}))
      .event_time(&event::time, weir::ascending())
      .window_all(weir::calendar_days("America/New_York"))
      .aggregate(weir::count(),
                 [](weir::time_window day, std::int64_t count) {
                   return result{(day.start - floor<days>(day.start)) / 1h, (day.end - day.start) / 1h,
                                 count};
                 })
      .write(weir::to_vector(lengths));
  job.run();
  CHECK(lengths == results{{5, 23, 1}, {4, 24, 1}, {4, 25, 1}});
}

TEST_CASE("processing-time windows follow the clock, and fire at the end of the input") {
  const bool sessions = GENERATE(false, true);
  weir::job job;
  const weir::push_handle<event> input;
  results fired;
  const auto keyed = job.read(input).key_by(&event::key);
  (sessions ? keyed.window(weir::processing_time(weir::session(3s)))
            : keyed.window(weir::processing_time(weir::tumbling(5s))))
      .aggregate(weir::count(),
                 [](int /*key*/, weir::time_window window, std::int64_t count) {
                   return result{window.end.time_since_epoch() / 1s, count};
                 })
      .write(weir::to_vector(fired));
  weir::test_harness harness(job);
  harness.push(input, {});
  harness.advance_clock(2s);
  harness.push(input, {});
  harness.advance_clock(2s);
  CHECK(fired.empty());
  harness.advance_clock(2s);
  CHECK(fired == results{{5, 2}});
  harness.push(input, {});
  harness.finish();
  CHECK(fired == results{{5, 2}, {sessions ? 9 : 10, 1}});
}

TEST_CASE("a key's state goes when its time to live is over") {
  const weir::time_domain domain = GENERATE(weir::time_domain::event, weir::time_domain::processing);
  weir::job job({.supervise = true});
  const weir::push_handle<event> input;
  std::vector<int> counts;
  job.read(input)
      .event_time(&event::time, weir::explicit_watermarks())
      .key_by(&event::key)
      .time_to_live(10s, domain)
      .process<int, int>([](const event& /*each*/, int& count, auto& context) { context.emit(++count); })
      .write(weir::to_vector(counts));
  weir::test_harness harness(job);
  for (const auto pause : {0s, 9s, 9s, 10s, 1s}) {
    harness.advance_clock(pause);
    harness.watermark(input, harness.now());
    harness.push(input, {1, 0, harness.now()});
    harness.restore();
  }
  CHECK(counts == std::vector{1, 2, 3, 1, 2});
}

TEST_CASE("processing-time timers fire once each, in order, unless cancelled") {
  weir::job job;
  const weir::push_handle<event> input;
  std::vector<int> fired;
  job.read(input)
      .key_by(&event::key)
      .process<int>(
          [](const event& each, auto& context) {
            each.value < 0 ? context.cancel_processing_timer(each.time)
                           : context.set_processing_timer(each.time);
          },
          [](weir::timestamp time, auto& context) {
            context.emit(context.processing_time() == time ? static_cast<int>(ticks(time)) : -1);
          })
      .write(weir::to_vector(fired));
  weir::test_harness harness(job);
  for (const event& each :
       {event{1, 1, at(30)}, {1, 1, at(10)}, {1, 1, at(10)}, {1, 1, at(20)}, {1, -1, at(20)}})
    harness.push(input, each);
  harness.advance_clock(1us);
  CHECK(fired == std::vector{10, 30});
}

}  // namespace test
