#pragma once

#include <span>

#include "weir/runtime/remote/remote_link.hpp"
#include "weir/runtime/tcp/tcp.hpp"

namespace weir::runtime {

/// A connection to a server. Its calls block, and throw `outage` or `link_stopped`.
class tcp_connection {
 public:
  tcp_connection(const tcp_address& server, const remote_link& link);
  tcp_connection(const tcp_connection&) = delete;
  tcp_connection& operator=(const tcp_connection&) = delete;
  ~tcp_connection();

  /// Waits for some bytes. Zero means that the server has closed the connection.
  std::size_t read(std::span<char> out);

  void write(std::string_view text);

  /// Drops what the server has sent. False if it has closed its side.
  bool discard_input();

 private:
  struct parts;
  std::unique_ptr<parts> parts_;
};

/// Throws pipeline_error for an empty host or port 0.
void check_address(const tcp_address& server);

}  // namespace weir::runtime
