#include "weir/runtime/kafka/producer.hpp"

#include <algorithm>
#include <bit>

#include "weir/runtime/kafka/zero_timestamp.hpp"

namespace weir::runtime {
namespace {

kafka_properties make_producer_properties(kafka_properties properties, const std::string& transactional_id) {
  properties.try_emplace("partitioner", "murmur2_random");
  // Retries then neither repeat nor reorder messages, and a message counts once all replicas have it.
  properties["enable.idempotence"] = "true";
  properties["delivery.report.only.error"] = "true";
  properties.erase("transactional.id");
  if (transactional_id.empty()) {
    properties.try_emplace("message.timeout.ms", "0");
    properties["enable.gapless.guarantee"] = "true";
  } else {
    properties["transactional.id"] = transactional_id;
  }
  return properties;
}

/// For librdkafka, 0 is the time of sending.
std::int64_t get_native_timestamp(const kafka_metadata& metadata) {
  if (!metadata.time) return 0;
  return *metadata.time == kafka_time() ? zero_timestamp_placeholder
                                        : metadata.time->time_since_epoch().count();
}

}  // namespace

kafka_producer::kafka_producer(const kafka_properties& properties, const std::string& transactional_id,
                               remote_link& link)
    : link_(link),
      client_(RD_KAFKA_PRODUCER, make_producer_properties(properties, transactional_id), &link,
              [this](const rd_kafka_message_t& failed) {
                failures_.push_back({std::bit_cast<std::size_t>(failed._private), failed.err});
              }) {}

rd_kafka_topic_t* kafka_producer::await_topic(std::string_view name) {
  if (const auto known = topics_.find(name); known != topics_.end()) return known->second;
  const std::string topic(name);
  while (retry_call(link_, [&] { return client_.partition_counts({topic}).empty(); }))
    link_.wait_out("there is no topic '" + topic + "'");
  return topics_[topic] = client_.topic(topic);
}

rd_kafka_resp_err_t kafka_producer::produce(rd_kafka_topic_t* topic, std::int32_t partition,
                                            const staged_message& message, std::size_t message_index) {
  std::unique_ptr<rd_kafka_headers_t, destroyer<rd_kafka_headers_destroy>> headers;
  for (const auto& [name, value] : message.metadata.headers) {
    if (!headers) headers.reset(rd_kafka_headers_new(message.metadata.headers.size()));
    rd_kafka_header_add(headers.get(), name.data(), static_cast<ssize_t>(name.size()),
                        value ? value->data() : nullptr, value ? static_cast<ssize_t>(value->size()) : 0);
  }
  const std::string_view key = message.key.value_or(std::string_view());
  const std::string_view value = message.value.value_or(std::string_view());
  while (true) {
    const rd_kafka_resp_err_t code = rd_kafka_producev(
        client_.get(), RD_KAFKA_VTYPE_RKT, topic, RD_KAFKA_VTYPE_PARTITION, partition,
        RD_KAFKA_VTYPE_MSGFLAGS, RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_KEY, key.data(), key.size(),
        RD_KAFKA_VTYPE_VALUE, value.data(), value.size(), RD_KAFKA_VTYPE_TIMESTAMP,
        get_native_timestamp(message.metadata), RD_KAFKA_VTYPE_HEADERS, headers.get(), RD_KAFKA_VTYPE_OPAQUE,
        std::bit_cast<void*>(message_index), RD_KAFKA_VTYPE_END);
    if (code == kafka_ok) std::ignore = headers.release();
    check_zero_timestamp();
    if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL || !flush()) return code;
  }
}

bool kafka_producer::flush() {
  while (rd_kafka_flush(client_.get(), remote_link::stop_latency.count()) != kafka_ok) {
    link_.check_stop();
    if (rd_kafka_fatal_error(client_.get(), nullptr, 0) == kafka_ok) {
      report_connection_error();
    } else {
      // A request that was in flight at the fatal error may be queued for a retry that never comes.
      rd_kafka_purge(client_.get(), RD_KAFKA_PURGE_F_QUEUE);
    }
  }
  return failures_.empty();
}

void kafka_producer::check_delivery(rd_kafka_resp_err_t produce_code, const std::string& action) {
  if (failures_.empty()) return client_.check(produce_code, action);
  // A purge is only the consequence of another error.
  const auto cause = std::ranges::find_if(
      failures_, [](const failed_delivery& each) { return each.code != RD_KAFKA_RESP_ERR__PURGE_QUEUE; });
  client_.check(cause == failures_.end() ? RD_KAFKA_RESP_ERR__PURGE_QUEUE : cause->code, action);
}

void kafka_producer::init_transactions() {
  call_coordinator("start transactions", rd_kafka_init_transactions);
}

void kafka_producer::begin_transaction() {
  call_coordinator("begin a transaction",
                   [](rd_kafka_t* handle, int /*timeout_ms*/) { return rd_kafka_begin_transaction(handle); });
}

void kafka_producer::commit_transaction() {
  call_coordinator("commit a transaction", rd_kafka_commit_transaction);
}

/// A call that has timed out goes on when it is made again. In the end a new connection takes over, and the
/// marker tells what became of a commit.
void kafka_producer::call_coordinator(const std::string& action,
                                      rd_kafka_error_t* (*call)(rd_kafka_t*, int)) {
  constexpr int timeout_ms = 500;
  // A call makes several requests, so a short request timeout does not limit it.
  const auto deadline =
      remote_link::clock::now() +
      std::max<std::chrono::milliseconds>(client_.get_request_timeout(), std::chrono::seconds(20));
  while (true) {
    const std::unique_ptr<rd_kafka_error_t, destroyer<rd_kafka_error_destroy>> failed(
        call(client_.get(), timeout_ms));
    if (!failed) return;
    if (rd_kafka_error_is_fatal(failed.get()) != 0) {
      throw error(link_.peer() + ": cannot " + action + ": " +
                  client_.without_secrets(rd_kafka_error_string(failed.get())));
    }
    if (rd_kafka_error_is_retriable(failed.get()) == 0 || remote_link::clock::now() >= deadline)
      client_.check(rd_kafka_error_code(failed.get()), action);
    link_.check_stop();
    report_connection_error();
  }
}

void kafka_producer::report_connection_error() {
  if (const auto cause = client_.take_connection_error()) link_.report(*cause);
}

}  // namespace weir::runtime
