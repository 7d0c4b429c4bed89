// Times the Kafka source against a bare librdkafka consumer, and TCP and a followed file against a plain
// file. The other end of each runs in this process, so its CPU time is part of every figure. Usage:
// weir-bench-connectors [kafka | text] [THREADS]

#include <algorithm>
#include <ctime>
#include <future>
#include <thread>

#include <fmt/core.h>

#include <weir/kafka.hpp>
#include <weir/tcp.hpp>
#include <weir/weir.hpp>

#include "net/peers.hpp"
#include "support/scratch.hpp"

namespace {

using namespace std::chrono_literals;
using weir::test::mock_kafka;

struct event {
  std::int64_t key = 0;
  std::int64_t time = 0;
  std::int64_t value = 0;
};
WEIR_RECORD(event, key, time, value)

event event_at(std::int64_t i) { return {i * 7919 % 10'000, 1'780'000'000'000 + i, i % 1000}; }

struct timing {
  double seconds;
  double cpu_seconds;
};

/// Prints the median of five runs, and returns its records per second.
double measure(std::string_view name, std::int64_t records, double baseline,
               const std::function<void()>& run) {
  std::vector<timing> runs;
  for (int i = 0; i < 5; ++i) {
    const auto start = std::chrono::steady_clock::now();
    const std::clock_t cpu_start = std::clock();
    run();
    runs.push_back({std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
                    static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC});
  }
  std::ranges::sort(runs, {}, &timing::seconds);
  const auto count = static_cast<double>(records);
  const double rate = count / runs[2].seconds;
  fmt::print("{:<26} {:7.2f} M records/s {:7.1f} ns CPU/record {:>5}\n", name, rate / 1e6,
             runs[2].cpu_seconds * 1e9 / count,
             baseline > 0 ? fmt::format("{:.0f}%", 100 * rate / baseline) : "");
  return rate;
}

/// Reads until `count` records have been decoded and looked at.
template <class Source>
void read(const Source& source, std::int64_t count, std::uint32_t threads) {
  weir::job job({.threads = threads});
  job.read(source)
      .filter([](const event& each) { return each.value < 0; })
      .write(weir::callback([](const event&) {}));
  const weir::job_handle running = job.start();
  while (running.current().records_in < static_cast<std::uint64_t>(count) && !running.wait_for(2ms)) {
  }
  if (running.cancel().records_in != static_cast<std::uint64_t>(count))
    throw weir::error("records are missing");
}

/// A loop that takes batches and only counts. Its queue never fills, as that would stall it for a second.
void consume_bare(const mock_kafka& cluster, int partitions, std::int64_t count) {
  weir::runtime::kafka_client client(RD_KAFKA_CONSUMER, {{"bootstrap.servers", cluster.brokers()},
                                                         {"queued.min.messages", "10000000"},
                                                         {"queued.max.messages.kbytes", "2097151"},
                                                         {"fetch.wait.max.ms", "50"},
                                                         {"enable.auto.offset.store", "false"}});
  client.partition_counts({"events"});
  const weir::runtime::kafka_queue queue(rd_kafka_queue_new(client.get()));
  for (int i = 0; i < partitions; ++i)
    rd_kafka_consume_start_queue(client.topic("events"), i, 0, queue.get());
  std::vector<rd_kafka_message_t*> taken(4096);
  while (count > 0) {
    const auto got = rd_kafka_consume_batch_queue(queue.get(), 60'000, taken.data(),
                                                  std::min<std::size_t>(taken.size(), count));
    if (got <= 0) throw weir::error("the bare consumer failed");
    for (rd_kafka_message_t* each : std::span(taken).first(got)) {
      if (weir::runtime::kafka_message_ptr(each)->err == weir::runtime::kafka_ok) --count;
    }
  }
  for (int i = 0; i < partitions; ++i) rd_kafka_consume_stop(client.topic("events"), i);
}

void compare_kafka(std::uint32_t threads) {
  // The mock keeps 5 MiB of each partition.
  constexpr int partitions = 48;
  constexpr std::int64_t count = partitions * std::int64_t{80'000};
  const mock_kafka cluster;
  cluster.create_topic("events", partitions);
  for (std::int64_t i = 0; i < count; ++i) {
    const event next = event_at(i);
    cluster.produce("events", static_cast<int>(i * partitions / count),
                    fmt::format(R"({{"key":{},"time":{},"value":{}}})", next.key, next.time, next.value));
  }
  cluster.flush();
  const weir::kafka_topic topic{cluster.brokers(), "events"};
  const double bare =
      measure("bare librdkafka consumer", count, 0, [&] { consume_bare(cluster, partitions, count); });
  const auto offset_only = [](const weir::kafka_message& message) { return event{0, message.offset, 0}; };
  measure("Kafka source, no decoding", count, bare,
          [&] { read(weir::messages(topic, offset_only), count, threads); });
  measure("Kafka source, JSON", count, bare,
          [&] { read(weir::json_messages<event>(topic), count, threads); });
}

void compare_text(std::uint32_t threads) {
  constexpr std::int64_t count = 20'000'000;
  std::string text;
  for (std::int64_t i = 0; i < count; ++i) {
    const event next = event_at(i);
    fmt::format_to(std::back_inserter(text), "{},{},{}\n", next.key, next.time, next.value);
  }
  const weir::test::scratch_folder folder;
  const std::string path = folder.write("events.csv", text);
  const double plain = measure("CSV file", count, 0, [&] { read(weir::csv<event>(path), count, threads); });
  measure("CSV file, followed", count, plain, [&] { read(weir::csv<event>(path).follow(), count, threads); });
  measure("CSV over TCP", count, plain, [&] {
    weir::test::tcp_listener server;
    auto sending = std::async(std::launch::async, [&] {
      server.accept();
      server.send(text);
    });
    read(weir::csv<event>(weir::tcp("127.0.0.1", server.port())), count, threads);
    sending.get();
  });
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view only = argc > 1 ? argv[1] : "";
  const auto threads = static_cast<std::uint32_t>(argc > 2 ? std::stoul(argv[2]) : 0);
  if (only != "text") compare_kafka(threads);
  if (only != "kafka") compare_text(threads);
  return 0;
} catch (const std::exception& failure) {
  fmt::print(stderr, "{}\n", failure.what());
  return 1;
}
