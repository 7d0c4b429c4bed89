#pragma once

#include "weir/runtime/kafka/client.hpp"
#include "weir/runtime/kafka/kafka_source.hpp"

namespace weir::runtime {

/// The end of a partition that is read for good.
inline constexpr std::int64_t no_end = std::numeric_limits<std::int64_t>::max();

/// Where a partition stood when the job started.
struct partition_range {
  /// Its earliest offset, and the one after its last.
  std::int64_t low = 0;
  std::int64_t high = 0;
  /// What the options ask for. The start may be RD_KAFKA_OFFSET_BEGINNING.
  std::int64_t start = RD_KAFKA_OFFSET_BEGINNING;
  std::int64_t end = no_end;
  /// These apply only to a start without a checkpoint: why the options give no position, and why the start or
  /// the end is not the expected one.
  std::string position_error{};
  std::string position_notice{};
};

/// The number of partitions that each of the source's topics has now. It is 0 while a topic has no leader.
std::map<std::string, std::int32_t> count_partitions(kafka_client& client,
                                                     const kafka_source_options& options);

std::vector<topic_partition> list_partitions(const std::map<std::string, std::int32_t>& partition_counts);

/// Waits for the brokers. Throws pipeline_error if they never answer, or if a topic or a partition that the
/// options name does not exist.
std::map<topic_partition, partition_range> survey_partitions(const kafka_source_options& options);

}  // namespace weir::runtime
