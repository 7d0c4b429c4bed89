#include "weir/runtime/remote/remote_sink.hpp"
#include "weir/runtime/tcp/connection.hpp"

namespace weir::runtime {
namespace {

class tcp_destination final : public destination {
 public:
  tcp_destination(const output_format& format, const tcp_address& server, const remote_link& link)
      : connection_(server, link) {
    std::string header;
    format.make()->begin(header);
    connection_.write(header);
  }

  /// Unread input would turn the close into a reset, which drops what is not yet sent.
  ~tcp_destination() override { connection_.discard_input(); }

  void publish(std::span<const chunk> chunks, const publication_marker* /*marker*/,
               const rejection_handler& /*reject*/) override {
    // The first write to a closed connection would succeed, and be lost.
    if (!connection_.discard_input()) throw outage("the server has closed the connection");
    for (const chunk& each : chunks) connection_.write(each);
  }

 private:
  tcp_connection connection_;
};

}  // namespace

node tcp_sink_node(output_format format, tcp_address server) {
  check_address(server);
  const auto make_encoder = [format] {
    return [encoding = std::shared_ptr(format.make())](const batch& rows) {
      chunk text;
      encoding->encode(rows, 0, rows.size(), text);
      return text;
    };
  };
  std::string peer = server.text();
  return remote_sink_node(
      {.kind = operator_types::tcp_sink,
       .peer = std::move(peer),
       .make_encoder = make_encoder,
       .connect = [format = std::move(format), server = std::move(server)](remote_link& link) {
         return std::make_unique<tcp_destination>(format, server, link);
       }});
}

}  // namespace weir::runtime
