#include "weir/runtime/kafka/kafka_message.hpp"

#include "weir/runtime/kafka/client.hpp"

namespace weir {
namespace {

const rd_kafka_message_t* native_of(const kafka_message& message) {
  return static_cast<const rd_kafka_message_t*>(message.native);
}

}  // namespace

std::optional<kafka_time> kafka_message::time() const {
  const std::int64_t count = rd_kafka_message_timestamp(native_of(*this), nullptr);
  return count < 0 ? std::nullopt : std::optional(kafka_time(std::chrono::milliseconds(count)));
}

bool kafka_message::has_log_append_time() const {
  rd_kafka_timestamp_type_t type{};
  rd_kafka_message_timestamp(native_of(*this), &type);
  return type == RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME;
}

std::vector<kafka_message::header_view> kafka_message::headers() const {
  std::vector<header_view> found;
  rd_kafka_headers_t* list = nullptr;
  if (rd_kafka_message_headers(native_of(*this), &list) != runtime::kafka_ok) return found;
  const char* name = nullptr;
  const void* bytes = nullptr;
  std::size_t size = 0;
  while (rd_kafka_header_get_all(list, found.size(), &name, &bytes, &size) == runtime::kafka_ok)
    found.push_back({name, runtime::view_bytes(bytes, size)});
  return found;
}

std::optional<std::string_view> kafka_message::header(std::string_view name) const {
  std::optional<std::string_view> last;
  for (const header_view& each : headers()) {
    if (each.name == name) last = each.value;
  }
  return last;
}

}  // namespace weir
