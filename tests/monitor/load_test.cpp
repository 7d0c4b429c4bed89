#include <weir/api/monitor/diagnostician.hpp>

#include "watched.hpp"

namespace monitor_test {

/// A state that takes a long time to save.
struct sluggish {
  std::int64_t records = 0;
  bool operator==(const sluggish&) const = default;
};

}  // namespace monitor_test

template <>
struct weir::codec<monitor_test::sluggish> {
  static runtime::schema describe() { return {"sluggish"}; }
  static void write(byte_writer& out, const monitor_test::sluggish& state) {
    std::this_thread::sleep_for(std::chrono::milliseconds(400));
    out.write(state.records);
  }
  static void read(byte_reader& in, monitor_test::sluggish& state) { in.read(state.records); }
};

namespace monitor_test {
namespace {

using weir::ailment;
using hook = std::function<void(std::int64_t)>;

void do_nothing(std::int64_t /*value*/) {}
void dawdle(std::int64_t /*value*/) { std::this_thread::sleep_for(200us); }

/// An endless job of "numbers", "parse", a keyed "tally" and "store", with a hook in each.
struct tally_job {
  std::function<std::int64_t(std::uint64_t)> key_at = [](std::uint64_t i) { return i % 100; };
  hook in_parse = do_nothing;
  hook in_tally = do_nothing;
  hook in_store = do_nothing;
  std::optional<weir::duration> time_to_live{};
  weir::options options = impatient();

  weir::job_handle start() const {
    weir::job job(options);
    auto keyed = job.read(weir::generate(std::uint64_t{1} << 60U, key_at))
                     .name("numbers")
                     .map([call = in_parse](std::int64_t key) { return call(key), key; })
                     .name("parse")
                     .key_by(std::identity());
    if (time_to_live) keyed = keyed.time_to_live(*time_to_live);
    keyed
        .process<std::int64_t, std::int64_t>(
            [call = in_tally](std::int64_t key, std::int64_t& seen, auto& context) {
              call(key);
              context.emit(++seen);
            })
        .name("tally")
        .write(weir::callback(in_store))
        .name("store");
    return job.start();
  }
};

bool has(const weir::job_metrics& now, ailment kind) {
  return std::ranges::count(now.diagnoses, kind, &weir::diagnosis::kind) > 0;
}

TEST_CASE("the bottleneck is named, and not those that wait for it") {
  const auto [slow, name] =
      GENERATE(std::pair(&tally_job::in_parse, "parse"), std::pair(&tally_job::in_tally, "tally"),
               std::pair(&tally_job::in_store, "store"));
  tally_job job;
  job.options.threads = 4;
  job.*slow = dawdle;
  const weir::job_handle running = job.start();
  CHECK(await(running, ailment::bottleneck, "waits for it").culprit == name);
  CHECK_FALSE(has(running.metrics(), ailment::hot_key));
}

TEST_CASE("a function that does not return is named, though it holds the only thread") {
  std::atomic<bool> released = false;
  tally_job job{.in_tally = [&](std::int64_t /*key*/) {
    for (int naps = 0; !released && naps < 60'000; ++naps) std::this_thread::sleep_for(1ms);
  }};
  job.options.threads = 1;
  const weir::job_handle running = job.start();
  CHECK(await(running, ailment::bottleneck, "has not finished a batch").culprit == "tally");
  released = true;
}

TEST_CASE("a hot key is named with its shard") {
  const weir::job_handle running =
      tally_job{.key_at = [](std::uint64_t i) { return i % 8 == 0 ? i % 1000 : 4711; }, .in_tally = dawdle}
          .start();
  const weir::diagnosis found = await(running, ailment::hot_key);
  CHECK(found.culprit == "tally");
  CHECK(found.part == "4711");
  const weir::operator_metrics tally = running.metrics().of("tally");
  CHECK(tally.shards[tally.top_key->shard].records_in > tally.total.records_in / 2);
}

TEST_CASE("state that keeps growing is named, unless it has a time to live") {
  tally_job job{.key_at = [](std::uint64_t i) {
    if (i % 64 == 0) std::this_thread::sleep_for(1ms);
    return i;
  }};
  job.options.batch_size = 256;
  tally_job bounded = job;
  bounded.time_to_live = 1h;
  const weir::job_handle control = bounded.start();
  const weir::job_handle running = job.start();
  CHECK(await(running, ailment::growing_state).culprit == "tally");
  const auto has_grown = [](const auto& now) { return now.of("tally").total.state_entries > 20'000; };
  CHECK_FALSE(has(await(control, has_grown), ailment::growing_state));
}

TEST_CASE("a slow checkpoint is put down to its cause") {
  tally_job job;
  job.options.supervise = true;
  job.options.checkpoint_interval = 50ms;
  const auto nap = [](std::int64_t /*value*/) { std::this_thread::sleep_for(10ms); };

  SECTION("records before the barrier") {
    job.in_parse = nap;
    CHECK(await(job.start(), ailment::slow_checkpoint, "barriers wait").culprit == "parse");
  }
  SECTION("a commit") {
    job.in_store = nap;
    CHECK(await(job.start(), ailment::slow_checkpoint, "on its commit").culprit == "store");
  }
  SECTION("a snapshot") {
    weir::job saving(job.options);
    const weir::push_handle<std::int64_t> input;
    saving.read(input)
        .key_by(std::identity())
        .process<std::int64_t, sluggish>(
            [](std::int64_t /*key*/, sluggish& state, auto& /*context*/) { ++state.records; })
        .name("hoard")
        .write(weir::callback(hook(do_nothing)));
    input.push(1);
    CHECK(await(saving.start(), ailment::slow_checkpoint, "to write its state").culprit == "hoard");
  }
  SECTION("the disk") {
    const weir::job_metrics saving{
        .recent_checkpoints = {
            {.id = 3, .phase = weir::checkpoint_phase::saving, .bytes = 80'000'000, .saving = 12s}}};
    CHECK_THAT(weir::monitor::diagnostician(10s).examine(saving).at(0).details,
               ContainsSubstring("80 MB to the checkpoint directory has taken 12 s"));
  }
}

TEST_CASE("each restart is listed with its cause") {
  std::atomic<int> failures = 0;
  tally_job job{.in_parse = dawdle, .in_tally = [&](std::int64_t key) {
                  if (key == 7 && failures < 2)
                    throw std::runtime_error("jam\n" + std::to_string(++failures));
                }};
  job.options.supervise = true;
  const weir::job_handle running = job.start();
  const weir::diagnosis found = await(running, ailment::restart, "2 restarts");
  CHECK(found.culprit == "tally");
  CHECK_THAT(found.details, ContainsSubstring("at key 7: jam\\n2"));
  const auto restarts = running.metrics().recent_restarts;
  REQUIRE(restarts.size() == 2);
  CHECK_THAT(restarts.front().cause, ContainsSubstring("jam\\n1"));
}

TEST_CASE("a healthy job raises nothing") {
  weir::job job({.threads = 2, .checkpoint_interval = 50ms, .supervise = true, .diagnose_after = 500ms});
  std::vector<std::string> log;
  job.options.on_notice = [&](const std::string& line) { log.push_back(line); };
  // One key has most of the records, which does no harm at this rate.
  const auto next = [start = std::chrono::steady_clock::now()](const std::string& /*split*/,
                                                               std::int64_t serial) {
    return reading{serial % 10 == 0 ? serial : 1,
                   weir::timestamp((std::chrono::steady_clock::now() - start) * 100)};
  };
  count_in_windows(job.read(weir::resumable(sensors{next})).event_time(&reading::at, weir::disorder(1s)));
  const weir::job_handle running = job.start();
  const weir::job_metrics last = await(running, [&](const auto& now) {
    return !now.diagnoses.empty() || (now.elapsed > 8 * job.options.diagnose_after && now.records_out > 0);
  });
  INFO(running.current().text());
  CHECK(last.diagnoses.empty());
  CHECK(last.checkpoints > 0);
  CHECK(running.drain().diagnoses.empty());
  CHECK(log.empty());
}

}  // namespace
}  // namespace monitor_test
