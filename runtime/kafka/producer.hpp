#pragma once

#include "weir/runtime/kafka/client.hpp"
#include "weir/runtime/kafka/message_encoder.hpp"

namespace weir::runtime {

/// An idempotent producer. After a broker has refused a batch it must be replaced. Its later batches
/// fail too, because of the gap in their sequence numbers. Its calls block.
class kafka_producer {
 public:
  struct failed_delivery {
    std::size_t message_index;
    rd_kafka_resp_err_t code;
  };

  /// `transactional_id` may be empty.
  kafka_producer(const kafka_properties& properties, const std::string& transactional_id, remote_link& link);

  /// Waits until the topic exists.
  rd_kafka_topic_t* await_topic(std::string_view name);

  /// Queues a message, or returns why it cannot. `message_index` identifies it among the failures.
  rd_kafka_resp_err_t produce(rd_kafka_topic_t* topic, std::int32_t partition, const staged_message& message,
                              std::size_t message_index);

  /// Waits until each message has been acknowledged or has failed. Returns whether none has ever failed.
  bool flush();
  const std::vector<failed_delivery>& get_failures() const { return failures_; }

  /// Throws `outage` or `kafka_refusal` if a delivery has failed or `produce_code` is an error.
  void check_delivery(rd_kafka_resp_err_t produce_code, const std::string& action);

  /// Fences the earlier producer with this id, and aborts its transaction or waits for its commit.
  void init_transactions();
  void begin_transaction();
  void commit_transaction();

 private:
  void call_coordinator(const std::string& action, rd_kafka_error_t* (*call)(rd_kafka_t*, int));
  void report_connection_error();

  remote_link& link_;
  std::vector<failed_delivery> failures_;
  std::map<std::string, rd_kafka_topic_t*, std::less<>> topics_;
  kafka_client client_;
};

}  // namespace weir::runtime
