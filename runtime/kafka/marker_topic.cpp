#include "weir/runtime/kafka/marker_topic.hpp"

#include <array>
#include <span>

#include <fmt/format.h>

#include "weir/runtime/codec/value_writer.hpp"

namespace weir::runtime {
namespace {

using admin_options = std::unique_ptr<rd_kafka_AdminOptions_t, destroyer<rd_kafka_AdminOptions_destroy>>;
using topic_settings = std::map<std::string, std::string>;

/// `send(options, queue)` makes the request. Its result holds the error if it times out.
kafka_event call_admin(kafka_client& client, const remote_link& link, const auto& send) {
  const admin_options options(rd_kafka_AdminOptions_new(client.get(), RD_KAFKA_ADMIN_OP_ANY));
  rd_kafka_AdminOptions_set_request_timeout(
      options.get(), static_cast<int>(client.get_request_timeout().count()), nullptr, 0);
  const kafka_queue replies(rd_kafka_queue_new(client.get()));
  send(options.get(), replies.get());
  while (true) {
    if (kafka_event reply{rd_kafka_queue_poll(replies.get(), remote_link::stop_latency.count())})
      return reply;
    link.check_stop();
  }
}

/// Returns the broker's reason if its policy forbids the settings.
std::optional<std::string> try_create_topic(kafka_client& client, const remote_link& link,
                                            const std::string& name, const topic_settings& settings) {
  constexpr int default_replication = -1;
  std::array<char, 256> cause{};
  const std::unique_ptr<rd_kafka_NewTopic_t, destroyer<rd_kafka_NewTopic_destroy>> topic(
      rd_kafka_NewTopic_new(name.c_str(), 1, default_replication, cause.data(), cause.size()));
  if (!topic) throw kafka_refusal(cause.data());
  for (const auto& [setting, value] : settings)
    rd_kafka_NewTopic_set_config(topic.get(), setting.c_str(), value.c_str());
  const kafka_event reply = call_admin(client, link, [&](auto* options, auto* replies) {
    rd_kafka_NewTopic_t* topics = topic.get();
    rd_kafka_CreateTopics(client.get(), &topics, 1, options, replies);
  });
  const std::string action = "create the compacted topic '" + name + "' for commit markers";
  client.check(rd_kafka_event_error(reply.get()), action);
  std::size_t count = 0;
  const rd_kafka_topic_result_t* const* results =
      rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(reply.get()), &count);
  const rd_kafka_resp_err_t code = count == 1 ? rd_kafka_topic_result_error(*results) : kafka_ok;
  if (code == RD_KAFKA_RESP_ERR_POLICY_VIOLATION || code == RD_KAFKA_RESP_ERR_INVALID_CONFIG) {
    const char* reason = rd_kafka_topic_result_error_string(*results);
    return fmt::format("cannot {}: {}", action, reason != nullptr ? reason : rd_kafka_err2str(code));
  }
  if (code != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) client.check(code, action);
  return std::nullopt;
}

void create_topic(kafka_client& client, const remote_link& link, const std::string& name) {
  // Only closed segments are compacted, and every start reads the whole topic. Managed brokers require 50
  // MiB.
  if (!try_create_topic(client, link, name, {{"cleanup.policy", "compact"}, {"segment.bytes", "52428800"}}))
    return;
  if (const auto reason = try_create_topic(client, link, name, {{"cleanup.policy", "compact"}}))
    throw kafka_refusal(link.peer() + ": " + printable(*reason));
}

/// Throws `kafka_refusal` if the broker lacks the request or denies it.
topic_settings describe_topic(kafka_client& client, const remote_link& link, const std::string& name) {
  const std::unique_ptr<rd_kafka_ConfigResource_t, destroyer<rd_kafka_ConfigResource_destroy>> topic(
      rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, name.c_str()));
  const std::int32_t leader = client.find_leader({name, marker_partition});
  const kafka_event reply = call_admin(client, link, [&](auto* options, auto* replies) {
    // Any broker can answer, and the default is to wait for the controller.
    rd_kafka_AdminOptions_set_broker(options, leader, nullptr, 0);
    rd_kafka_ConfigResource_t* topics = topic.get();
    rd_kafka_DescribeConfigs(client.get(), &topics, 1, options, replies);
  });
  const std::string action = "read the configuration of topic '" + name + "'";
  client.check(rd_kafka_event_error(reply.get()), action);
  topic_settings settings;
  std::size_t count = 0;
  const rd_kafka_ConfigResource_t* const* resources =
      rd_kafka_DescribeConfigs_result_resources(rd_kafka_event_DescribeConfigs_result(reply.get()), &count);
  if (count == 0) return settings;
  client.check(rd_kafka_ConfigResource_error(*resources), action);
  const rd_kafka_ConfigEntry_t* const* entries = rd_kafka_ConfigResource_configs(*resources, &count);
  for (const rd_kafka_ConfigEntry_t* entry : std::span(entries, count)) {
    if (const char* value = rd_kafka_ConfigEntry_value(entry))
      settings[rd_kafka_ConfigEntry_name(entry)] = value;
  }
  return settings;
}

/// If retention deleted a marker, the job could not resume.
void check_retention(kafka_client& client, remote_link& link, const std::string& name) {
  topic_settings settings;
  try {
    settings = retry_call(link, [&] { return describe_topic(client, link, name); });
  } catch (const kafka_refusal&) {
    if (link.ever_reached()) return;
    return link.notify("cannot read the configuration of the marker topic '" + name +
                       "'; make sure that it has cleanup.policy=compact");
  }
  const std::string& policy = settings["cleanup.policy"];
  if (!policy.contains("delete") || (settings["retention.ms"] == "-1" && settings["retention.bytes"] == "-1"))
    return;
  throw kafka_refusal(printable(fmt::format(
      "{}: the marker topic '{}' has cleanup.policy={}, so retention would delete the markers that "
      "exactly once needs; set its cleanup.policy to compact",
      link.peer(), name, policy)));
}

}  // namespace

std::uint64_t read_marker(kafka_properties properties, const std::string& topic, const std::string& key,
                          remote_link& link) {
  properties["isolation.level"] = "read_committed";
  properties["fetch.wait.max.ms"] = "10";
  kafka_client client(RD_KAFKA_CONSUMER, with_manual_offsets(std::move(properties)), &link);
  while (retry_call(link, [&] { return client.partition_counts({topic})[topic]; }) == 0) {
    retry_call(link, [&] { create_topic(client, link, topic); });
    link.wait_out("topic '" + topic + "' is being created");
  }
  check_retention(client, link, topic);

  const partition_feed feed(client, {topic, marker_partition}, RD_KAFKA_OFFSET_BEGINNING);
  std::uint64_t marker = 0;
  std::int64_t end = -1;
  while (true) {
    link.check_stop();
    if (const auto cause = client.take_connection_error()) link.report(*cause);
    const kafka_message_ptr next(rd_kafka_consume_queue(feed.queue(), remote_link::stop_latency.count()));
    if (!next) continue;
    if (next->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      // Reading pauses at another writer's open transaction, and our marker may lie beyond it.
      std::int64_t low = 0;
      if (end < 0) rd_kafka_get_watermark_offsets(client.get(), topic.c_str(), marker_partition, &low, &end);
      if (next->offset >= end) return marker;
      continue;
    }
    client.check(next->err, "read the commit markers in topic '" + topic + "'");
    if (view_bytes(next->key, next->key_len) == key)
      marker = std::stoull(std::string(view_bytes(next->payload, next->len).value_or("0")));
  }
}

}  // namespace weir::runtime
