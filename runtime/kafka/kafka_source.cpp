#include "weir/runtime/kafka/kafka_source.hpp"

#include <set>

#include <fmt/core.h>

#include "weir/runtime/checkpoint/uncommitted.hpp"
#include "weir/runtime/codec/codec.hpp"
#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/kafka/consumer.hpp"
#include "weir/runtime/kafka/topic_pattern.hpp"

namespace weir::runtime {

WEIR_RECORD(topic_partition, topic, partition)
WEIR_RECORD(partition_range, low, high, start, end, position_error, position_notice)

namespace {

/// What all instances of a source share.
struct source_setup {
  kafka_source_options options;
  message_input format;
  batch_pool batches{format.type};
  /// Held during a call of `on_bad_record`.
  std::mutex reporting{};
};

std::string describe_partition(const topic_partition& of) {
  return fmt::format("Kafka topic '{}', partition {}", printable(of.topic), of.partition);
}

bool is_missing_partition(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION || code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC ||
         code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
}

std::string describe_gap(const topic_partition& of, std::int64_t offset, std::int64_t low,
                         std::int64_t high) {
  if (offset < low) {
    return fmt::format("{}: offsets {} to {} were deleted before they were read", describe_partition(of),
                       offset, low - 1);
  }
  return fmt::format("{}: offset {} is to be read next, but the log ends at {}; it was truncated or replaced",
                     describe_partition(of), offset, high);
}

class partition_reader final : public split_reader {
 public:
  partition_reader(source_setup& setup, std::shared_ptr<kafka_consumer> consumer, topic_partition of,
                   const partition_range& range, const split_context& context)
      : setup_(setup),
        consumer_(std::move(consumer)),
        of_(std::move(of)),
        job_(context.job),
        counts_(context.counts),
        next_(range.start),
        end_(range.end),
        earliest_(range.low) {}

  batch_ptr poll() override {
    consumer_->check();
    while (!finished()) {
      if (!feed_) {
        if (!check_presence()) return nullptr;
        consumer_->begin_reading(of_);
        feed_.emplace(consumer_->client(), of_, next_ >= 0 ? next_ : earliest_, job_.wake);
      }
      if (batch_ptr rows = read_queued()) return rows;
      if (!queue_was_empty_) continue;
      if (!consumer_->get_presence(of_).missing_since) return nullptr;
      stop_fetching();
    }
    feed_.reset();
    return nullptr;
  }

  bool finished() const override { return next_ >= end_; }
  bool caught_up() const override {
    return is_deleted() || (at_end_of_log_ && consumer_->is_caught_up(of_, next_));
  }
  /// A topic that the source names is expected back, and so blocks the watermark.
  bool is_deleted() const override { return is_deleted_ && setup_.options.topics.empty(); }
  bool is_remote() const override { return true; }

  void snapshot(byte_writer& out, checkpoint_id id) override {
    out.write(next_, end_);
    if (next_ >= 0) offsets_.note(id, next_);
  }

  void commit(checkpoint_id id) override {
    if (const auto covered = offsets_.commit(id)) consumer_->commit(of_, *covered);
  }

  bool needs_last_commit() const override { return true; }

 private:
  void stop_fetching() {
    feed_.reset();
    at_end_of_log_ = false;
    was_missing_ = true;
  }

  /// Whether the partition exists. After a deletion, its name can only stand for a new log.
  bool check_presence() {
    const partition_presence presence = consumer_->get_presence(of_);
    is_deleted_ = presence.is_deleted;
    if (std::exchange(deletion_count_, presence.deletion_count) != presence.deletion_count)
      handle_deletion("it was deleted; if it is created again, it is read from its start");
    return !presence.missing_since;
  }

  void handle_deletion(std::string_view notice) {
    if (end_ != no_end)
      throw data_error(fmt::format("{}: it was deleted before its end at offset {} was read",
                                   describe_partition(of_), end_));
    if (job_.notify) job_.notify(fmt::format("{}: {}", describe_partition(of_), notice));
    next_ = earliest_ = RD_KAFKA_OFFSET_BEGINNING;
    offsets_ = {};
  }

  /// Takes events from the queue. The batch call is safe here, as partitions are never paused or moved.
  std::vector<kafka_message_ptr> take_events() {
    std::vector<rd_kafka_message_t*> taken(job_.batch_limit);
    const std::size_t queued = rd_kafka_queue_length(feed_->queue());
    const auto count = rd_kafka_consume_batch_queue(feed_->queue(), 0, taken.data(), taken.size());
    std::vector<kafka_message_ptr> events(taken.begin(), taken.begin() + std::max<ssize_t>(count, 0));
    queue_was_empty_ = events.empty();
    if (queue_was_empty_) return events;

    std::size_t bytes = 0;
    for (const kafka_message_ptr& each : events) bytes += each->len;
    // The queue's size in bytes can only be estimated, so the limit is taken low.
    const std::size_t full =
        std::min(consumer_->queue_messages(), consumer_->queue_bytes() / 2 / (bytes / events.size() + 1) + 1);
    if (queued >= full && queued - std::min(queued, events.size()) < full) consumer_->resume_fetching(of_);
    return events;
  }

  /// Null if there was no message.
  batch_ptr read_queued() {
    std::vector<kafka_message_ptr> events = take_events();
    std::vector<kafka_message> messages;
    messages.reserve(events.size());
    for (const kafka_message_ptr& each : events) {
      at_end_of_log_ = each->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
      if (each->err != kafka_ok && !at_end_of_log_) {
        handle_error(*each);
        break;
      }
      was_missing_ = false;
      // The end of the log tells of transaction markers and compacted offsets, which are no messages.
      next_ = std::min(at_end_of_log_ ? each->offset : each->offset + 1, end_);
      if (!at_end_of_log_ && each->offset < end_) {
        messages.push_back({of_.topic, of_.partition, each->offset, view_bytes(each->key, each->key_len),
                            view_bytes(each->payload, each->len), each.get()});
      }
      if (finished()) break;
    }
    if (messages.empty()) return nullptr;
    batch_ptr rows = setup_.batches.acquire();
    std::vector<message_fault> faults;
    decode_report decoding_report;
    consumer_->decode(messages, *rows, faults, decoding_report);
    decoding_report.publish(counts_, *setup_.format.shown_notices, of_.text(), job_.notify);
    for (message_fault& each : faults) report(messages[each.message], std::move(each.cause), each.is_fatal);
    return rows;
  }

  void report(const kafka_message& message, std::string cause, bool is_fatal) {
    const std::string_view text = message.value.value_or("");
    if (!setup_.options.on_bad_record || is_fatal) {
      throw data_error(fmt::format("Kafka topic '{}', partition {}, offset {}: {}\n  {}",
                                   printable(of_.topic), of_.partition, message.offset, printable(cause),
                                   printable(text, 200)));
    }
    counts_.leave_out(left_out::malformed);
    const std::scoped_lock lock(setup_.reporting);
    setup_.options.on_bad_record({.input = of_.text(),
                                  .offset = static_cast<std::uint64_t>(message.offset),
                                  .cause = std::move(cause),
                                  .text = std::string(text)});
  }

  /// Throws, or ends the feed so that `poll` starts a new one.
  void handle_error(const rd_kafka_message_t& event) {
    if (is_missing_partition(event.err)) {
      consumer_->report_missing(of_);
      return stop_fetching();
    }
    kafka_client& client = consumer_->client();
    if (event.err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET && next_ < 0 && earliest_ >= 0) {
      earliest_ = RD_KAFKA_OFFSET_BEGINNING;
      return feed_.reset();
    }
    if (event.err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET && next_ >= 0) {
      const std::int64_t low = client.offsets_at({{of_, RD_KAFKA_OFFSET_BEGINNING}}).at(of_);
      const std::int64_t high = client.offsets_at({{of_, RD_KAFKA_OFFSET_END}}).at(of_);
      if (next_ > high && was_missing_) {
        handle_deletion("it was deleted and created again, and is read from its start");
        return feed_.reset();
      }
      if (next_ < low || next_ > high) throw checkpoint_error(describe_gap(of_, next_, low, high));
    }
    throw error("cannot read Kafka partition " + printable(of_.text()) + ": " +
                client.without_secrets(rd_kafka_message_errstr(&event)));
  }

  source_setup& setup_;
  std::shared_ptr<kafka_consumer> consumer_;
  topic_partition of_;
  const environment& job_;
  counters& counts_;
  /// RD_KAFKA_OFFSET_BEGINNING until something has been read.
  std::int64_t next_;
  std::int64_t end_;
  /// Where the log last began. Having librdkafka look that up would delay the start by half a second.
  std::int64_t earliest_;
  uncommitted<std::int64_t> offsets_;
  std::optional<partition_feed> feed_;
  bool queue_was_empty_ = false;
  bool at_end_of_log_ = false;
  /// The partition was missing, and nothing has been read from it since.
  bool was_missing_ = false;
  bool is_deleted_ = false;
  int deletion_count_ = 0;
};

class partition_watcher final : public split_watcher {
 public:
  explicit partition_watcher(std::shared_ptr<kafka_consumer> consumer) : consumer_(std::move(consumer)) {}

  std::vector<std::string> poll() override {
    consumer_->check();
    return consumer_->take_discovered();
  }

 private:
  std::shared_ptr<kafka_consumer> consumer_;
};

class kafka_source final : public source {
 public:
  kafka_source(message_input format, kafka_source_options options)
      : setup_{std::move(options), std::move(format)} {}

  std::vector<std::string> splits() override {
    const std::scoped_lock lock(mutex_);
    ranges_ = survey_partitions(setup_.options);
    std::vector<std::string> ids;
    for (const auto& entry : ranges_) ids.push_back(entry.first.text());
    return ids;
  }

  std::string findings() override {
    const std::scoped_lock lock(mutex_);
    byte_writer out;
    out.write(ranges_);
    return out.take();
  }

  void adopt(std::string_view findings) override {
    const std::scoped_lock lock(mutex_);
    byte_reader(findings).read(ranges_);
  }

  std::unique_ptr<split_watcher> watch(const environment& job) override {
    const std::scoped_lock lock(mutex_);
    return discovers(setup_.options) ? std::make_unique<partition_watcher>(consumer_for(job)) : nullptr;
  }

  std::unique_ptr<split_reader> open(const std::string& split, const split_context& context) override {
    const std::scoped_lock lock(mutex_);
    const topic_partition of = topic_partition::parse(split);
    const auto found = ranges_.find(of);
    partition_range range = found == ranges_.end() ? partition_range{} : found->second;
    // By the time of a rollback, the topic may have been deleted and created again.
    if (!opened_.insert(of).second) range.low = RD_KAFKA_OFFSET_BEGINNING;
    if (context.appeared_later) range.start = RD_KAFKA_OFFSET_BEGINNING;
    if (context.position == nullptr && !context.appeared_later) {
      if (!range.position_error.empty())
        throw pipeline_error(describe_partition(of) + ": " + range.position_error);
      if (!range.position_notice.empty() && context.job.notify)
        context.job.notify(describe_partition(of) + ": " + range.position_notice);
    }
    if (context.position != nullptr) {
      range.start = context.position->read<std::int64_t>();
      // A bounded job keeps the end that it first had.
      const auto end = context.position->read<std::int64_t>();
      if (setup_.options.end && end != no_end) range.end = end;
    }
    if (range.start >= 0 && range.start < std::min(range.low, range.end))
      throw checkpoint_error(describe_gap(of, range.start, range.low, range.high));
    return std::make_unique<partition_reader>(setup_, consumer_for(context.job), of, range, context);
  }

 private:
  std::shared_ptr<kafka_consumer> consumer_for(const environment& job) {
    std::erase_if(consumers_, [](const auto& entry) { return entry.second.expired(); });
    std::shared_ptr<kafka_consumer> consumer = consumers_[&job].lock();
    if (!consumer) {
      consumers_[&job] = consumer = std::make_shared<kafka_consumer>(
          setup_.options, job, (ranges_.size() + job.instances - 1) / job.instances, setup_.format.make());
    }
    return consumer;
  }

  source_setup setup_;
  std::mutex mutex_;
  /// Kept, so that a rollback before the first checkpoint starts where the job did.
  std::map<topic_partition, partition_range> ranges_;
  std::set<topic_partition> opened_;
  /// One for each running instance.
  std::map<const environment*, std::weak_ptr<kafka_consumer>> consumers_;
};

void check(const kafka_source_options& options) {
  check_kafka_properties(options.properties);
  if (options.topics.empty() == options.topic_pattern.empty())
    throw pipeline_error(fmt::format("a Kafka source needs either {} or {}",
                                     options.names.get_name("topics", "topic"),
                                     options.names.get_name("a topic pattern", "topic-pattern")));
  make_topic_matcher(options.topic_pattern);
  for (const kafka_position& each : {options.start, options.end.value_or(kafka_position::latest())}) {
    if (each.at == kafka_position::kind::committed && !options.properties.contains("group.id"))
      throw pipeline_error("a Kafka source needs " +
                           options.names.get_name("a group", "properties.group.id") +
                           " to use committed offsets");
    if (each.at == kafka_position::kind::offsets && options.topics.size() != 1)
      throw pipeline_error("offsets by partition need a Kafka source of one topic");
  }
  if (options.end && options.end->at == kafka_position::kind::earliest)
    throw pipeline_error("a Kafka source cannot end at its earliest message");
}

}  // namespace

node kafka_source_node(message_input format, kafka_source_options options) {
  check(options);
  node added{.kind = operator_types::kafka_source, .outputs = {{"", format.type}}};
  added.reads = std::make_shared<kafka_source>(std::move(format), std::move(options));
  return added;
}

}  // namespace weir::runtime
