#pragma once

#include <map>

#include <weir/weir.hpp>

/// The events and the checksum of README.md.
namespace bench {

constexpr std::uint64_t mix(std::uint64_t x) {
  x += 0x9E3779B97F4A7C15U;
  x = (x ^ (x >> 30U)) * 0xBF58476D1CE4E5B9U;
  x = (x ^ (x >> 27U)) * 0x94D049BB133111EBU;
  return x ^ (x >> 31U);
}

constexpr std::uint64_t row(std::uint64_t a, std::uint64_t b, std::uint64_t c) {
  return mix(mix(mix(a) + b) + c);
}

constexpr std::int64_t millis(weir::timestamp time) {
  return std::chrono::floor<std::chrono::milliseconds>(time.time_since_epoch()).count();
}

struct event {
  std::int64_t key = 0;
  std::int32_t value = 0;
  bool left = false;
  weir::timestamp at;
};
WEIR_RECORD(event, key, value, left, at)

struct workload_size {
  std::uint64_t events = 10'000'000;
  std::uint64_t keys = 10'000;
  std::uint64_t seed = 1;
  std::uint32_t splits = 8;
};

using events = weir::timed_stream<event>;

/// `offset_of(i, h)` gives each event's time in milliseconds after the first.
events read_events(weir::job& job, const workload_size& size, auto offset_of, weir::duration disorder) {
  const auto event_at = [first = size.seed << 40U, keys = size.keys, offset_of](std::uint64_t i) {
    const std::uint64_t h = mix(first + i);
    const std::chrono::milliseconds at(1'700'000'000'000 + offset_of(i, h));
    return event{static_cast<std::int64_t>(((h >> 32U) * keys) >> 32U),
                 static_cast<std::int32_t>((h >> 12U) & 1023U), (h & 1024U) == 0, weir::timestamp(at)};
  };
  return job.read(weir::generate(size.events, event_at).splits(size.splits))
      .event_time(&event::at, weir::disorder(disorder));
}

events read_events(weir::job& job, const workload_size& size);
events left_of(const events& input);
events right_of(const events& input);

/// Each workload gives one number per result row; the checksum is their sum.
using rows = weir::timed_stream<std::uint64_t>;
using workload = std::function<rows(weir::job&, const workload_size&)>;
using workloads = std::map<std::string, workload>;

rows sum_per_key(const events& input, const weir::aligned_assigner& windows);

workloads window_workloads();
workloads join_workloads();
workloads corner_workloads();

inline workloads typed_workloads() {
  workloads all = window_workloads();
  all.merge(join_workloads());
  all.merge(corner_workloads());
  return all;
}

struct chosen_workload {
  std::string name;
  workload build;
  workload_size size;
};

/// Parses the command line. Ends the process if it names none of `offered`.
chosen_workload choose(const workloads& offered, weir::command_line& flags, int argc, char** argv);

/// Runs that as an ordinary user program, and prints its checksum.
int run_workload(const workloads& offered, int argc, char** argv);

}  // namespace bench
