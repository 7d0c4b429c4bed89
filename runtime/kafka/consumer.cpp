#include "weir/runtime/kafka/consumer.hpp"

#include "weir/runtime/core/thread.hpp"
#include "weir/runtime/time/timeout.hpp"

namespace weir::runtime {
namespace {

using namespace std::chrono_literals;

std::size_t get_partition_limit(const kafka_properties& properties, const std::string& name,
                                std::size_t total, std::size_t least, std::size_t partitions) {
  return find_integer(properties, name)
      .value_or(std::max(total / std::max<std::size_t>(partitions, 1), least));
}

kafka_properties make_consumer_properties(const kafka_properties& given, std::size_t messages,
                                          std::size_t bytes) {
  kafka_properties properties = with_manual_offsets(given);
  properties["queued.min.messages"] = std::to_string(messages);
  properties["queued.max.messages.kbytes"] = std::to_string(bytes >> 10U);
  // While a fetch waits for an empty partition, no other is sent to that broker.
  properties.try_emplace("fetch.wait.max.ms", "50");
  properties.try_emplace("fetch.error.backoff.ms", "100");
  // With no group to stay in, this only bounds how long a commit waits for the coordinator.
  properties.try_emplace("session.timeout.ms", "2000");
  return properties;
}

remote_link::clock::time_point get_next_discovery(const kafka_source_options& options) {
  return remote_link::clock::now() +
         clamp_timeout(discovers(options) ? options.discovery_interval : duration::max());
}

}  // namespace

bool discovers(const kafka_source_options& options) {
  return !options.end && options.discovery_interval.count() > 0;
}

kafka_consumer::kafka_consumer(const kafka_source_options& options, const environment& job,
                               std::size_t partitions, message_decoder decoding)
    : decode(std::move(decoding)),
      options_(options),
      wake_(job.wake),
      queue_messages_(
          get_partition_limit(options.properties, "queued.min.messages", 100'000, 1000, partitions)),
      queue_bytes_(
          get_partition_limit(options.properties, "queued.max.messages.kbytes", 65'536, 1024, partitions)
          << 10U),
      deletion_delay_(find_integer(options.properties, "topic.metadata.propagation.max.ms").value_or(30'000)),
      link_(kafka_peer(options.properties), job.instance == 0 ? job.notify : nullptr),
      client_(RD_KAFKA_CONSUMER, make_consumer_properties(options.properties, queue_messages_, queue_bytes_),
              &link_),
      error_events_(rd_kafka_queue_get_main(client_.get())),
      commit_replies_(rd_kafka_queue_new(client_.get())),
      next_refresh_(get_next_discovery(options)) {
  link_.reached();
  for (rd_kafka_queue_t* queue : {error_events_.get(), commit_replies_.get()}) {
    rd_kafka_queue_cb_event_enable(
        queue, [](rd_kafka_t*, void* signal) { static_cast<std::counting_semaphore<>*>(signal)->release(); },
        &work_signal_);
  }
  // An event may have been queued before its callback was set.
  work_signal_.release();
  thread_ = start_thread("the Kafka consumer", [this] { serve(); });
}

kafka_consumer::~kafka_consumer() {
  link_.stop();
  work_signal_.release();
  thread_.join();
  // One may be under way, and the last may wait behind it.
  for (int round = 0; round < 2 && !in_outage_; ++round) send_commits(1s);
  for (rd_kafka_queue_t* queue : {error_events_.get(), commit_replies_.get()})
    rd_kafka_queue_cb_event_enable(queue, nullptr, nullptr);
}

void kafka_consumer::check() {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

void kafka_consumer::begin_reading(const topic_partition& of) {
  const std::scoped_lock lock(mutex_);
  partitions_[of].known_end = 0;
}

bool kafka_consumer::is_caught_up(const topic_partition& of, std::int64_t offset) {
  const std::scoped_lock lock(mutex_);
  return !in_outage_ && offset >= partitions_[of].known_end;
}

partition_presence kafka_consumer::get_presence(const topic_partition& of) {
  const std::scoped_lock lock(mutex_);
  return partitions_[of].presence;
}

void kafka_consumer::report_missing(const topic_partition& of) {
  const std::scoped_lock lock(mutex_);
  auto& since = partitions_[of].presence.missing_since;
  since = since.value_or(clock::now());
  next_refresh_ = std::min(next_refresh_, clock::now() + 100ms);
  work_signal_.release();
}

void kafka_consumer::resume_fetching(const topic_partition& of) {
  const std::scoped_lock lock(mutex_);
  to_resume_[of] = RD_KAFKA_OFFSET_END;
  work_signal_.release();
}

void kafka_consumer::commit(const topic_partition& of, std::int64_t offset) {
  if (!options_.commits_offsets || !options_.properties.contains("group.id")) return;
  const std::scoped_lock lock(mutex_);
  to_commit_[of] = offset;
  work_signal_.release();
}

std::vector<std::string> kafka_consumer::take_discovered() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(discovered_, {});
}

offset_map kafka_consumer::take_present(offset_map& offsets) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(offsets, [&](const auto& entry) {
    const auto state = partitions_.find(entry.first);
    return state != partitions_.end() && state->second.presence.missing_since;
  });
  return std::exchange(offsets, {});
}

void kafka_consumer::serve() {
  try {
    while (!link_.stopped()) {
      try {
        serve_once();
      } catch (const outage& cause) {
        if (const std::scoped_lock lock(mutex_); !std::exchange(in_outage_, true)) wake_();
        link_.wait_out(cause.what());
      }
    }
  } catch (const link_stopped&) {
    return;
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    failure_ = std::current_exception();
    wake_();
  }
}

/// Commits and discovery come first, so that one unavailable partition does not stop them for the others.
void kafka_consumer::serve_once() {
  const auto get_next_refresh = [this] {
    const std::scoped_lock lock(mutex_);
    return next_refresh_;
  };
  if (!in_outage_) std::ignore = work_signal_.try_acquire_until(get_next_refresh());
  while (work_signal_.try_acquire()) {
  }
  link_.check_stop();
  if (client_.take_connection_error()) {
    if (const std::scoped_lock lock(mutex_); !std::exchange(in_outage_, true)) wake_();
  }
  send_commits(0ms);
  if (in_outage_ || clock::now() >= get_next_refresh()) refresh_metadata();
  if (in_outage_) probe();
  client_.offsets_at(take_present(to_resume_));
}

/// A connection has failed. That is an outage until the leaders of all partitions that exist answer.
void kafka_consumer::probe() {
  offset_map ends;
  std::unique_lock lock(mutex_);
  for (const auto& entry : partitions_) ends[entry.first] = RD_KAFKA_OFFSET_END;
  lock.unlock();
  ends = client_.offsets_at(take_present(ends));
  link_.reached();
  lock.lock();
  for (const auto& [of, end] : ends) partitions_[of].known_end = end;
  in_outage_ = false;
  wake_();
}

/// The checkpoint holds the offsets that count, so a failed commit is no failure of the job.
void kafka_consumer::send_commits(std::chrono::milliseconds timeout) {
  if (const offset_map offsets = committing_ ? offset_map{} : take_present(to_commit_); !offsets.empty()) {
    committing_ = rd_kafka_commit_queue(client_.get(), to_list(offsets).get(), commit_replies_.get(), nullptr,
                                        nullptr) == kafka_ok;
  }
  if (!committing_) return;
  const kafka_event reply(rd_kafka_queue_poll(commit_replies_.get(), static_cast<int>(timeout.count())));
  if (!reply) return;
  committing_ = false;
  // More offsets may have waited for this reply.
  work_signal_.release();
  const rd_kafka_resp_err_t code = rd_kafka_event_error(reply.get());
  if (!std::exchange(commit_failed_, code != kafka_ok) && commit_failed_)
    link_.notify(std::string("cannot commit offsets to the group: ") + rd_kafka_err2str(code));
}

/// Finds the partitions that have appeared, and those that are missing.
void kafka_consumer::refresh_metadata() {
  const std::map<std::string, std::int32_t> counts = count_partitions(client_, options_);
  const clock::time_point now = clock::now();
  const std::scoped_lock lock(mutex_);
  next_refresh_ = get_next_discovery(options_);
  for (auto& [of, state] : partitions_) {
    partition_presence& presence = state.presence;
    const auto count = counts.find(of.topic);
    if (count != counts.end() && of.partition < count->second) {
      presence.missing_since.reset();
      presence.is_deleted = false;
    } else if (count == counts.end() || count->second > 0) {
      presence.missing_since = presence.missing_since.value_or(now);
      if (now - *presence.missing_since >= deletion_delay_ && !std::exchange(presence.is_deleted, true))
        ++presence.deletion_count;
    }
    if (presence.missing_since)
      next_refresh_ = std::min(next_refresh_, now + (presence.is_deleted ? 10s : 1s));
  }
  if (discovers(options_)) {
    discovered_.clear();
    for (const topic_partition& each : list_partitions(counts)) discovered_.push_back(each.text());
  }
  wake_();
}

}  // namespace weir::runtime
