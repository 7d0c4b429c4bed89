#include "weir/runtime/tcp/connection.hpp"

#include <array>

#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

namespace weir::runtime {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

struct tcp_connection::parts {
  /// Runs the operation that `start(handler)` begins.
  template <class Start>
  void await(Start start) {
    std::optional<error_code> outcome;
    start([&outcome](const error_code& code, const auto&... /*result*/) { outcome = code; });
    context.restart();
    const std::stop_callback interrupt(link.get_stop_token(), [this] { context.stop(); });
    context.run();
    if (!outcome) throw link_stopped();
    check(*outcome);
  }

  /// Calls `transfer(code)` until the socket is ready for it.
  template <class Transfer>
  std::size_t when_ready(tcp::socket::wait_type direction, Transfer transfer) {
    while (true) {
      link.check_stop();
      error_code code;
      const std::size_t count = transfer(code);
      if (code != asio::error::would_block) {
        if (code != asio::error::eof) check(code);
        return count;
      }
      await([&](auto handler) { socket.async_wait(direction, handler); });
    }
  }

  static void check(const error_code& code) {
    if (code) throw outage(code.message());
  }

  const remote_link& link;
  asio::io_context context{1};
  tcp::socket socket{context};
};

tcp_connection::tcp_connection(const tcp_address& server, const remote_link& link) : parts_(new parts{link}) {
  error_code code;
  const auto addresses =
      tcp::resolver(parts_->context).resolve(server.host, std::to_string(server.port), code);
  parts::check(code);
  tcp::socket& socket = parts_->socket;
  parts_->await([&](auto handler) { asio::async_connect(socket, addresses, handler); });
  // With nothing listening, a local port can be given to the very connection that asks for it.
  if (socket.local_endpoint(code) == socket.remote_endpoint(code))
    parts::check(asio::error::connection_refused);
  socket.non_blocking(true);
  socket.set_option(tcp::no_delay(true));
  socket.set_option(tcp::socket::keep_alive(true));
}

tcp_connection::~tcp_connection() = default;

std::size_t tcp_connection::read(std::span<char> out) {
  return parts_->when_ready(tcp::socket::wait_read, [&](error_code& code) {
    return parts_->socket.read_some(asio::buffer(out.data(), out.size()), code);
  });
}

void tcp_connection::write(std::string_view text) {
  while (!text.empty()) {
    text.remove_prefix(parts_->when_ready(tcp::socket::wait_write, [&](error_code& code) {
      return parts_->socket.write_some(asio::buffer(text), code);
    }));
  }
}

bool tcp_connection::discard_input() {
  std::array<char, 4096> ignored{};
  error_code code;
  // A server that never stops sending must not keep us here.
  constexpr int most_reads = 4096;
  for (int i = 0; i < most_reads && !code; ++i) parts_->socket.read_some(asio::buffer(ignored), code);
  return !code || code == asio::error::would_block;
}

void check_address(const tcp_address& server) {
  if (server.host.empty() || server.port == 0)
    throw pipeline_error("a TCP connector needs a host and a port");
}

}  // namespace weir::runtime
