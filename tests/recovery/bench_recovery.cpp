// Measures the pause of a shard that restarts alone, and the time that a process takes to resume.
#include <filesystem>
#include <thread>

#include <fmt/core.h>

#include <weir/weir.hpp>

namespace {

using namespace std::chrono_literals;
using steady = std::chrono::steady_clock;

/// With its key and a flag, it takes 33 bytes in a checkpoint.
struct account {
  std::uint64_t events = 0;
  std::uint64_t first = 0;
  std::uint64_t last = 0;
};
WEIR_RECORD(account, events, first, last)
constexpr std::uint64_t bytes_per_key = 33;

struct payment {
  std::uint64_t key = 0;
  std::uint64_t number = 0;
};
WEIR_RECORD(payment, key, number)

/// The shards call `on_marked` for each payment whose number is `marked`.
struct tripwire {
  std::atomic<std::uint64_t> marked = ~std::uint64_t{0};
  std::function<void()> on_marked;
};

struct keep_accounts {
  using output = payment;
  using state = account;

  tripwire* wire;

  void on_record(const payment& next, account& own, auto& context) const {
    if (next.number == wire->marked.load(std::memory_order_relaxed)) wire->on_marked();
    own = {own.events + 1, own.events == 0 ? next.number : own.first, next.number};
    if (next.number % 1024 == 0) context.emit(next);
  }
};

weir::job accounts_job(const weir::options& chosen, const weir::push_handle<payment>& input, tripwire& wire) {
  weir::job job(chosen);
  job.read(input)
      .key_by(&payment::key)
      .process(keep_accounts{&wire})
      .write(weir::callback([](const payment&) {}));
  return job;
}

double milliseconds_since(steady::time_point start) {
  return std::chrono::duration<double, std::milli>(steady::now() - start).count();
}

/// The pause lasts from the exception until the new shard is back at the same record.
void measure_restarts(weir::options chosen, std::uint64_t keys, std::uint64_t restarts) {
  chosen.supervise = true;
  chosen.restarts = {.budget = static_cast<std::uint32_t>(restarts), .backoff = 0s};
  std::vector<double> pauses;
  std::optional<steady::time_point> failed_at;
  tripwire wire;
  wire.on_marked = [&] {
    if (!failed_at) {
      failed_at = steady::now();
      throw std::runtime_error("planned");
    }
    pauses.push_back(milliseconds_since(*std::exchange(failed_at, std::nullopt)));
    // The failures fall at all distances from the last checkpoint.
    wire.marked += 730'000;
  };
  wire.marked = keys + 1'500'000;
  const std::uint64_t events = wire.marked + (restarts - 1) * 730'000 + 1;

  // It has room for more than a checkpoint interval, so that it asks for no extra checkpoints.
  const weir::push_handle<payment> input(4'000'000);
  const weir::job_handle running = accounts_job(chosen, input, wire).start();
  const steady::time_point start = steady::now();
  for (std::uint64_t i = 0; i < events; ++i) {
    if (i % 1000 == 0) std::this_thread::sleep_until(start + std::chrono::microseconds(i));
    input.push({i < keys ? i : weir::runtime::mix_bits(i) % keys, i});
  }
  const weir::summary result = running.drain();
  std::ranges::sort(pauses);
  fmt::print(R"({{"measure":"restart","state_mb":{},"events_per_second":{:.0f},"alone":{},"rollbacks":{},)"
             R"("median_ms":{:.1f},"max_ms":{:.1f}}})"
             "\n",
             keys * bytes_per_key / 1'000'000, 1e3 * static_cast<double>(events) / milliseconds_since(start),
             result.actor_restarts, result.rollbacks, pauses.at(pauses.size() / 2), pauses.back());
}

/// Pushes a payment for each key, and stops.
void build_state(const weir::options& chosen, std::uint64_t keys) {
  tripwire wire;
  const weir::push_handle<payment> input(2 * keys + 2);
  const weir::job_handle running = accounts_job(chosen, input, wire).start();
  for (std::uint64_t i = 0; i < keys; ++i) input.push({i, i});
  running.stop();
}

/// The time lasts from `start` until every shard has taken new records.
void measure_resume(const weir::options& chosen, std::uint64_t keys) {
  constexpr std::uint64_t probes = 10'000;
  std::atomic<std::uint64_t> arrived = 0;
  tripwire wire{.marked = keys, .on_marked = [&] { ++arrived; }};
  const weir::push_handle<payment> input;
  for (std::uint64_t i = 0; i < probes; ++i) input.push({i, keys});
  const steady::time_point start = steady::now();
  const weir::job_handle running = accounts_job(chosen, input, wire).start();
  while (arrived < probes) running.wait_for(1ms);
  fmt::print(R"({{"measure":"resume","state_mb":{},"keys":{},"seconds":{:.2f}}})"
             "\n",
             keys * bytes_per_key / 1'000'000, keys, milliseconds_since(start) / 1e3);
}

}  // namespace

int main(int argc, char** argv) try {
  std::string measure;
  std::uint64_t megabytes = 0;
  std::uint64_t restarts = 11;
  weir::command_line flags("Measures recovery");
  flags.add("MEASURE", measure, "restart; or save and then resume, which both need --checkpoint-dir")
      .add("--state-mb", megabytes, "The size of a checkpoint; 0 means 10 for restart, and otherwise 1000")
      .add("--restarts", restarts, "How often a shard fails")
      .parse(argc, argv);
  weir::options chosen;
  if (measure != "restart") chosen.checkpoint_interval = 1h;
  flags.apply_to(chosen);
  if (megabytes == 0) megabytes = measure == "restart" ? 10 : 1000;
  const std::uint64_t keys = megabytes * 1'000'000 / bytes_per_key + 1;

  if (measure == "restart" && restarts > 0) {
    measure_restarts(chosen, keys, restarts);
  } else if (measure == "save" && !chosen.checkpoint_dir.empty()) {
    build_state(chosen, keys);
  } else if (measure == "resume" && std::filesystem::exists(chosen.checkpoint_dir)) {
    measure_resume(chosen, keys);
  } else {
    throw std::invalid_argument("see --help");
  }
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "weir-bench-recovery: %s\n", failure.what());
  return 1;
}
