#include <random>

#include "watched.hpp"

namespace monitor_test {
namespace {

using weir::ailment;

void read_sensors(weir::job& job, decltype(sensors::next) next) {
  count_in_windows(job.read(weir::resumable(sensors{std::move(next)}))
                       .name("sensors")
                       .event_time(&reading::at, weir::ascending().unaligned()));
}

TEST_CASE("a silent split is named in the metrics, the log and the summary") {
  weir::job job(impatient());
  // With one thread, the windows wait in the source's combiner rather than in their operator.
  job.options.threads = GENERATE(1, 2);
  const std::string title = "No output from 'counts': split 'roof' of 'sensors' holds the watermark back";
  std::atomic<int> times_logged = 0;
  job.options.on_notice = [&](const std::string& line) { times_logged += line.starts_with(title) ? 1 : 0; };
  read_sensors(job, [](const std::string& split, std::int64_t serial) -> std::optional<reading> {
    if (serial > (split == "roof" ? 13 : 45)) return std::nullopt;
    return reading{serial % 3, at_second(serial)};
  });
  const weir::job_handle running = job.start();

  const weir::diagnosis found = await(running, ailment::stalled_watermark,
                                      "stands at 1970-01-01 00:00:13, while others have reached 00:00:45. 4 "
                                      "windows wait; the next needs 00:00:20.");
  CHECK(found.culprit == "sensors");
  CHECK(found.part == "roof");
  CHECK(found.waiting == "counts");
  CHECK(found.since <= std::chrono::system_clock::now() - job.options.diagnose_after);
  CHECK_THAT(found.remedy, ContainsSubstring("idle_after"));

  await(running, [&](const auto& /*now*/) { return times_logged > 0; });
  CHECK_THAT(running.cancel().text(), ContainsSubstring(title));
  CHECK(times_logged == 1);
}

TEST_CASE("a split that has never spoken is named, until it does") {
  weir::job job(impatient());
  std::atomic<bool> mended = false;
  read_sensors(job, [&](const std::string& split, std::int64_t serial) -> std::optional<reading> {
    if (split == "cellar" && !mended) return std::nullopt;
    return reading{1, at_second(serial)};
  });
  const weir::job_handle running = job.start();
  CHECK(await(running, ailment::stalled_watermark, "no watermark yet").part == "cellar");
  mended = true;
  await(running, [](const auto& now) { return now.diagnoses.empty() && now.records_out > 0; });
}

TEST_CASE("a split whose records do not move time on, or too slowly, is named") {
  const auto [step, words] =
      GENERATE(std::pair(0us, "have not moved time on"), std::pair(1us, "behind the furthest"));
  weir::job job(impatient());
  read_sensors(job, [step = step](const std::string& split, std::int64_t serial) {
    return reading{1, split == "roof" ? at_second(0) + serial * step : at_second(serial)};
  });
  CHECK(await(job.start(), ailment::stalled_watermark, words).part == "roof");
}

TEST_CASE("a job is told that it has no input, and then why its last window stays open") {
  weir::job job(impatient());
  const weir::push_handle<reading> input;
  count_in_windows(job.read(input).name("feed").event_time(&reading::at, weir::ascending()));
  const weir::job_handle running = job.start();
  CHECK(await(running, ailment::no_input).culprit == "feed");

  input.push({1, at_second(4)});
  const weir::diagnosis found = await(running, ailment::stalled_watermark);
  CHECK_THAT(found.title, ContainsSubstring("input 'feed'"));
  CHECK_THAT(found.details, ContainsSubstring("1 window waits; the next needs 00:00:10"));
  CHECK_THAT(found.remedy, ContainsSubstring("advance_when_quiet"));

  input.close();
  CHECK(running.wait().diagnoses.empty());
}

TEST_CASE("a listener can end the job, though it cannot wait for it") {
  weir::job job(impatient());
  std::atomic<const weir::job_handle*> handle = nullptr;
  job.options.on_notice = [&](const std::string& /*notice*/) {
    handle.wait(nullptr);
    handle.load()->cancel();
  };
  count_in_windows(job.read(weir::push_handle<reading>()).event_time(&reading::at, weir::ascending()));
  const weir::job_handle running = job.start();
  handle = &running;
  handle.notify_one();
  CHECK(running.wait().status == weir::job_status::cancelled);
}

TEST_CASE("an inner interval join that has given its pairs is not called stalled") {
  weir::job job(impatient());
  const weir::push_handle<reading> input;
  const auto keyed = job.read(input).event_time(&reading::at, weir::ascending()).key_by(&reading::sensor);
  keyed.interval_join(keyed)
      .between(-1ms, 1ms)
      .process([](const reading& left, const reading& /*right*/) { return left.sensor; })
      .write(weir::callback([](std::int64_t /*sensor*/) {}));
  const weir::job_handle running = job.start();
  input.push({1, at_second(4)});
  const auto later =
      await(running, [](const auto& now) { return now.records_out == 1 && now.elapsed > 800ms; });
  CHECK(later.diagnoses.empty());
}

TEST_CASE("the bounds that are named for late records keep 99% and all of them") {
  std::mt19937_64 random(GENERATE(1, 2, 3));
  std::vector<reading> readings;
  for (std::int64_t i = 0; i < 5000; ++i) {
    const auto delay = std::exponential_distribution(1 / 8000.0)(random);
    readings.push_back({i % 7, at_second(i) - std::llround(delay) * 1ms});
  }
  const auto run_with = [&](weir::duration disorder) {
    weir::job job(impatient());
    count_in_windows(job.read(weir::from(readings)).event_time(&reading::at, weir::disorder(disorder)));
    const weir::job_handle running = job.start();
    const weir::summary ended = running.wait();
    return std::pair(ended, running.metrics());
  };
  const auto late_with = [&](weir::duration disorder) {
    return run_with(disorder).first.left_out(weir::left_out::late);
  };

  const auto [summary, metrics] = run_with(1s);
  const std::uint64_t late = summary.left_out(weir::left_out::late);
  REQUIRE(late > 1000);
  const auto found = std::ranges::find(summary.diagnoses, ailment::late_records, &weir::diagnosis::kind);
  REQUIRE(found != summary.diagnoses.end());
  CHECK(found->culprit == "counts");

  double for_most = 0;
  double for_all = 0;
  REQUIRE(std::sscanf(found->details.c_str(),
                      "The disorder bound is 1 s; %lf s would have kept 99%% of them, and %lf s", &for_most,
                      &for_all) == 2);
  CHECK(for_most < for_all);
  CHECK(late_with(std::llround(for_most * 1000) * 1ms) <= late / 100);
  CHECK(late_with(std::llround(for_all * 1000) * 1ms) == 0);
  CHECK(metrics.of("counts").lateness->for_all == summary.largest_lateness + 1ns);
}

TEST_CASE("a percentile of lateness is never too low, and at most a sixteenth too high") {
  std::mt19937_64 random(7);
  for (unsigned bits = 1; bits <= 63; ++bits) {
    std::vector<weir::runtime::ticks> values;
    weir::runtime::lateness_histogram histogram;
    for (int i = 0; i < 200; ++i) histogram.add(values.emplace_back(random() >> (64 - bits)), 1);
    std::ranges::sort(values);
    CHECK(histogram.covering(99) >= values[197]);
    CHECK(histogram.covering(99) - values[197] <= values[197] / 16);
  }
}

}  // namespace
}  // namespace monitor_test
