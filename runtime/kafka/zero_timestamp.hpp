#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>

#include <librdkafka/rdkafka.h>

// librdkafka replaces a message's timestamp of 0 with the current time, and has no call that avoids this.

namespace weir::runtime {

/// To be passed to librdkafka instead of a timestamp of 0.
inline constexpr std::int64_t zero_timestamp_placeholder = std::numeric_limits<std::int64_t>::min() + 0x5eed;

/// Adds an interceptor that changes the placeholder to 0 before the message is queued.
void add_zero_timestamp_interceptor(rd_kafka_conf_t& configuration);

/// Throws pipeline_error if the interceptor has failed on the message that this thread last produced. That
/// message is not sent.
void check_zero_timestamp();

/// Finds the timestamp, which is the placeholder, in the first `max_offset` bytes of `message` and sets it to
/// 0. Returns false, with all bytes unchanged, unless `get_timestamp` confirms the change.
bool clear_timestamp_field(std::byte* message, std::size_t max_offset,
                           const std::function<std::int64_t()>& get_timestamp);

}  // namespace weir::runtime
