#include "watched.hpp"

namespace monitor_test {
namespace {

TEST_CASE("each operator and shard has its records, state, timers, watermark and counters") {
  weir::job job(impatient());
  const weir::push_handle<reading> input;
  job.read(input)
      .name("feed")
      .event_time(&reading::at, weir::explicit_watermarks())
      .key_by(&reading::sensor)
      .process<reading, int>(
          [](const reading& each, int& seen, auto& context) {
            if (++seen == 1) context.set_timer(at_second(100 + each.sensor));
            if (each.sensor % 5 == 0) return context.count("skipped", 3);
            context.emit(each);
          },
          [](weir::timestamp /*due*/, int& /*seen*/, auto& /*context*/) {})
      .name("alarms")
      .write(weir::callback([](const reading& /*each*/) {}))
      .name("out");
  const weir::job_handle running = job.start();
  for (std::int64_t i = 0; i < 1000; ++i) input.push({i % 50, at_second(60)});
  input.watermark(at_second(109));

  const weir::job_metrics now = await(running, [](const weir::job_metrics& seen) {
    return std::ranges::all_of(seen.operators,
                               [](const auto& each) { return each.total.watermark == at_second(109); });
  });
  const weir::operator_metrics& alarms = now.of("alarms");
  CHECK(alarms.total.records_in == 1000);
  CHECK(alarms.total.records_out == 800);
  CHECK(alarms.total.counters.at("skipped") == 600);
  CHECK(alarms.total.state_entries == 50);
  CHECK(alarms.total.timers == 40);
  CHECK(alarms.next_due == at_second(110));
  CHECK(alarms.total.lag == now.at - at_second(109));
  CHECK(alarms.total.busy > 0ns);
  REQUIRE(alarms.shards.size() == 2);
  CHECK(alarms.shards[0].records_in > 0);
  CHECK(alarms.shards[1].records_in == 1000 - alarms.shards[0].records_in);
  CHECK(now.operators[alarms.inputs.at(0).from].name == "feed");
  CHECK(now.of("feed").splits.at(0).records == 1000);
  CHECK_THROWS_WITH(now.of("alarm"), ContainsSubstring("no operator 'alarm'"));

  input.close();
  running.wait();
  const weir::job_metrics last = running.metrics();
  CHECK(last.of("alarms").total.finished);
  CHECK(last.of("alarms").total.timers == 0);
  CHECK(last.of("out").total.records_in == 800);
}

TEST_CASE("counters that are named after the data end the job") {
  weir::job job;
  job.read(weir::generate(1000, [](std::uint64_t i) { return reading{static_cast<std::int64_t>(i), {}}; }))
      .process<reading>(
          [](const reading& each, auto& context) { context.count(std::to_string(each.sensor)); })
      .write(weir::callback([](const reading& /*each*/) {}));
  CHECK_THROWS_WITH(job.run(), ContainsSubstring("more than 100 counters"));
}

TEST_CASE("a plan prints as text and as Graphviz") {
  weir::job job(impatient());
  count_in_windows(
      job.read(weir::push_handle<reading>()).name("a \"b\"\\\n").event_time(&reading::at, weir::ascending()));
  CHECK_THAT(job.plan(), ContainsSubstring("a \"b\"\\\\n: push, 1 split, 1 instance, then event_time\n") &&
                             ContainsSubstring("2 shards\n  from a \"b\"\\\\n, combined by key\n") &&
                             ContainsSubstring("callback: 1 instance\n  from counts\n"));
  CHECK_THAT(job.plan(weir::plan_format::graphviz),
             ContainsSubstring(R"(n0 [label="a \"b\"\\\\n\npush\n)") &&
                 ContainsSubstring(R"(n0 -> n1 [label="combined by key"];)"));
}

}  // namespace
}  // namespace monitor_test
