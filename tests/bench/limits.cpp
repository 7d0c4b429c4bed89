// Measures what a job costs apart from throughput: memory under backpressure, idle CPU, and latency.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <thread>

#include <unistd.h>

#include <weir/weir.hpp>

#include "usage.hpp"

namespace {

using namespace std::chrono_literals;
using steady = std::chrono::steady_clock;

struct event {
  std::int64_t key = 0;
  weir::timestamp at;
};
WEIR_RECORD(event, key, at)

double seconds_since(steady::time_point start) {
  return std::chrono::duration<double>(steady::now() - start).count();
}

weir::timestamp tick(std::uint64_t i) { return weir::timestamp(10us * i); }

/// Every source has this type, so that each pipeline is compiled once.
weir::timed_stream<event> events(weir::job& job, std::uint64_t count, std::uint64_t keys,
                                 weir::duration disorder = 0s) {
  return job
      .read(weir::generate(
          count, [keys](std::uint64_t i) { return event{static_cast<std::int64_t>(i % keys), tick(i)}; }))
      .event_time(&event::at, weir::disorder(disorder));
}

weir::timed_stream<std::int64_t> count_per_key(const weir::timed_stream<event>& input, weir::duration size) {
  return input.key_by(&event::key)
      .window(weir::tumbling(size))
      .aggregate(weir::count(), [](std::int64_t /*key*/, weir::time_window /*window*/, std::int64_t count) {
        return count;
      });
}

void join_and_run(weir::job& job, const weir::timed_stream<event>& left,
                  const weir::timed_stream<event>& right) {
  left.key_by(&event::key)
      .interval_join(right.key_by(&event::key))
      .between(-100ms, 100ms)
      .process([](const event& first, const event& /*second*/) { return first.key; })
      .write(weir::callback([](std::int64_t /*key*/) {}));
  std::cout << job.run().records_out << " pairs, ";
}

void run_into_slow_sink(weir::job& job, const weir::timed_stream<std::int64_t>& results) {
  results.write(weir::callback([](std::int64_t /*result*/) { std::this_thread::sleep_for(1ms); }));
  const weir::job_handle running = job.start();
  running.wait_for(5s);
  const auto start = steady::now();
  std::cout << running.cancel().records_in << " records read, cancel took " << seconds_since(start) << " s, ";
}

void slow_sink(weir::job& job, std::uint64_t size) {
  run_into_slow_sink(job, count_per_key(events(job, size, 10'000), 10s));
}

void timer_flood(weir::job& job, std::uint64_t size) {
  // The disorder bound keeps every timer waiting for the watermark at the end of the input.
  run_into_slow_sink(job,
                     events(job, size, size, 24h)
                         .key_by(&event::key)
                         .process<std::int64_t>(
                             [](const event& each, auto& context) { context.set_timer(each.at); },
                             [](weir::timestamp /*time*/, auto& context) { context.emit(context.key()); }));
}

void keys_seen_once(weir::job& job, std::uint64_t size) {
  join_and_run(job, events(job, size, size), events(job, size, size));
}

void uneven_files(weir::job& job, std::uint64_t size) {
  const auto folder = std::filesystem::temp_directory_path() / ("weir-limits-" + std::to_string(::getpid()));
  std::filesystem::create_directory(folder);
  const auto read_file = [&](std::uint64_t step) {
    const std::string path = folder / (std::to_string(step) + ".csv");
    std::ofstream file(path);
    file << "key,at\n";
    for (std::uint64_t i = 0; i < size; i += step) file << i << ',' << 1'700'000'000'000'000 + 10 * i << '\n';
    return job.read(weir::csv<event>(path).epoch_unit(1us)).event_time(&event::at, weir::ascending());
  };
  join_and_run(job, read_file(1), read_file(100));
  std::filesystem::remove_all(folder);
}

void idle(weir::job& job, std::uint64_t /*size*/) {
  count_per_key(job.read(weir::push_handle<event>()).event_time(&event::at, weir::ascending()), 10s)
      .write(weir::callback([](std::int64_t /*count*/) {}));
  const weir::job_handle running = job.start();
  const double before = bench::cpu_seconds();
  running.wait_for(3s);
  std::cout << (bench::cpu_seconds() - before) / 3 * 100 << "% of a core, ";
}

/// From each record's scheduled time to the result that it causes. `size` is records per second.
void measure_latency(weir::job& job, std::uint64_t size, const auto& results_of) {
  const weir::push_handle<event> input;
  const weir::duration period = weir::duration(1s) / size;
  const auto start = steady::now() + 50ms;
  std::vector<double> micros;
  results_of(job.read(input).event_time(&event::at, weir::ascending()), period)
      .write(weir::callback([&](std::int64_t /*count*/, weir::timestamp last) {
        micros.push_back(seconds_since(start + last.time_since_epoch()) * 1e6);
      }));
  const weir::job_handle running = job.start();
  for (std::uint64_t i = 0; i < 3 * size; ++i) {
    std::this_thread::sleep_until(start + period * i);
    input.push({static_cast<std::int64_t>(i % 100), weir::timestamp(period * i)});
  }
  running.drain();
  std::sort(micros.begin(), micros.end());
  std::cout << "p50 " << micros[micros.size() / 2] << " us, p99 " << micros[micros.size() * 99 / 100]
            << " us, ";
}

/// Each record closes the window of the one before.
void window_latency(weir::job& job, std::uint64_t size) { measure_latency(job, size, count_per_key); }

struct running_count {
  using output = std::int64_t;
  using state = std::int64_t;

  static void on_record(const event& /*each*/, state& count, auto& context) { context.emit(++count); }
};

void process_latency(weir::job& job, std::uint64_t size) {
  measure_latency(job, size, [](const weir::timed_stream<event>& input, weir::duration /*period*/) {
    return input.key_by(&event::key).process(running_count{});
  });
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, decltype(&idle)> scenarios{{"slow-sink", slow_sink},
                                                         {"timer-flood", timer_flood},
                                                         {"keys-seen-once", keys_seen_once},
                                                         {"uneven-files", uneven_files},
                                                         {"idle", idle},
                                                         {"window-latency", window_latency},
                                                         {"process-latency", process_latency}};
  std::string name;
  std::uint64_t size = 1000;
  weir::command_line flags("Measures memory, idle CPU and latency");
  flags
      .add("SCENARIO", name,
           "slow-sink, timer-flood, keys-seen-once, uneven-files, idle, window-latency or process-latency")
      .add("--size", size, "How many records; for a latency, how many per second")
      .parse(argc, argv);
  if (!scenarios.contains(name) || size == 0) {
    std::cerr << "unknown scenario or size; see --help\n";
    return 2;
  }
  weir::job job;
  flags.apply_to(job.options);
  scenarios.at(name)(job, size);
  std::cout << "peak memory " << bench::peak_megabytes() << " MB\n";
}
