#pragma once

#include <semaphore>
#include <thread>

#include "weir/runtime/kafka/partition_listing.hpp"

namespace weir::runtime {

/// What the cluster's metadata says about a partition that is being read.
struct partition_presence {
  /// Set while the metadata lacks the partition. A broker may be out of date, so that need not be a deletion.
  std::optional<remote_link::clock::time_point> missing_since;
  /// It has been missing for "topic.metadata.propagation.max.ms", and still is.
  bool is_deleted = false;
  int deletion_count = 0;
};

/// What the partitions of one source instance share: a client, a decoder, and a thread for the requests that
/// block. It joins no consumer group, since the job assigns the partitions.
class kafka_consumer {
 public:
  /// `partitions` is about how many this instance reads; they share its memory.
  kafka_consumer(const kafka_source_options& options, const environment& job, std::size_t partitions,
                 message_decoder decoding);
  kafka_consumer(const kafka_consumer&) = delete;
  kafka_consumer& operator=(const kafka_consumer&) = delete;
  /// Gives commits a moment to arrive.
  ~kafka_consumer();

  kafka_client& client() { return client_; }
  const message_decoder decode;

  /// Throws what the brokers have refused for good.
  void check();

  void begin_reading(const topic_partition& of);

  /// Whether a partition that was read up to `offset` is known to have had no more. After an outage that
  /// takes a look at its end.
  bool is_caught_up(const topic_partition& of, std::int64_t offset);

  /// The job is woken when the presence changes.
  partition_presence get_presence(const topic_partition& of);
  void report_missing(const topic_partition& of);

  /// librdkafka stops fetching for a full queue, and may then sleep for a second; any request to the broker
  /// wakes it. So a reader calls this when its queue has gone from full to having room.
  void resume_fetching(const topic_partition& of);
  std::size_t queue_messages() const { return queue_messages_; }
  std::size_t queue_bytes() const { return queue_bytes_; }

  void commit(const topic_partition& of, std::int64_t offset);

  /// The ids of the partitions that the last search found, once.
  std::vector<std::string> take_discovered();

 private:
  using clock = remote_link::clock;

  struct partition_state {
    /// Its end after the last outage.
    std::int64_t known_end = 0;
    partition_presence presence;
  };

  void serve();
  void serve_once();
  void probe();
  void send_commits(std::chrono::milliseconds timeout);
  void refresh_metadata();
  /// Empties a member under the lock, and returns its offsets without those of missing partitions.
  offset_map take_present(offset_map& offsets);

  const kafka_source_options& options_;
  const std::function<void()> wake_;
  const std::size_t queue_messages_;
  const std::size_t queue_bytes_;
  const std::chrono::milliseconds deletion_delay_;
  /// Released when the thread has work. librdkafka does so while it holds its own locks.
  std::counting_semaphore<> work_signal_{0};
  remote_link link_;
  kafka_client client_;

  /// These belong to the thread.
  kafka_queue error_events_;
  kafka_queue commit_replies_;
  bool committing_ = false;
  bool commit_failed_ = false;

  std::mutex mutex_;
  std::exception_ptr failure_;
  bool in_outage_ = false;
  clock::time_point next_refresh_;
  std::map<topic_partition, partition_state> partitions_;
  offset_map to_resume_;
  offset_map to_commit_;
  std::vector<std::string> discovered_;
  std::jthread thread_;
};

/// Whether the source looks for new partitions.
bool discovers(const kafka_source_options& options);

}  // namespace weir::runtime
