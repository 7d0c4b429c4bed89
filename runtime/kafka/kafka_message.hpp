#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

/// librdkafka's configuration properties, such as "security.protocol".
using kafka_properties = std::map<std::string, std::string>;

using kafka_time = std::chrono::sys_time<std::chrono::milliseconds>;

/// A message that has been read. Its views last for the call that it is given to.
struct kafka_message {
  struct header_view {
    std::string_view name;
    std::optional<std::string_view> value;
  };

  std::string_view topic;
  std::int32_t partition = 0;
  std::int64_t offset = 0;
  std::optional<std::string_view> key{};
  /// None in a tombstone.
  std::optional<std::string_view> value{};
  /// librdkafka's rd_kafka_message_t.
  const void* native = nullptr;

  /// None in the message format of Kafka 0.9.
  std::optional<kafka_time> time() const;
  /// Whether the broker set that time, rather than the producer.
  bool has_log_append_time() const;

  std::vector<header_view> headers() const;
  /// The value of the last header with this name.
  std::optional<std::string_view> header(std::string_view name) const;
};

/// What a message to be written has besides its key and value.
struct kafka_metadata {
  /// None: when it is sent.
  std::optional<kafka_time> time{};
  std::vector<std::pair<std::string, std::optional<std::string>>> headers{};
  /// Empty: the sink's topic.
  std::string topic{};
};

}  // namespace weir
