#pragma once

#include "weir/runtime/kafka/kafka_message.hpp"

namespace weir {

/// A topic, and how to reach its cluster.
struct kafka_topic {
  /// As "host:port", with commas between several.
  std::string brokers;
  std::string name;
  /// Passed to librdkafka, as for TLS and SASL.
  kafka_properties properties{};

  kafka_properties all_properties() const {
    kafka_properties all = properties;
    all["bootstrap.servers"] = brokers;
    return all;
  }
};

}  // namespace weir
