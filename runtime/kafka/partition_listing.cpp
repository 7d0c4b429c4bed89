#include "weir/runtime/kafka/partition_listing.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/kafka/topic_pattern.hpp"

namespace weir::runtime {
namespace {

using position_kind = kafka_position::kind;

offset_map make_offset_map(const std::vector<topic_partition>& partitions, std::int64_t offset) {
  offset_map offsets;
  for (const topic_partition& each : partitions) offsets[each] = offset;
  return offsets;
}

bool needs_group_offsets(const kafka_source_options& options) {
  const auto reads_group = [](const kafka_position& position) {
    return position.at == position_kind::committed || position.at == position_kind::offsets;
  };
  return options.properties.contains("group.id") &&
         (reads_group(options.start) || (options.end && reads_group(*options.end)));
}

/// The offset that each partition has for a position; negative where it has none. As in Flink, a partition
/// that specific offsets do not name has the group's offset.
offset_map resolve_position(kafka_client& client, const std::vector<topic_partition>& partitions,
                            const kafka_position& position, const offset_map& group_offsets) {
  if (position.at == position_kind::time) {
    return client.offsets_at(
        make_offset_map(partitions, std::max<std::int64_t>(position.time.time_since_epoch().count(), 0)));
  }
  offset_map offsets = group_offsets;
  for (const auto& [partition, offset] : position.offsets) {
    const topic_partition named{partitions.front().topic, partition};
    if (!offsets.contains(named)) {
      throw pipeline_error(
          fmt::format("an offset is given for partition {}, but Kafka topic '{}' has partitions 0 to {}",
                      partition, printable(named.topic), partitions.size() - 1));
    }
    offsets[named] = offset;
  }
  return offsets;
}

/// Applies "auto.offset.reset" if the log does not have the group's offset.
void start_at_group_offset(partition_range& range, std::int64_t offset, const kafka_source_options& options) {
  if (offset >= range.low && offset <= range.high) {
    range.start = offset;
    return;
  }
  const std::string group = printable(options.properties.at("group.id"));
  const std::string cause =
      offset < 0
          ? fmt::format("group '{}' has no committed offset", group)
          : fmt::format("the offset {} of group '{}' is outside the log, which starts at {} and ends at {}",
                        offset, group, range.low, range.high);
  const offset_reset reset = get_offset_reset(options.properties);
  if (reset == offset_reset::none || (reset == offset_reset::unset && offset >= 0)) {
    range.position_error =
        fmt::format("{}; set {} to earliest or latest", cause,
                    options.names.get_name("the property auto.offset.reset", "properties.auto.offset.reset"));
    return;
  }
  if (reset == offset_reset::latest) range.start = range.high;
  if (offset >= 0)
    range.position_notice = cause + "; reading from its " + (reset == offset_reset::latest ? "end" : "start");
}

/// `offset` is the group's unless `is_named`. As in Flink, a group's offset outside the log means the
/// earliest.
void start_at_specific_offset(partition_range& range, std::int64_t offset, bool is_named) {
  if (is_named || (offset >= range.low && offset <= range.high)) {
    range.start = offset;
    if (offset > range.high)
      range.position_error =
          fmt::format("offset {} is to be read next, but the log ends at {}", offset, range.high);
  } else if (offset >= 0) {
    range.position_notice = fmt::format(
        "the group's offset {} is outside the log, which starts at {} and ends at {}; reading from its start",
        offset, range.low, range.high);
  }
}

void set_start(partition_range& range, std::int32_t partition, std::int64_t offset,
               const kafka_source_options& options) {
  switch (options.start.at) {
    case position_kind::earliest:
      break;
    case position_kind::latest:
      range.start = range.high;
      break;
    case position_kind::committed:
      start_at_group_offset(range, offset, options);
      break;
    case position_kind::time:
      range.start = offset >= 0 ? offset : range.high;
      break;
    case position_kind::offsets:
      start_at_specific_offset(range, offset, options.start.offsets.contains(partition));
      break;
  }
}

void set_end(partition_range& range, std::int32_t partition, std::int64_t offset,
             const kafka_source_options& options) {
  const position_kind kind = options.end->at;
  if (kind == position_kind::latest || (kind == position_kind::time && offset < 0)) {
    range.end = range.high;
  } else {
    range.end = offset >= 0 ? offset : range.low;
  }
  if (kind == position_kind::offsets && !options.end->offsets.contains(partition) && range.end < range.high) {
    range.position_notice +=
        fmt::format("{}{} does not name it, so its messages from offset {} on are not read",
                    range.position_notice.empty() ? "" : "; ",
                    options.names.get_name("the end position", "scan.bounded.specific-offsets"),
                    std::max(range.end, range.low));
  }
  if (kind == position_kind::committed && offset < 0 && range.low < range.high) {
    range.position_error = fmt::format("group '{}' has no committed offset to end at",
                                       printable(options.properties.at("group.id")));
  }
}

std::map<topic_partition, partition_range> survey(kafka_client& client, const kafka_source_options& options) {
  const std::map<std::string, std::int32_t> counts = count_partitions(client, options);
  for (const std::string& topic : options.topics) {
    if (!counts.contains(topic) || counts.at(topic) == 0)
      throw pipeline_error(printable(kafka_peer(options.properties) + " has no topic '" + topic + "'"));
  }
  const std::vector<topic_partition> partitions = list_partitions(counts);
  // In this order, a group's offset is not beyond the end, and a message that arrives before a time is looked
  // up does not fall between the two.
  offset_map group_offsets = make_offset_map(partitions, RD_KAFKA_OFFSET_INVALID);
  if (needs_group_offsets(options)) group_offsets = client.committed(group_offsets);
  const offset_map highs = client.offsets_at(make_offset_map(partitions, RD_KAFKA_OFFSET_END));
  const offset_map lows = client.offsets_at(make_offset_map(partitions, RD_KAFKA_OFFSET_BEGINNING));
  const offset_map starts = resolve_position(client, partitions, options.start, group_offsets);
  const offset_map ends =
      options.end ? resolve_position(client, partitions, *options.end, group_offsets) : offset_map{};
  std::map<topic_partition, partition_range> ranges;
  for (const topic_partition& each : partitions) {
    partition_range& range = ranges[each] = {lows.at(each), highs.at(each)};
    set_start(range, each.partition, starts.at(each), options);
    if (options.end) set_end(range, each.partition, ends.at(each), options);
  }
  return ranges;
}

}  // namespace

std::map<std::string, std::int32_t> count_partitions(kafka_client& client,
                                                     const kafka_source_options& options) {
  std::map<std::string, std::int32_t> counts = client.partition_counts(options.topics);
  if (!options.topics.empty()) return counts;
  const auto matches = make_topic_matcher(options.topic_pattern);
  // Kafka's own topics start with two underscores.
  std::erase_if(counts,
                [&](const auto& entry) { return entry.first.starts_with("__") || !matches(entry.first); });
  return counts;
}

std::vector<topic_partition> list_partitions(const std::map<std::string, std::int32_t>& partition_counts) {
  std::vector<topic_partition> partitions;
  for (const auto& [topic, count] : partition_counts) {
    for (std::int32_t i = 0; i < count; ++i) partitions.push_back({topic, i});
  }
  return partitions;
}

std::map<topic_partition, partition_range> survey_partitions(const kafka_source_options& options) {
  remote_link link(kafka_peer(options.properties), {});
  kafka_client client(RD_KAFKA_CONSUMER, with_manual_offsets(options.properties), &link);
  return retry_call(link, [&] { return survey(client, options); });
}

}  // namespace weir::runtime
