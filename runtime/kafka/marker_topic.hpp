#pragma once

#include "weir/runtime/kafka/client.hpp"

namespace weir::runtime {

/// All markers go to this partition of their topic, with the transactional id as key and a decimal value.
/// Offsets in a consumer group would be simpler, but they expire.
inline constexpr std::int32_t marker_partition = 0;

/// The last committed marker with this key, or 0. Creates the topic, compacted, if it does not exist.
/// Throws kafka_refusal if its retention would delete markers.
std::uint64_t read_marker(kafka_properties properties, const std::string& topic, const std::string& key,
                          remote_link& link);

}  // namespace weir::runtime
