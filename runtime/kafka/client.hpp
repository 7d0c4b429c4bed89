#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include <librdkafka/rdkafka.h>

#include "weir/runtime/kafka/properties.hpp"
#include "weir/runtime/remote/remote_link.hpp"

namespace weir::runtime {

inline constexpr rd_kafka_resp_err_t kafka_ok = RD_KAFKA_RESP_ERR_NO_ERROR;

using kafka_queue = std::unique_ptr<rd_kafka_queue_t, destroyer<rd_kafka_queue_destroy>>;
using kafka_event = std::unique_ptr<rd_kafka_event_t, destroyer<rd_kafka_event_destroy>>;
using kafka_message_ptr = std::unique_ptr<rd_kafka_message_t, destroyer<rd_kafka_message_destroy>>;
using kafka_partition_list =
    std::unique_ptr<rd_kafka_topic_partition_list_t, destroyer<rd_kafka_topic_partition_list_destroy>>;

inline std::optional<std::string_view> view_bytes(const void* bytes, std::size_t size) {
  if (bytes == nullptr) return std::nullopt;
  return std::string_view(static_cast<const char*>(bytes), size);
}

struct topic_partition {
  std::string topic;
  std::int32_t partition = 0;

  /// As "topic/partition", which is also the id of its split.
  std::string text() const { return topic + '/' + std::to_string(partition); }
  static topic_partition parse(const std::string& text);

  bool operator<(const topic_partition& other) const {
    return std::tie(topic, partition) < std::tie(other.topic, other.partition);
  }
};

using offset_map = std::map<topic_partition, std::int64_t>;
kafka_partition_list to_list(const offset_map& offsets);

/// A request has failed in a way that waiting will not mend.
class kafka_refusal : public pipeline_error {
 public:
  using pipeline_error::pipeline_error;
};

/// A librdkafka handle that prints nothing, and whose messages hold no secret. Its requests block, and throw
/// `outage` or `kafka_refusal`.
class kafka_client {
 public:
  using delivery_handler = std::function<void(const rd_kafka_message_t&)>;

  /// With a `link`, its stop or a connection error interrupts a request.
  kafka_client(rd_kafka_type_t type, kafka_properties properties, const remote_link* link = nullptr,
               delivery_handler on_delivery = {});
  kafka_client(const kafka_client&) = delete;
  kafka_client& operator=(const kafka_client&) = delete;

  rd_kafka_t* get() const { return handle_->get(); }

  /// Valid as long as the client.
  rd_kafka_topic_t* topic(const std::string& name);

  /// What has gone wrong with a connection since the last call, if anything.
  std::optional<std::string> take_connection_error();

  /// "request.timeout.ms".
  std::chrono::milliseconds get_request_timeout() const {
    return std::chrono::milliseconds(request_timeout_ms_);
  }

  /// Each topic's number of partitions. A named topic that does not exist is left out; no name means all.
  std::map<std::string, std::int32_t> partition_counts(const std::vector<std::string>& topics);

  /// The id of the partition's leader. Throws `outage` if it has none.
  std::int32_t find_leader(const topic_partition& of);

  /// Takes a time in milliseconds, RD_KAFKA_OFFSET_BEGINNING or RD_KAFKA_OFFSET_END for each partition. Gives
  /// RD_KAFKA_OFFSET_END where no message is as late as the time.
  offset_map offsets_at(const offset_map& times);

  /// The group's offsets, which are negative where it has none.
  offset_map committed(const offset_map& partitions);

  std::string without_secrets(const std::string& text) const;

  /// Throws unless the code is `kafka_ok`.
  void check(rd_kafka_resp_err_t code, const std::string& action);

 private:
  /// A request that was abandoned keeps the handle alive.
  struct native_handle {
    std::unique_ptr<rd_kafka_t, void (*)(rd_kafka_t*)> client;
    std::map<std::string, std::unique_ptr<rd_kafka_topic_t, destroyer<rd_kafka_topic_destroy>>> topics{};

    rd_kafka_t* get() const { return client.get(); }
  };
  using metadata_ptr = std::unique_ptr<const rd_kafka_metadata_t, destroyer<rd_kafka_metadata_destroy>>;
  using offset_request = rd_kafka_resp_err_t (*)(rd_kafka_t*, rd_kafka_topic_partition_list_t*, int);

  /// Returns `request(handle, timeout_ms)`. After a connection error it throws as `check` does for `action`.
  template <class Request>
  auto run_request(const std::string& action, Request request);
  /// For all topics if `only_topic` is null.
  metadata_ptr request_metadata(rd_kafka_topic_t* only_topic);
  offset_map request_offsets(offset_request request, const offset_map& partitions, const std::string& action);

  kafka_properties properties_;
  const remote_link* link_;
  delivery_handler on_delivery_;
  const int request_timeout_ms_;

  std::mutex mutex_;
  std::optional<std::string> connection_error_;
  bool credentials_refused_ = false;
  std::shared_ptr<native_handle> handle_;
};

/// Makes a request until it is answered.
template <class Request>
auto retry_call(remote_link& link, Request request) {
  while (true) {
    try {
      return request();
    } catch (const outage& cause) {
      link.wait_out(cause.what());
    }
  }
}

/// Has librdkafka fetch a partition into a queue for as long as it lives.
class partition_feed {
 public:
  /// `on_ready` is called, on one of librdkafka's threads, when the empty queue gets something.
  partition_feed(kafka_client& client, const topic_partition& of, std::int64_t offset,
                 std::function<void()> on_ready = {});
  partition_feed(const partition_feed&) = delete;
  partition_feed& operator=(const partition_feed&) = delete;
  ~partition_feed();

  rd_kafka_queue_t* queue() const { return queue_.get(); }

 private:
  rd_kafka_topic_t* topic_;
  std::int32_t partition_;
  std::function<void()> on_ready_;
  kafka_queue queue_;
};

}  // namespace weir::runtime
