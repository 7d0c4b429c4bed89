#include "weir/runtime/kafka/zero_timestamp.hpp"

#include <cstring>
#include <string>
#include <utility>

#include "weir/runtime/core/error.hpp"

namespace weir::runtime {
namespace {

constexpr const char* interceptor_name = "weir-zero-timestamp";

thread_local bool has_interceptor_failed = false;

/// The public message is the first member of a private struct, which holds the timestamp at an offset that
/// depends on the version. librdkafka calls this on the thread that produces the message.
rd_kafka_resp_err_t replace_placeholder(rd_kafka_t* /*client*/, rd_kafka_message_t* message,
                                        void* /*opaque*/) {
  constexpr std::size_t max_timestamp_offset = 128;
  const auto get_timestamp = [message] { return rd_kafka_message_timestamp(message, nullptr); };
  if (get_timestamp() == zero_timestamp_placeholder &&
      !clear_timestamp_field(reinterpret_cast<std::byte*>(message), max_timestamp_offset, get_timestamp)) {
    has_interceptor_failed = true;
    // An interceptor's error is only logged, but a message for an unknown partition is not sent.
    message->partition = std::numeric_limits<std::int32_t>::max();
  }
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

}  // namespace

bool clear_timestamp_field(std::byte* message, std::size_t max_offset,
                           const std::function<std::int64_t()>& get_timestamp) {
  constexpr std::size_t field_size = sizeof(zero_timestamp_placeholder);
  for (std::size_t offset = 0; offset + field_size <= max_offset; offset += alignof(std::int64_t)) {
    std::byte* const field = message + offset;
    if (std::memcmp(field, &zero_timestamp_placeholder, field_size) != 0) continue;
    std::memset(field, 0, field_size);
    if (get_timestamp() == 0) return true;
    std::memcpy(field, &zero_timestamp_placeholder, field_size);
  }
  return false;
}

void check_zero_timestamp() {
  if (!std::exchange(has_interceptor_failed, false)) return;
  throw pipeline_error(std::string("cannot write a Kafka message with timestamp 0 through librdkafka ") +
                       rd_kafka_version_str() + "; give it a later timestamp, or none");
}

void add_zero_timestamp_interceptor(rd_kafka_conf_t& configuration) {
  rd_kafka_conf_interceptor_add_on_new(
      &configuration, interceptor_name,
      [](rd_kafka_t* client, const rd_kafka_conf_t*, void*, char*, std::size_t) {
        return rd_kafka_interceptor_add_on_send(client, interceptor_name, replace_placeholder, nullptr);
      },
      nullptr);
}

}  // namespace weir::runtime
