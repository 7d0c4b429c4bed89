// Runs windows, timers and joins for a long time with checkpoints, while their functions throw at
// random. It prints memory and open files as it goes, and compares the result with a run that had no fault.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <random>
#include <thread>

#include <unistd.h>

#include "pipelines.hpp"

namespace {

using namespace std::chrono_literals;
using weir::test::event;
using steady = std::chrono::steady_clock;

constexpr std::uint64_t events_per_second = 5000;

struct tally {
  std::uint64_t rows = 0;
  std::uint64_t checksum = 0;

  bool operator==(const tally&) const = default;
};

void report_usage(steady::duration elapsed, std::uint64_t faults) {
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  std::cout << elapsed / 1s << " s: " << pages * ::sysconf(_SC_PAGESIZE) / 1024 << " KB resident, "
            << std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}) << " open files, "
            << faults << " faults" << std::endl;
}

/// `pace(id)` comes before each event.
tally run_steps(const weir::options& chosen, std::uint64_t count, const weir::test::probe& look,
                const std::function<void(std::uint64_t)>& pace) {
  using namespace weir::test;  // NOLINT(google-build-using-namespace)
  const weir::push_handle<event> input;
  weir::job job(chosen);
  const flow in = with_time(job.read(input));
  const flow others = filtered(in, look);
  tally total;
  summed(in, weir::sliding(2s, 1s), look)
      .union_with(summed_in_sessions(in, look), summed_by_timers(in, look), window_joined(in, others, look),
                  interval_joined(in, others, 500ms, look))
      .write(weir::callback([&](const event& result) {
        ++total.rows;
        total.checksum += weir::runtime::hash_value(result);
      }));
  const weir::job_handle running = job.start();
  for (std::uint64_t id = 0; id < count && input.push(event_at(id, 100)); ++id) pace(id);
  input.close();
  running.wait();
  return total;
}

}  // namespace

int main(int argc, char** argv) {
  weir::duration length = 30min;
  weir::command_line flags("Soaks a job in faults. Give it an empty --checkpoint-dir.");
  flags.add("--for", length, "How long").parse(argc, argv);
  weir::options chosen{.supervise = true, .restarts = {.budget = 1000, .refill = 100ms}};
  flags.apply_to(chosen);
  const std::uint64_t count = length / 1s * events_per_second;

  std::atomic<std::uint64_t> faults = 0;
  const auto throw_sometimes = [&](const event& /*seen*/) {
    thread_local std::minstd_rand random(std::random_device{}());
    if (random() % 100'000 == 0) throw std::runtime_error("fault " + std::to_string(++faults));
  };
  const steady::time_point start = steady::now();
  const tally soaked = run_steps(chosen, count, throw_sometimes, [&](std::uint64_t id) {
    if (id % 100 == 0) std::this_thread::sleep_until(start + 1'000'000us * id / events_per_second);
    if ((id + 1) % (count / 10) == 0) report_usage(steady::now() - start, faults);
  });
  const tally calm = run_steps({}, count, weir::test::no_probe, [](std::uint64_t /*id*/) {});
  std::cout << soaked.rows << " rows, " << (soaked == calm ? "the same as" : "NOT those of")
            << " a calm run\n";
  return soaked == calm ? 0 : 1;
}
