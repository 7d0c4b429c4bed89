#include "weir/api/sql/connectors/kafka_options.hpp"

#include <algorithm>
#include <array>

#include <re2/re2.h>

#include "weir/api/sql/connectors/delivery_options.hpp"
#include "weir/runtime/formats/scanning.hpp"
#include "weir/runtime/kafka/topic_pattern.hpp"

namespace weir::sql {
namespace {

/// Java's client takes the credentials within a JAAS entry, and librdkafka takes them apart.
void read_login(const ast::name& jaas, kafka_properties& to) {
  for (const std::string part : {"username", "password"}) {
    std::string value;
    if (!RE2::PartialMatch(jaas.text, R"(\b)" + part + R"re(\s*=\s*"((?:[^"\\]|\\.)*)")re", &value))
      fail(jaas.at,
           "a JAAS entry needs a username and a password; for other logins use librdkafka's properties");
    RE2::GlobalReplace(&value, R"(\\(.))", R"(\1)");
    to["sasl." + part] = value;
  }
}

/// Those of Java's client and of Flink's source that change no message. Weir's producer is always idempotent
/// and waits for all replicas.
bool is_tuning_property(std::string_view name, std::string_view value) {
  constexpr auto names = std::to_array<std::string_view>(
      {"buffer.memory", "client.id.prefix", "default.api.timeout.ms", "key.deserializer", "key.serializer",
       "max.block.ms", "max.poll.records", "metric.reporters", "partition.assignment.strategy",
       "partition.discovery.interval.ms", "receive.buffer.bytes", "register.consumer.metrics",
       "register.producer.metrics", "send.buffer.bytes", "value.deserializer", "value.serializer"});
  return std::ranges::contains(names, name) || (name == "acks" && (value == "0" || value == "1")) ||
         (name == "retries" && value == "0");
}

/// Translates the properties that Java's client names differently.
void add_property(const std::string& name, const ast::name& value, kafka_properties& to) {
  if (name == "sasl.jaas.config") {
    read_login(value, to);
  } else if (name == "max.request.size") {
    to["message.max.bytes"] = value.text;
  } else if (name == "fetch.max.wait.ms") {
    to["fetch.wait.max.ms"] = value.text;
  } else if (name == "ssl.endpoint.identification.algorithm" && value.text.empty()) {
    to[name] = "none";
  } else if (name.starts_with("ssl.truststore.")) {
    fail(value.at, "'properties." + name +
                       "' is for a Java trust store; export its certificates as PEM and set "
                       "'properties.ssl.ca.location'");
  } else if (name != "commit.offsets.on.checkpoint") {
    to[name] = value.text;
  }
}

kafka_properties read_properties(table_options& options, const settings& configured) {
  kafka_properties properties;
  options.require("properties.bootstrap.servers");
  for (const auto& [name, value] : options.below("properties.")) {
    if (is_tuning_property(name, value->text)) {
      options.ignore_tuning_options(configured, {"properties." + name});
    } else {
      add_property(name, *value, properties);
    }
  }
  return properties;
}

/// The sink has one producer, so 'fixed' is the first partition, as for Flink's first subtask.
std::optional<std::int32_t> read_fixed_partition(table_options& options) {
  const ast::name* partitioner = options.find("sink.partitioner");
  if (partitioner == nullptr || partitioner->text == "default") return std::nullopt;
  if (partitioner->text == "fixed") return 0;
  if (partitioner->text != "round-robin") {
    fail(partitioner->at, "'sink.partitioner' must be 'default', 'fixed' or 'round-robin', got '" +
                              partitioner->text + "'; a Java class cannot be loaded");
  }
  if (options.find("key.fields") != nullptr)
    fail(partitioner->at, "the 'sink.partitioner' 'round-robin' cannot be used with 'key.fields'");
  return std::nullopt;
}

std::function<bool(std::string_view)> read_topic_filter(table_options& options,
                                                        const std::vector<std::string>& topics) {
  const ast::name* pattern = options.find("topic-pattern");
  if (pattern == nullptr)
    return [topics](std::string_view topic) { return std::ranges::contains(topics, topic); };
  try {
    return runtime::make_topic_matcher(pattern->text);
  } catch (const pipeline_error& problem) {
    fail(pattern->at, problem.what());
  }
}

std::map<std::int32_t, std::int64_t> offsets_of(const ast::name& written) {
  std::map<std::int32_t, std::int64_t> offsets;
  for (const std::string& item : split_list(written.text)) {
    std::int32_t partition = 0;
    std::int64_t offset = 0;
    if (!RE2::FullMatch(item, R"(partition:(\d+),\s*offset:(\d+))", &partition, &offset))
      fail(written.at, "offsets are written as 'partition:0,offset:42;partition:1,offset:300'");
    offsets[partition] = offset;
  }
  return offsets;
}

/// The options that start with `prefix`. `first_mode` is what Flink calls the mode that is particular to
/// them.
kafka_position read_position(table_options& options, const std::string& prefix, const std::string& first_mode,
                             kafka_position::kind otherwise) {
  const std::vector<std::string> modes{first_mode, "latest-offset", "group-offsets", "timestamp",
                                       "specific-offsets"};
  kafka_position position{options.get(prefix + "mode", otherwise, choice_of, modes)};
  const auto detail = [&](const std::string& name, kafka_position::kind needed_by) {
    return position.at == needed_by ? options.require(prefix + name) : options.find(prefix + name);
  };
  if (const ast::name* time = detail("timestamp-millis", kafka_position::kind::time))
    position.time = kafka_time(std::chrono::milliseconds(integer_of(*time, 0)));
  const ast::name* offsets = detail("specific-offsets", kafka_position::kind::offsets);
  if (offsets != nullptr && position.at == kafka_position::kind::offsets)
    position.offsets = offsets_of(*offsets);
  return position;
}

}  // namespace

std::vector<std::string> split_list(const std::string& text) {
  std::vector<std::string> items;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find(';', start), text.size());
    items.emplace_back(runtime::trim(std::string_view(text).substr(start, end - start)));
  }
  return items;
}

bool has_bounded_scan(table_options& options) {
  return read_position(options, "scan.bounded.", "unbounded", kafka_position::kind::earliest).at !=
         kafka_position::kind::earliest;
}

runtime::kafka_source_options read_source_options(table_options& options, const settings& configured,
                                                  bool upserts) {
  using kind = kafka_position::kind;
  runtime::kafka_source_options source{read_properties(options, configured),
                                       split_list(options.text("topic")), options.text("topic-pattern")};
  if (source.topic_pattern.empty()) options.require("topic");
  if (!upserts) {
    source.start = read_position(options, "scan.startup.", "earliest-offset",
                                 source.properties.contains("group.id") ? kind::committed : kind::earliest);
  }
  const kafka_position end = read_position(options, "scan.bounded.", "unbounded", kind::earliest);
  if (end.at != kind::earliest) source.end = end;
  source.discovery_interval =
      options.get("scan.topic-partition-discovery.interval", source.discovery_interval, duration_of);
  source.commits_offsets = options.get("properties.commit.offsets.on.checkpoint", true, boolean_of);
  source.names = runtime::option_names::for_sql();
  options.ignore_tuning_options(
      configured, {"scan.parallelism", "sink.buffer-flush.interval", "sink.buffer-flush.max-rows",
                   "sink.parallelism", "sink.transaction-naming-strategy"});
  return source;
}

runtime::kafka_sink_options read_sink_options(table_options& options,
                                              const runtime::kafka_source_options& source) {
  runtime::kafka_sink_options sink{source.properties, source.topics.size() == 1 ? source.topics.front() : ""};
  // 'sink.semantic' is Flink's earlier name for the guarantee.
  if (options.get("sink.semantic", 1, choice_of,
                  std::vector<std::string>{"exactly-once", "at-least-once", "none"}) == 0)
    sink.guarantee = delivery::exactly_once;
  sink.guarantee = read_guarantee(options, sink.guarantee);
  sink.on_rejected = read_dead_letters(options);
  if (const ast::name* prefix = options.find("sink.transactional-id-prefix"))
    sink.transactional_id_prefix = prefix->text;
  if (const ast::name* topic = options.find("sink.marker-topic")) sink.marker_topic = topic->text;
  sink.partition = read_fixed_partition(options);
  if (sink.topic.empty()) sink.accepts_topic = read_topic_filter(options, source.topics);
  sink.names = source.names;
  return sink;
}

}  // namespace weir::sql
