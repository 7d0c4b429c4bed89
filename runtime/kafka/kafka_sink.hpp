#pragma once

#include "weir/runtime/formats/format.hpp"
#include "weir/runtime/kafka/kafka_message.hpp"
#include "weir/runtime/remote/remote_sink.hpp"

namespace weir::runtime {

/// How rows become messages. A format's line ending is left out.
struct message_output {
  using row_predicate = std::function<bool(const batch&, std::size_t row)>;

  output_format value;
  std::optional<output_format> key{};
  /// Whether a row deletes its key, and so becomes a tombstone.
  row_predicate deletes{};
  std::function<void(const batch&, std::size_t row, kafka_metadata&)> describe{};
  /// Whether the message has no value, or no key, rather than an empty one.
  row_predicate has_null_value{};
  row_predicate has_null_key{};
};

struct kafka_sink_options {
  /// With "bootstrap.servers".
  kafka_properties properties;
  /// For the messages whose metadata names none. It may be empty if `accepts_topic` is set.
  std::string topic;
  delivery guarantee = delivery::at_least_once;
  /// For exactly once: the start of the transactional id, and the compacted topic that holds the markers.
  std::string transactional_id_prefix = "weir";
  std::string marker_topic = "weir-commits";
  std::function<void(const rejected_record&)> on_rejected{};
  /// If set, a message whose metadata names any other topic is rejected.
  std::function<bool(std::string_view topic)> accepts_topic{};
  /// If set, every message goes to this partition.
  std::optional<std::int32_t> partition{};
  option_names names{};
};

/// Keys go to the partitions that Java's producer would choose. Throws pipeline_error if the options are
/// wrong.
node kafka_sink_node(message_output format, kafka_sink_options options);

}  // namespace weir::runtime
