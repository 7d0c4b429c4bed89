#include "events.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;

struct customer_event {
  std::string customer;
  std::int64_t value = 0;
};
WEIR_RECORD(customer_event, customer, value)

std::uint64_t fnv1a(const std::string& text) {
  std::uint64_t hash = 0xCBF29CE484222325U;
  for (const unsigned char c : text) hash = (hash ^ c) * 0x100000001B3U;
  return hash;
}

rows sum_in(const events& input, const auto& windows) {
  return input.key_by([](const event& e) { return e.key; })
      .window(windows)
      .aggregate(weir::sum([](const event& e) { return e.value; }),
                 [](std::int64_t key, weir::time_window window, std::int64_t sum) {
                   return row(key, millis(window.end), sum);
                 });
}

rows tumble(weir::job& job, const workload_size& size) {
  return sum_per_key(read_events(job, size), weir::tumbling(10s));
}
rows hop(weir::job& job, const workload_size& size) {
  return sum_per_key(read_events(job, size), weir::sliding(10s, 1s));
}
rows session(weir::job& job, const workload_size& size) {
  return sum_in(read_events(job, size), weir::session(2s));
}

rows tumble_text(weir::job& job, const workload_size& size) {
  auto names = std::make_shared<std::vector<std::string>>();
  for (std::uint64_t key = 0; key < size.keys; ++key)
    names->push_back("customer-" + std::to_string(key) + "@example.org");
  return read_events(job, size)
      .map([names](const event& e) { return customer_event{(*names)[e.key], e.value}; })
      .key_by(&customer_event::customer)
      .window(weir::tumbling(10s))
      .aggregate(weir::sum(&customer_event::value),
                 [](const std::string& key, weir::time_window window, std::int64_t sum) {
                   return row(fnv1a(key), millis(window.end), sum);
                 });
}

}  // namespace

rows sum_per_key(const events& input, const weir::aligned_assigner& windows) {
  return sum_in(input, windows);
}

workloads window_workloads() {
  return {{"tumble", tumble},
          {"tumble-wide", tumble},
          {"tumble-text", tumble_text},
          {"hop", hop},
          {"session", session}};
}

}  // namespace bench
