#pragma once

#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include "weir/runtime/io/descriptor.hpp"
#include "weir/runtime/kafka/client.hpp"

// The other ends of the connectors, on loopback, for tests and benchmarks.

namespace weir::test {

/// librdkafka's mock cluster. It speaks the protocol, but acknowledges transactions without enforcing them.
class mock_kafka {
 public:
  explicit mock_kafka(int broker_count = 1);

  std::string brokers() const { return rd_kafka_mock_cluster_bootstraps(get()); }
  rd_kafka_mock_cluster_t* get() const { return rd_kafka_handle_mock_cluster(producer_.get()); }

  void create_topic(const std::string& name, int partitions) const;
  void set_up(bool up) const;

  /// Messages go out in the background, and at the latest with `flush`.
  void produce(const std::string& topic, int partition, std::optional<std::string_view> value,
               std::optional<std::string_view> key = {}) const;
  void flush() const;

 private:
  int broker_count_;
  runtime::kafka_client producer_;
};

/// A server like `nc -lk`. Its calls give up after a generous time.
class tcp_listener {
 public:
  /// With 0, the system picks a port.
  explicit tcp_listener(std::uint16_t port = 0);

  std::uint16_t port() const;

  /// Closes the connection, if any, and waits for the next.
  void accept();
  void hang_up() { connection_ = {}; }
  void send(std::string_view text) const;
  /// Waits for that many bytes, or the end.
  std::string receive(std::size_t size) const;

 private:
  runtime::descriptor listener_;
  runtime::descriptor connection_;
};

}  // namespace weir::test
