#include <thread>

#include "jobs.hpp"
#include "weir/actors/supervision/restart_budget.hpp"

namespace weir::test {
namespace {

options supervised() {
  return {.threads = 4,
          .batch_size = 16,
          .checkpoint_interval = 1h,
          .supervise = true,
          .restarts = {.backoff = 1ms}};
}

using open_counts = std::array<std::atomic<int>, 4>;

struct watched_sum {
  using output = event;
  using state = std::int64_t;

  open_counts* opened;
  probe look;

  void open(const instance_info& info) const { ++opened->at(info.shard); }
  void on_record(const event& e, state& total, auto& context) const {
    total += e.value;
    look(e);
    context.emit({e.key, e.id, total, e.at});
  }
};

steps watched(open_counts& opened, const probe& look) {
  return [&opened, look](const flow& in) {
    return in.key_by(&event::key).process(watched_sum{&opened, look}).name("totals");
  };
}

TEST_CASE("a failed shard restarts alone, unless it has no log") {
  const bool logs = GENERATE(true, false);
  options chosen = supervised();
  if (!logs) chosen.replay_log_bytes = 0;
  open_counts opened{};
  const pushed_job ran(chosen, watched(opened, failing_at(700)));
  const job_handle running = ran.built.start();
  wait_until([&] { return std::count(opened.begin(), opened.end(), 1) == 4; });
  ran.push(0, 1000);
  ran.input.close();
  const summary result = running.wait();

  CHECK(std::count(opened.begin(), opened.end(), 1) == (logs ? 3 : 0));
  CHECK(std::count(opened.begin(), opened.end(), 2) == (logs ? 1 : 4));
  CHECK(std::pair(result.actor_restarts, result.rollbacks) ==
        std::pair<std::uint64_t, std::uint64_t>(logs, !logs));
  CHECK_THAT(ran.notices, ContainsSubstring("injected"));
  CHECK(sorted(ran.results) == undisturbed(watched(opened, no_probe), 1000));
}

TEST_CASE("a replay that gives other records rolls the job back") {
  std::atomic<std::int64_t> counter = 0;
  const pushed_job ran(supervised(), [&](const flow& in) {
    return with_running_total(in, [&] { return ++counter; }, failing_at(900));
  });
  const summary result = ran.finish_with(0, 1000);
  CHECK(result.rollbacks == 1);
  CHECK(ran.results.size() == 1000);
  CHECK_THAT(ran.notices, ContainsSubstring("its replay gave other output"));
}

TEST_CASE("a job that is run again delivers all its output again, also through an early rollback") {
  job twice(supervised());
  std::vector<int> seen;
  bool fails = false;
  twice.read(from<int>({1, 2, 3})).write(callback([&](int record) {
    if (std::exchange(fails, false)) throw std::runtime_error("injected");
    seen.push_back(record);
  }));
  twice.run();
  fails = true;
  CHECK(twice.run().rollbacks == 1);
  CHECK(seen == std::vector{1, 2, 3, 1, 2, 3});
}

TEST_CASE("a record that always fails ends the job, and is named") {
  options chosen = supervised();
  chosen.restarts.budget = GENERATE(0U, 6U);
  chosen.checkpoint_interval = 1ms;
  open_counts opened{};
  const pushed_job ran(chosen, watched(opened, failing_at(50, 1000)));
  ran.push(0, 100);
  const job_handle running = ran.built.start();
  std::string expected =
      "operator 'totals' failed at key " + std::to_string(event_at(50).key) + ", timestamp ";
  runtime::append_text(expected, event_at(50).at);
  CHECK_THROWS_WITH(running.wait(), expected + ": injected");
  CHECK(running.current().actor_restarts + running.current().rollbacks == chosen.restarts.budget);
  CHECK_FALSE(ran.input.push(event_at(100)));
}

TEST_CASE("the restart budget backs off, and refills only while checkpoints complete") {
  actors::restart_budget budget({.budget = 4, .refill = 1min, .backoff = 10ms, .max_backoff = 30ms});
  const timestamp start;
  for (const duration pause : {0ms, 10ms, 20ms, 30ms}) CHECK(budget.spend(start) == pause);
  CHECK_FALSE(budget.spend(start + 90s));
  budget.note_progress();
  CHECK(budget.spend(start + 90s) == 0ms);
  CHECK_FALSE(budget.spend(start + 90s));
}

TEST_CASE("a dead letter takes the place of all of its call's output, once") {
  const side_output<dead_letter<event>> failed{"failed"};
  std::vector<dead_letter<event>> letters;
  const pushed_job ran(
      supervised(),
      [&](const flow& in) {
        const flow doubled = in.flat_map<event>(
            [](const event& e, collector<event>& out) {
              out.emit(e);
              if (e.id == 5) throw std::runtime_error("no good");
              out.emit(e);
            },
            failed);
        doubled.side(failed).write(to_vector(letters));
        return doubled;
      },
      failing_at(90));
  const summary result = ran.finish_with(0, 100);
  CHECK(result.rollbacks == 1);
  CHECK(result.left_out(left_out::failed) == 1);
  CHECK(ran.results.size() == 198);
  REQUIRE(letters.size() == 1);
  CHECK(std::tie(letters[0].record.id, letters[0].error) == std::tuple(5, "no good"));
}

TEST_CASE("output waits for its checkpoint, unless it is immediate") {
  std::atomic<int> held = 0;
  std::atomic<int> immediate = 0;
  const pushed_job ran(
      supervised(),
      [&](const flow& in) {
        in.write(callback([&](const event& /*e*/) { ++immediate; }).immediate());
        return in;
      },
      [&](const event& /*e*/) { ++held; });
  const job_handle running = ran.built.start();
  ran.push(0, 100);
  wait_until([&] { return running.current().records_out == 200; });
  CHECK(immediate == 100);
  CHECK(held == 0);
  running.drain();
  CHECK(held == 100);
}

TEST_CASE("a full buffer asks for a checkpoint") {
  job ran(supervised());
  ran.options.batch_size = 4096;
  const push_handle<event> input(GENERATE(8U, 1'000'000U));
  events results;
  const flow pushed = with_time(ran.read(input));
  collect(pushed.flat_map<event>([](const event& e, collector<event>& out) {
    for (int i = 0; i < 1000; ++i) out.emit(e);
  }),
          results);
  const job_handle running = ran.start();
  for (std::uint64_t id = 0; id < 110; ++id) REQUIRE(input.try_push_for(event_at(id), 60s));
  wait_until([&] { return running.current().checkpoints > 0; });
  running.drain();
  CHECK(results.size() == 110'000);
}

TEST_CASE("sources pause while a full buffer waits for a checkpoint that cannot begin") {
  job ran(supervised());
  ran.options.threads = 3;
  ran.options.batch_size = 4096;
  std::atomic<bool> is_out = true;
  read_events(ran, 1).write(callback([&](const event& /*e*/) {
    while (is_out) std::this_thread::sleep_for(1ms);
  }));
  read_events(ran, 1'000'000'000'000).write(callback([](const event& /*e*/) {}));
  const job_handle running = ran.start();
  std::uint64_t read = 0;
  wait_until([&] {
    std::this_thread::sleep_for(200ms);
    const std::uint64_t before = std::exchange(read, running.current().records_in);
    return read == before && read > 1;
  });
  is_out = false;
  wait_until([&] { return running.current().records_in > read; });
  CHECK(running.cancel().checkpoints > 0);
}

TEST_CASE("a function can end the sources that feed only it") {
  job ran;
  events first;
  events all;
  collect(read_events(ran, 1'000'000'000'000).process<event>([](const event& e, auto& context) {
    if (e.id < 3) context.emit(e);
    if (e.id == 2) context.end_input();
  }),
          first);
  collect(read_events(ran, 100'000), all);
  CHECK(ran.run().status == job_status::finished);
  CHECK(first.size() == 3);
  CHECK(all.size() == 100'000);
}

TEST_CASE("checkpoints go on under backpressure, and after a source has finished") {
  job ran(supervised());
  ran.options.checkpoint_interval = 1ms;
  const flow both = read_events(ran, 10).union_with(read_events(ran, 1'000'000'000, 7, 10));
  events results;
  collect(mapped(both, [](const event& /*e*/) { std::this_thread::sleep_for(50us); }), results,
          failing_at(300));
  const job_handle running = ran.start();
  wait_until([&] { return running.current().rollbacks == 1 && running.current().checkpoints > 8; });
  const summary result = running.drain();
  CHECK(result.status == job_status::drained);
  events expected;
  for (std::uint64_t id = 0; id < result.records_in; ++id) expected.push_back(event_at(id));
  CHECK(sorted(results) == sorted(expected));
}

TEST_CASE("a mistake that no restart can mend ends the job at once") {
  const pushed_job ran(supervised(), window_sums, [](const event& /*e*/) { throw pipeline_error("wrong"); });
  CHECK_THROWS_AS(ran.finish_with(0, 10), job_error);
  CHECK(ran.notices.empty());
}

}  // namespace
}  // namespace weir::test
