#include "weir/runtime/kafka/kafka_sink.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "weir/runtime/kafka/marker_topic.hpp"
#include "weir/runtime/kafka/producer.hpp"

namespace weir::runtime {
namespace {

/// Whether the fault lies in a message, or in the batch that it was sent in.
bool is_message_error(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE || code == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE ||
         code == RD_KAFKA_RESP_ERR_INVALID_RECORD || code == RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP ||
         code == RD_KAFKA_RESP_ERR_INVALID_MSG;
}

/// The messages of one call of `publish`, and what has become of each.
class outgoing_messages {
 public:
  outgoing_messages(std::span<const chunk> chunks, const destination::rejection_handler& reject)
      : messages_(read_messages(chunks)), states_(messages_.size()), reject_(reject) {}

  std::size_t size() const { return messages_.size(); }
  const staged_message& operator[](std::size_t index) const { return messages_[index]; }

  /// A message that was delivered is sent again only if an earlier one with its key has since been, which
  /// would otherwise be the key's last value. A broker allows that after it has refused a producer's first
  /// batch.
  bool needs_sending(std::size_t index) const {
    if (states_[index].status != delivery_status::sent)
      return states_[index].status == delivery_status::pending;
    const auto last = last_resent_.find(get_key(index));
    return last != last_resent_.end() && last->second < index;
  }

  /// A broker refuses whole batches, so the messages of one are sent again one by one.
  bool needs_own_batch(std::size_t index) const { return states_[index].was_in_refused_batch; }

  void mark_sent(std::size_t index) {
    states_[index].status = delivery_status::sent;
    if (has_failed_ && messages_[index].key) last_resent_[get_key(index)] = index;
  }

  void mark_failed(std::size_t index, rd_kafka_resp_err_t code) {
    has_failed_ = true;
    states_[index].status = delivery_status::pending;
    if (is_message_error(code) && std::exchange(states_[index].was_in_refused_batch, true))
      reject(index, rd_kafka_err2str(code));
  }

  void mark_aborted() {
    for (message_state& state : states_) {
      if (state.status == delivery_status::sent) state.status = delivery_status::pending;
    }
  }

  void reject(std::size_t index, const std::string& cause) {
    reject_(cause, messages_[index].value.value_or(messages_[index].key.value_or("")));
    states_[index].status = delivery_status::rejected;
  }

 private:
  enum class delivery_status : std::uint8_t { pending, sent, rejected };
  struct message_state {
    delivery_status status = delivery_status::pending;
    bool was_in_refused_batch = false;
  };
  using topic_and_key = std::pair<std::string_view, std::optional<std::string_view>>;

  topic_and_key get_key(std::size_t index) const {
    return {messages_[index].metadata.topic, messages_[index].key};
  }

  std::vector<staged_message> messages_;
  std::vector<message_state> states_;
  const destination::rejection_handler& reject_;
  bool has_failed_ = false;
  std::map<topic_and_key, std::size_t> last_resent_;
};

class kafka_destination final : public destination {
 public:
  kafka_destination(kafka_sink_options options, remote_link& link)
      : options_(std::move(options)), link_(link) {
    if (options_.guarantee == delivery::at_least_once) connect();
  }

  std::uint64_t claim(const std::string& writer) override {
    transactional_id_ = options_.transactional_id_prefix + '-' + writer;
    connect();
    return read_marker(options_.properties, options_.marker_topic, transactional_id_, link_);
  }

  void publish(std::span<const chunk> chunks, const publication_marker* marker,
               const rejection_handler& reject) override {
    outgoing_messages messages(chunks, reject);
    while (true) {
      if (marker != nullptr) producer_->begin_transaction();
      const rd_kafka_resp_err_t produce_code = send_pending(messages);
      producer_->flush();
      if (std::ranges::none_of(producer_->get_failures(), is_message_error,
                               &kafka_producer::failed_delivery::code)) {
        producer_->check_delivery(produce_code, options_.topic.empty()
                                                    ? "write to a topic"
                                                    : "write to topic '" + options_.topic + "'");
        break;
      }
      for (const auto& [index, code] : producer_->get_failures()) messages.mark_failed(index, code);
      if (marker != nullptr) messages.mark_aborted();
      connect();
    }
    if (marker != nullptr) commit(marker->after);
  }

 private:
  void connect() {
    producer_.emplace(options_.properties, transactional_id_, link_);
    if (!options_.topic.empty()) default_topic_ = producer_->await_topic(options_.topic);
    if (!transactional_id_.empty()) producer_->init_transactions();
  }

  /// Stops at the first failure. Returns the error if the producer refuses a message that is not at fault.
  rd_kafka_resp_err_t send_pending(outgoing_messages& messages) {
    for (std::size_t index = 0; index < messages.size(); ++index) {
      if (!messages.needs_sending(index)) continue;
      const kafka_metadata& metadata = messages[index].metadata;
      if (const auto cause = find_metadata_error(metadata)) {
        messages.reject(index, *cause);
        continue;
      }
      if (messages.needs_own_batch(index) && !producer_->flush()) break;
      const rd_kafka_resp_err_t code =
          producer_->produce(metadata.topic.empty() ? default_topic_ : producer_->await_topic(metadata.topic),
                             options_.partition.value_or(RD_KAFKA_PARTITION_UA), messages[index], index);
      if (is_message_error(code)) {
        messages.reject(index, rd_kafka_err2str(code));
        continue;
      }
      if (code != kafka_ok) return code;
      if (messages.needs_own_batch(index) && !producer_->flush()) break;
      messages.mark_sent(index);
    }
    return kafka_ok;
  }

  std::optional<std::string> find_metadata_error(const kafka_metadata& metadata) const {
    if (metadata.time && *metadata.time < kafka_time())
      return fmt::format("its timestamp {} is before 1970", metadata.time->time_since_epoch().count());
    if (metadata.topic.empty())
      return default_topic_ == nullptr ? std::optional("it has no topic") : std::nullopt;
    if (options_.accepts_topic && !options_.accepts_topic(metadata.topic))
      return "its topic '" + metadata.topic + "' is not one of the table's";
    return std::nullopt;
  }

  void commit(std::uint64_t marker) {
    const std::string count = std::to_string(marker);
    const rd_kafka_resp_err_t code = producer_->produce(producer_->await_topic(options_.marker_topic),
                                                        marker_partition, {transactional_id_, count, {}}, 0);
    producer_->flush();
    producer_->check_delivery(code, "write to topic '" + options_.marker_topic + "'");
    producer_->commit_transaction();
  }

  kafka_sink_options options_;
  remote_link& link_;
  std::string transactional_id_;
  std::optional<kafka_producer> producer_;
  rd_kafka_topic_t* default_topic_ = nullptr;
};

}  // namespace

node kafka_sink_node(message_output format, kafka_sink_options options) {
  check_kafka_properties(options.properties);
  if (options.topic.empty() && !options.accepts_topic) throw pipeline_error("a Kafka sink needs a topic");
  return remote_sink_node(
      {.kind = operator_types::kafka_sink,
       .peer = kafka_peer(options.properties),
       .guarantee = options.guarantee,
       .make_encoder = [format = std::move(format)] { return make_message_encoder(format); },
       .connect = [options](remote_link& link) { return std::make_unique<kafka_destination>(options, link); },
       .on_rejected = options.on_rejected,
       .names = options.names});
}

}  // namespace weir::runtime
