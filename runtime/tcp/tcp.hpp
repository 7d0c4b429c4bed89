#pragma once

#include "weir/runtime/core/option_names.hpp"
#include "weir/runtime/formats/format.hpp"
#include "weir/runtime/graph/graph.hpp"
#include "weir/runtime/io/address.hpp"

namespace weir {

/// A server to connect to, such as `nc -lk 7777`.
using tcp_address = runtime::address;

namespace runtime {

struct tcp_source_options {
  tcp_address server;
  /// Whether the stream ends when the server closes the connection. Otherwise it connects again.
  bool until_closed = false;
  std::size_t max_record_bytes = decode_limits{}.record_bytes;
  /// If set, a bad record is counted and handed to it, and the job goes on.
  std::function<void(const bad_record&)> on_bad_record{};
  option_names names{};
};

/// Each connection is read like a file. In a job that may roll back, text is kept until a checkpoint covers
/// it.
node tcp_source_node(input_format format, tcp_source_options options);

/// Each connection starts like a file, with the format's header.
node tcp_sink_node(output_format format, tcp_address server);

}  // namespace runtime
}  // namespace weir
