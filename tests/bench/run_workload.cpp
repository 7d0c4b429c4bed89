#include <iostream>

#include <fmt/core.h>

#include "events.hpp"

namespace bench {
namespace {

/// Counts and adds up the rows. It is operator state, so a resumed run gives the whole job's checksum.
struct checksum {
  using total = std::pair<std::uint64_t, std::uint64_t>;
  using output = total;
  using state = weir::list_state<total>;

  static void on_record(std::uint64_t row, state& totals, auto& /*context*/) {
    if (totals.empty()) totals.emplace_back();
    totals.front() = {totals.front().first + 1, totals.front().second + row};
  }

  static void on_end(state& totals, auto& context) {
    context.emit(totals.empty() ? total() : totals.front());
  }
};

}  // namespace

events read_events(weir::job& job, const workload_size& size) {
  const auto offset_of = [](std::uint64_t i, std::uint64_t h) { return i / 100 - (h & 1023U); };
  return read_events(job, size, offset_of, std::chrono::milliseconds(1024));
}

chosen_workload choose(const workloads& offered, weir::command_line& flags, int argc, char** argv) {
  std::string name;
  workload_size size;
  flags.add("WORKLOAD", name, "One of those in tests/bench/README.md")
      .add("--events", size.events, "How many events")
      .add("--keys", size.keys, "How many keys")
      .add("--seed", size.seed, "Chooses the events")
      .add("--splits", size.splits, "How many splits generate them")
      .parse(argc, argv);
  if (!offered.contains(name)) {
    std::cerr << "unknown workload: " << name << '\n';
    std::exit(2);
  }
  return {name, offered.at(name), size};
}

int run_workload(const workloads& offered, int argc, char** argv) {
  weir::command_line flags("Runs one benchmark workload");
  const auto [name, build, size] = choose(offered, flags, argc, argv);
  std::optional<checksum::total> total;
  weir::job job;
  build(job, size).process(checksum{}).parallelism(1).write(weir::callback([&](const auto& result) {
    total = result;
  }));

  const auto start = std::chrono::steady_clock::now();
  const int status = job.main(flags);
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  if (status == 0 && total) {
    fmt::print(R"({{"workload":"{}","events":{},"seconds":{:.4f},"rows":{},"checksum":"{:016x}"}})"
               "\n",
               name, size.events, seconds.count(), total->first, total->second);
  }
  return status;
}

}  // namespace bench
