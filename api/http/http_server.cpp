#include "weir/api/http/http_server.hpp"

#include <list>
#include <thread>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/host_name.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include "weir/runtime/core/error.hpp"
#include "weir/runtime/core/thread.hpp"

namespace weir::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::ip::tcp;
using beast::http::field;
using beast::http::verb;
using boost::system::error_code;
using request = beast::http::request<beast::http::empty_body>;

constexpr std::size_t most_clients = 32;
constexpr auto time_per_client = std::chrono::seconds(10);
constexpr auto pause_after_error = std::chrono::milliseconds(100);

/// One request and its reply. The parser takes 8 KB of header at most, and no body.
struct client {
  tcp::socket socket;
  asio::steady_timer deadline{socket.get_executor(), time_per_client};
  beast::flat_buffer received{};
  request asked{};
  beast::http::response<beast::http::string_body> answer{};

  void close() {
    error_code ignored;
    socket.close(ignored);
    deadline.cancel();
  }
};

std::string_view host_in(std::string_view header) {
  return header.starts_with('[') ? header.substr(1, header.find(']') - 1)
                                 : header.substr(0, header.find(':'));
}

}  // namespace

class server::listener {
 public:
  explicit listener(const runtime::address& wanted)
      : acceptor_(context_,
                  *tcp::resolver(context_).resolve(wanted.host, std::to_string(wanted.port)).begin()),
        bound_{wanted.host, acceptor_.local_endpoint().port()},
        own_names_{"localhost", wanted.host, asio::ip::host_name()} {}
  listener(const listener&) = delete;
  listener& operator=(const listener&) = delete;
  ~listener() { context_.stop(); }

  const runtime::address& bound() const { return bound_; }

  void start(handler answer) {
    answer_ = std::move(answer);
    accept();
    thread_ = runtime::start_thread("the monitor's HTTP server", [this] { context_.run(); });
  }

 private:
  void accept() {
    acceptor_.async_accept([this](const error_code& failure, tcp::socket accepted) {
      if (failure) {
        // As when the process is out of descriptors.
        pause_.expires_after(pause_after_error);
        return pause_.async_wait([this](const error_code&) { accept(); });
      }
      serve(std::make_shared<client>(client{std::move(accepted)}));
      accept();
    });
  }

  void serve(const std::shared_ptr<client>& next) {
    clients_.remove_if([](const auto& each) { return !each->socket.is_open(); });
    // The oldest makes room, so silent clients cannot lock others out.
    if (clients_.size() >= most_clients) clients_.front()->close();
    clients_.push_back(next);
    next->deadline.async_wait([next](const error_code&) { next->close(); });
    beast::http::async_read(
        next->socket, next->received, next->asked, [this, next](const error_code& failure, std::size_t) {
          send(next, failure ? reply{400, "text/plain", "That is no request that this server takes.\n"}
                             : reply_to(next->asked));
        });
  }

  /// A web page can reach a local port under a name that its author controls, but not under any of these.
  bool is_own(std::string_view host) const {
    error_code no_address;
    asio::ip::make_address(std::string(host), no_address);
    return !no_address || std::ranges::any_of(own_names_, [&](const std::string& name) {
      return beast::iequals(name, host);
    });
  }

  reply reply_to(const request& asked) {
    if (!is_own(host_in(asked[field::host])))
      return {403, "text/plain", "Use an IP address, localhost, or the name that the monitor was given.\n"};
    if (asked.method() != verb::get && asked.method() != verb::head)
      return {405, "text/plain", "This server is read-only.\n"};
    const std::string_view target = asked.target();
    if (!target.starts_with('/')) return {400, "text/plain", "A path starts with a slash.\n"};
    try {
      return answer_(target.substr(0, target.find('?')));
    } catch (const std::exception& failure) {
      return {500, "text/plain", failure.what()};
    }
  }

  static void send(const std::shared_ptr<client>& to, reply said) {
    auto& answer = to->answer;
    answer.result(said.status);
    answer.set(field::content_type, said.content_type + "; charset=utf-8");
    answer.set(field::allow, "GET, HEAD");
    answer.set(field::cache_control, "no-store");
    answer.set("X-Content-Type-Options", "nosniff");
    answer.set("Content-Security-Policy",
               "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'");
    answer.keep_alive(false);
    answer.content_length(said.body.size());
    if (to->asked.method() != verb::head) answer.body() = std::move(said.body);
    beast::http::async_write(to->socket, answer, [to](const error_code&, std::size_t) { to->close(); });
  }

  asio::io_context context_{1};
  tcp::acceptor acceptor_;
  asio::steady_timer pause_{context_};
  runtime::address bound_;
  std::array<std::string, 3> own_names_;
  handler answer_;
  std::list<std::shared_ptr<client>> clients_;
  std::jthread thread_;
};

server::server(const runtime::address& wanted) {
  try {
    listener_ = std::make_unique<listener>(wanted);
  } catch (const boost::system::system_error& failure) {
    throw pipeline_error("the monitor cannot listen on " + wanted.text() + ": " + failure.code().message());
  }
}

server::~server() = default;

std::string server::url() const { return "http://" + listener_->bound().text() + "/"; }

void server::start(handler answer) { listener_->start(std::move(answer)); }

}  // namespace weir::http
