#include "weir/runtime/kafka/client.hpp"

#include <algorithm>
#include <array>
#include <span>

#include <fmt/format.h>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/kafka/zero_timestamp.hpp"
#include "weir/runtime/remote/blocking_call.hpp"

namespace weir::runtime {
namespace {

/// librdkafka reports any failure during the SASL handshake as an authentication error, also a closed
/// connection or a timeout. Only the text tells them from the broker's refusal.
bool is_login_refusal(int code, std::string_view cause) {
  constexpr std::array<std::string_view, 3> transport_errors{"failed: Local: ", ": Disconnected",
                                                             "SASL authentication failure: "};
  return code == RD_KAFKA_RESP_ERR__AUTHENTICATION &&
         std::ranges::none_of(transport_errors, [&](std::string_view part) { return cause.contains(part); });
}

bool is_permanent(rd_kafka_resp_err_t code) {
  constexpr std::array permanent{RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED,
                                 RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED,
                                 RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED,
                                 RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
                                 RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION,
                                 RD_KAFKA_RESP_ERR_INVALID_REQUIRED_ACKS,
                                 RD_KAFKA_RESP_ERR_POLICY_VIOLATION,
                                 RD_KAFKA_RESP_ERR_UNSUPPORTED_VERSION,
                                 RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE,
                                 RD_KAFKA_RESP_ERR__INVALID_ARG,
                                 RD_KAFKA_RESP_ERR__FENCED,
                                 RD_KAFKA_RESP_ERR__FATAL};
  return std::ranges::contains(permanent, code);
}

}  // namespace

topic_partition topic_partition::parse(const std::string& text) {
  const std::size_t slash = text.rfind('/');
  return {text.substr(0, slash), std::stoi(text.substr(slash + 1))};
}

kafka_partition_list to_list(const offset_map& offsets) {
  kafka_partition_list list(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size())));
  for (const auto& [of, offset] : offsets)
    rd_kafka_topic_partition_list_add(list.get(), of.topic.c_str(), of.partition)->offset = offset;
  return list;
}

kafka_client::kafka_client(rd_kafka_type_t type, kafka_properties properties, const remote_link* link,
                           delivery_handler on_delivery)
    : properties_(std::move(properties)),
      link_(link),
      on_delivery_(std::move(on_delivery)),
      request_timeout_ms_(
          static_cast<int>(find_integer(properties_, "request.timeout.ms").value_or(30'000))) {
  properties_.try_emplace("client.id", "weir");
  properties_.try_emplace("socket.keepalive.enable", "true");
  properties_.try_emplace("socket.nagle.disable", "true");
  properties_.try_emplace("reconnect.backoff.max.ms", "1000");
  kafka_configuration settings = make_configuration(properties_);
  rd_kafka_conf_set_opaque(settings.get(), this);
  rd_kafka_conf_set_error_cb(settings.get(), [](rd_kafka_t*, int code, const char* cause, void* opaque) {
    auto& self = *static_cast<kafka_client*>(opaque);
    const std::scoped_lock lock(self.mutex_);
    // That all brokers are down says less than the error before it.
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN && self.connection_error_) return;
    self.connection_error_ = self.without_secrets(cause);
    self.credentials_refused_ = is_login_refusal(code, cause);
  });
  if (on_delivery_) {
    add_zero_timestamp_interceptor(*settings);
    rd_kafka_conf_set_dr_msg_cb(settings.get(),
                                [](rd_kafka_t*, const rd_kafka_message_t* sent, void* opaque) {
                                  static_cast<kafka_client*>(opaque)->on_delivery_(*sent);
                                });
  }
  std::array<char, 512> cause{};
  handle_ = std::make_shared<native_handle>(
      native_handle{{rd_kafka_new(type, settings.get(), cause.data(), cause.size()), [](rd_kafka_t* client) {
                       rd_kafka_destroy_flags(client, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
                     }}});
  if (get() == nullptr)
    throw pipeline_error("cannot set up a Kafka client: " + without_secrets(cause.data()));
  std::ignore = settings.release();
}

template <class Request>
auto kafka_client::run_request(const std::string& action, Request request) {
  if (link_ == nullptr) return request(get(), request_timeout_ms_);
  // librdkafka waits for a connection until the timeout, so a request is abandoned to report an outage at
  // once. While that one still runs, the outage is known. Later requests then run to a shorter timeout, which
  // bounds the number of threads.
  constexpr int outage_timeout_ms = 10'000;
  const bool has_pending_request = handle_.use_count() > 1;
  const int timeout_ms =
      has_pending_request ? std::min(request_timeout_ms_, outage_timeout_ms) : request_timeout_ms_;
  const auto check_connection = [&] {
    rd_kafka_poll(get(), 0);
    std::unique_lock lock(mutex_);
    if (!connection_error_ || (has_pending_request && !credentials_refused_)) return;
    lock.unlock();
    check(RD_KAFKA_RESP_ERR__TRANSPORT, action);
  };
  return call_until_stopped(
      *link_,
      [handle = handle_, request = std::move(request), timeout_ms] {
        return request(handle->get(), timeout_ms);
      },
      check_connection);
}

rd_kafka_topic_t* kafka_client::topic(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  auto& known = handle_->topics[name];
  if (!known) known.reset(rd_kafka_topic_new(get(), name.c_str(), nullptr));
  if (!known) throw kafka_refusal("'" + printable(name, 80) + "' cannot name a Kafka topic");
  return known.get();
}

std::optional<std::string> kafka_client::take_connection_error() {
  rd_kafka_poll(get(), 0);
  const std::scoped_lock lock(mutex_);
  return std::exchange(connection_error_, std::nullopt);
}

std::string kafka_client::without_secrets(const std::string& text) const {
  return hide_secrets(text, properties_);
}

void kafka_client::check(rd_kafka_resp_err_t code, const std::string& action) {
  if (code == kafka_ok) return;
  const bool timed_out = code == RD_KAFKA_RESP_ERR__TIMED_OUT;
  const std::optional<std::string> connection_error = take_connection_error();
  const bool names_cause = is_permanent(code) && code != RD_KAFKA_RESP_ERR__FATAL;
  std::string text = "cannot " + action + ": " +
                     (connection_error && !names_cause ? *connection_error : rd_kafka_err2str(code));
  if (timed_out && !connection_error) text += fmt::format(" (request.timeout.ms is {})", request_timeout_ms_);
  const std::scoped_lock lock(mutex_);
  if (is_permanent(code) || (connection_error && credentials_refused_))
    throw kafka_refusal(printable(kafka_peer(properties_) + ": " + text));
  throw outage(text);
}

kafka_client::metadata_ptr kafka_client::request_metadata(rd_kafka_topic_t* only_topic) {
  const std::string action = "list partitions";
  auto [code, metadata] = run_request(action, [only_topic](rd_kafka_t* client, int timeout_ms) {
    const rd_kafka_metadata_t* answer = nullptr;
    const rd_kafka_resp_err_t result =
        rd_kafka_metadata(client, only_topic == nullptr ? 1 : 0, only_topic, &answer, timeout_ms);
    return std::pair(result, metadata_ptr(answer));
  });
  check(code, action);
  return std::move(metadata);
}

std::map<std::string, std::int32_t> kafka_client::partition_counts(const std::vector<std::string>& topics) {
  std::map<std::string, std::int32_t> counts;
  const auto add_counts = [&](rd_kafka_topic_t* only_topic) {
    const metadata_ptr metadata = request_metadata(only_topic);
    for (const rd_kafka_metadata_topic_t& each : std::span(metadata->topics, metadata->topic_cnt)) {
      if (each.err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) continue;
      if (only_topic != nullptr) check(each.err, "use topic '" + std::string(each.topic) + "'");
      counts[each.topic] = each.partition_cnt;
    }
  };
  for (const std::string& name : topics) add_counts(topic(name));
  if (topics.empty()) add_counts(nullptr);
  return counts;
}

std::int32_t kafka_client::find_leader(const topic_partition& of) {
  const metadata_ptr metadata = request_metadata(topic(of.topic));
  for (const rd_kafka_metadata_topic_t& each : std::span(metadata->topics, metadata->topic_cnt)) {
    for (const rd_kafka_metadata_partition_t& partition : std::span(each.partitions, each.partition_cnt)) {
      if (partition.id == of.partition && partition.leader >= 0) return partition.leader;
    }
  }
  throw outage("partition " + of.text() + " has no leader");
}

offset_map kafka_client::offsets_at(const offset_map& times) {
  return request_offsets(rd_kafka_offsets_for_times, times, "look up the offsets");
}

offset_map kafka_client::committed(const offset_map& partitions) {
  return request_offsets(rd_kafka_committed, partitions, "read the group's offsets");
}

offset_map kafka_client::request_offsets(offset_request request, const offset_map& partitions,
                                         const std::string& action) {
  if (partitions.empty()) return {};
  const std::shared_ptr<rd_kafka_topic_partition_list_t> list = to_list(partitions);
  check(run_request(action,
                    [request, list](rd_kafka_t* client, int timeout_ms) {
                      return request(client, list.get(), timeout_ms);
                    }),
        action);
  offset_map offsets;
  for (const rd_kafka_topic_partition_t& each : std::span(list->elems, list->cnt)) {
    const topic_partition of{each.topic, each.partition};
    check(each.err, action + " of " + of.text());
    offsets[of] = each.offset;
  }
  return offsets;
}

partition_feed::partition_feed(kafka_client& client, const topic_partition& of, std::int64_t offset,
                               std::function<void()> on_ready)
    : topic_(client.topic(of.topic)),
      partition_(of.partition),
      on_ready_(std::move(on_ready)),
      queue_(rd_kafka_queue_new(client.get())) {
  if (on_ready_) {
    rd_kafka_queue_cb_event_enable(
        queue(), [](rd_kafka_t*, void* self) { static_cast<partition_feed*>(self)->on_ready_(); }, this);
  }
  if (rd_kafka_consume_start_queue(topic_, partition_, offset, queue()) != 0)
    throw error("cannot read " + of.text() + ": " + rd_kafka_err2str(rd_kafka_last_error()));
}

partition_feed::~partition_feed() {
  rd_kafka_queue_cb_event_enable(queue(), nullptr, nullptr);
  rd_kafka_consume_stop(topic_, partition_);
}

}  // namespace weir::runtime
