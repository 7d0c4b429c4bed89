#pragma once

#include "weir/runtime/core/option_names.hpp"
#include "weir/runtime/graph/graph.hpp"
#include "weir/runtime/kafka/message_decoder.hpp"

namespace weir {

/// A position in each partition.
struct kafka_position {
  enum class kind : std::uint8_t { earliest, latest, committed, time, offsets };

  kind at = kind::earliest;
  kafka_time time{};
  std::map<std::int32_t, std::int64_t> offsets{};

  static kafka_position earliest() { return {}; }
  static kafka_position latest() { return {kind::latest}; }
  /// The group's offsets. At the start, "auto.offset.reset" applies if one is absent or has expired.
  static kafka_position committed() { return {kind::committed}; }
  /// The first message that is at least this late.
  static kafka_position at_time(kafka_time time) { return {kind::time, time}; }
  /// By partition. One that is not named is at the group's offset, or else at its earliest message.
  static kafka_position at_offsets(std::map<std::int32_t, std::int64_t> offsets) {
    return {kind::offsets, {}, std::move(offsets)};
  }
};

namespace runtime {

struct kafka_source_options {
  /// With "bootstrap.servers". With "group.id", the offsets in each checkpoint are committed to that group.
  kafka_properties properties;
  /// Either names, or a regular expression for whole names.
  std::vector<std::string> topics{};
  std::string topic_pattern{};
  /// Applies when there is no checkpoint. A partition that appears later is read from its earliest message.
  kafka_position start{};
  /// If set, the source ends before the message there.
  std::optional<kafka_position> end{};
  /// How often a source without an end looks for new partitions and topics. Zero is never.
  duration discovery_interval = std::chrono::seconds(10);
  /// If set, a bad message is counted and handed to it, by one thread at a time, and the job goes on.
  std::function<void(const bad_record&)> on_bad_record{};
  /// If false, the group's offsets are only read.
  bool commits_offsets = true;
  option_names names{};
};

/// Each partition is a split. Throws pipeline_error if the options are wrong.
node kafka_source_node(message_input format, kafka_source_options options);

}  // namespace runtime
}  // namespace weir
