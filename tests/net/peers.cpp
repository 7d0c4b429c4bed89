#include "net/peers.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

namespace weir::test {
namespace {

template <class Result>
Result checked(Result result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

void require(rd_kafka_resp_err_t code) {
  if (code != runtime::kafka_ok) throw std::runtime_error(rd_kafka_err2str(code));
}

}  // namespace

mock_kafka::mock_kafka(int broker_count)
    : broker_count_(broker_count),
      producer_(RD_KAFKA_PRODUCER, {{"test.mock.num.brokers", std::to_string(broker_count)},
                                    {"enable.idempotence", "true"},
                                    {"queue.buffering.max.messages", "10000000"},
                                    {"linger.ms", "100"}}) {
  // The mock does not answer a request to create it.
  create_topic("weir-commits", 1);
}

void mock_kafka::create_topic(const std::string& name, int partitions) const {
  require(rd_kafka_mock_topic_create(get(), name.c_str(), partitions, 1));
}

void mock_kafka::set_up(bool up) const {
  for (int id = 1; id <= broker_count_; ++id)
    require(up ? rd_kafka_mock_broker_set_up(get(), id) : rd_kafka_mock_broker_set_down(get(), id));
}

void mock_kafka::produce(const std::string& topic, int partition, std::optional<std::string_view> value,
                         std::optional<std::string_view> key) const {
  const std::string_view key_bytes = key.value_or(std::string_view());
  const std::string_view value_bytes = value.value_or(std::string_view());
  require(rd_kafka_producev(producer_.get(), RD_KAFKA_VTYPE_TOPIC, topic.c_str(), RD_KAFKA_VTYPE_PARTITION,
                            partition, RD_KAFKA_VTYPE_MSGFLAGS, RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_KEY,
                            key_bytes.data(), key_bytes.size(), RD_KAFKA_VTYPE_VALUE, value_bytes.data(),
                            value_bytes.size(), RD_KAFKA_VTYPE_END));
}

void mock_kafka::flush() const { require(rd_kafka_flush(producer_.get(), 60'000)); }

tcp_listener::tcp_listener(std::uint16_t port)
    : listener_(checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket")) {
  const int on = 1;
  const timeval patience{60, 0};
  ::setsockopt(listener_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  // Connections inherit these.
  for (const int direction : {SO_RCVTIMEO, SO_SNDTIMEO})
    ::setsockopt(listener_.get(), SOL_SOCKET, direction, &patience, sizeof patience);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  checked(::bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "bind");
  checked(::listen(listener_.get(), 4), "listen");
}

std::uint16_t tcp_listener::port() const {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  checked(::getsockname(listener_.get(), reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
  return ntohs(address.sin_port);
}

void tcp_listener::accept() {
  hang_up();
  connection_ =
      runtime::descriptor(checked(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC), "accept"));
}

void tcp_listener::send(std::string_view text) const {
  while (!text.empty())
    text.remove_prefix(checked(::send(connection_.get(), text.data(), text.size(), MSG_NOSIGNAL), "send"));
}

std::string tcp_listener::receive(std::size_t size) const {
  std::string text(size, '\0');
  text.resize(checked(::recv(connection_.get(), text.data(), size, MSG_WAITALL), "recv"));
  return text;
}

}  // namespace weir::test
