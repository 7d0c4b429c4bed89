// How near async I/O comes to the ideal rate, capacity / latency, against a service that is only a timer.
#include <iostream>

#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <weir/async.hpp>

namespace asio = boost::asio;
using namespace std::chrono_literals;

int main(int argc, char** argv) {
  std::uint64_t lookups = 500'000;
  std::uint64_t capacity = 1000;
  weir::duration latency = 10ms;
  bool unordered = false;
  weir::command_line flags("Measures async lookups per second.");
  flags.add("--lookups", lookups, "How many to make")
      .add("--capacity", capacity, "How many are in flight")
      .add("--latency", latency, "How long the service takes")
      .add("--unordered", unordered, "Let results leave as they come")
      .parse(argc, argv);

  const auto look_up = [latency](std::uint64_t key) -> asio::awaitable<std::uint64_t> {
    asio::steady_timer service(co_await asio::this_coro::executor, latency);
    co_await service.async_wait(asio::use_awaitable);
    co_return key + 1;
  };

  std::uint64_t total = 0;
  weir::job job;
  job.read(weir::generate(lookups, [](std::uint64_t i) { return i; }))
      .map_async(look_up, {.capacity = capacity, .ordered = !unordered})
      .write(weir::callback([&total](std::uint64_t value) { total += value; }));

  const auto start = std::chrono::steady_clock::now();
  if (const int status = job.main(flags); status != 0) return status;
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  if (total != lookups * (lookups + 1) / 2) {
    std::cerr << "the results do not add up\n";
    return 1;
  }
  const double rate = static_cast<double>(lookups) / elapsed.count();
  const double ideal = static_cast<double>(capacity) / std::chrono::duration<double>(latency).count();
  std::cout << std::llround(rate) << " lookups/s, " << std::llround(100 * rate / ideal) << "% of the ideal "
            << std::llround(ideal) << '\n';
}
