// Runs a workload of README.md, and prints what would limit it on a machine with as many cores as it has
// threads.
#include <array>
#include <atomic>

#include <dlfcn.h>
#include <fmt/core.h>
#include <pthread.h>

#include "events.hpp"
#include "usage.hpp"

namespace {

using namespace std::chrono_literals;
using steady = std::chrono::steady_clock;

/// Mutexes that share a slot count as one, which can only overstate the busiest.
struct lock_figures {
  std::atomic<std::uint64_t> taken = 0;
  std::atomic<std::int64_t> held_ns = 0;
  std::atomic<steady::time_point> since{};
};
std::array<lock_figures, 1U << 16U> locks;

lock_figures& figures_of(const pthread_mutex_t* mutex) {
  return locks[bench::mix(reinterpret_cast<std::uintptr_t>(mutex)) % locks.size()];
}

auto* library_function(const char* name) {
  return reinterpret_cast<int (*)(pthread_mutex_t*)>(::dlsym(RTLD_NEXT, name));
}

weir::job_metrics run(const bench::workload& build, const bench::workload_size& size,
                      const weir::command_line& flags) {
  weir::job job;
  flags.apply_to(job.options);
  // Each shard keeps its results, as a single sink would be the user's choice and not the engine's.
  build(job, size).filter([](std::uint64_t row) { return row == 0; }).write(weir::callback([](std::uint64_t) {
  }));
  const weir::job_handle running = job.start();
  running.wait();
  return running.metrics();
}

}  // namespace

// These two take the place of the C library's, for CAF too.
extern "C" int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  static auto* const lock = library_function("pthread_mutex_lock");
  const int status = lock(mutex);
  lock_figures& figures = figures_of(mutex);
  ++figures.taken;
  figures.since = steady::now();
  return status;
}

extern "C" int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  static auto* const unlock = library_function("pthread_mutex_unlock");
  lock_figures& figures = figures_of(mutex);
  // Longer than this, the thread has slept on a condition or lost its core.
  if (const auto held = steady::now() - figures.since.load(); held < 50us) figures.held_ns += held / 1ns;
  return unlock(mutex);
}

int main(int argc, char** argv) {
  weir::command_line flags("Measures the batches, messages, locks and serial share of a workload");
  const auto [name, build, size] = bench::choose(bench::typed_workloads(), flags, argc, argv);

  const weir::job_metrics metrics = run(build, size, flags);
  const double cpu_seconds = bench::cpu_seconds();
  double taken = 0;
  double busiest_lock_seconds = 0;
  for (const lock_figures& each : locks) {
    taken += static_cast<double>(each.taken);
    busiest_lock_seconds = std::max(busiest_lock_seconds, static_cast<double>(each.held_ns) / 1e9);
  }
  double messages = 0;
  double shuffled_batches = 0;
  std::chrono::duration<double> single_instances{};
  for (const weir::operator_metrics& each : metrics.operators) {
    messages += static_cast<double>(each.total.messages_in);
    if (each.shards.size() == 1) single_instances += each.total.busy;
  }
  const weir::operator_metrics& keyed = *std::ranges::find_if(
      metrics.operators.rbegin(), metrics.operators.rend(), [](const weir::operator_metrics& each) {
        return !each.inputs.empty() && each.inputs.front().label.contains("key");
      });
  const auto shuffled_rows = static_cast<double>(keyed.total.records_in);
  for (const weir::operator_input& input : keyed.inputs)
    shuffled_batches += static_cast<double>(metrics.operators[input.from].total.batches_out);

  bench::workload_size nothing = size;
  nothing.events = 0;
  const auto start = steady::now();
  run(build, nothing, flags);
  const std::chrono::duration<double> empty_job = steady::now() - start;

  const auto events = static_cast<double>(size.events);
  fmt::print(
      R"({{"workload":"{}","cpu_ns_per_event":{:.1f},"peak_mb":{},"rows_per_shuffled_batch":{:.0f},)"
      R"("messages_per_1000_events":{:.2f},"locks_per_1000_events":{:.2f},"busiest_lock_percent":{:.3f},)"
      R"("single_instances_percent":{:.3f},"empty_job_ms":{:.1f}}})"
      "\n",
      name, cpu_seconds / events * 1e9, bench::peak_megabytes(), shuffled_rows / shuffled_batches,
      messages / events * 1e3, taken / events * 1e3, busiest_lock_seconds / cpu_seconds * 100,
      single_instances.count() / cpu_seconds * 100, empty_job.count() * 1e3);
}
