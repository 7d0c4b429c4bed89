#pragma once

#include "weir/runtime/kafka/kafka_sink.hpp"

namespace weir::runtime {

/// A message within a chunk.
struct staged_message {
  std::optional<std::string_view> key;
  std::optional<std::string_view> value;
  kafka_metadata metadata;
};

/// A tombstone is left out if the next message gives its key a new value.
std::function<chunk(const batch&)> make_message_encoder(const message_output& format);

std::vector<staged_message> read_messages(std::span<const chunk> chunks);

}  // namespace weir::runtime
