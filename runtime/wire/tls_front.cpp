#include "weir/runtime/wire/tls_front.hpp"

#include <list>
#include <thread>

#include <boost/asio/connect.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fcntl.h>

#include "weir/runtime/core/error.hpp"
#include "weir/runtime/core/thread.hpp"
#include "weir/runtime/io/descriptor.hpp"

namespace weir::runtime {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using namespace std::chrono_literals;

/// One connection on its way through the handshake. It lives as long as it waits for something.
class handshake : public std::enable_shared_from_this<handshake> {
 public:
  handshake(asio::io_context& io, const cluster_keys& keys, tls_front::completion done)
      : keys_(keys), done_(std::move(done)), resolver_(io), socket_(io), deadline_(io) {}

  void serve(tcp::socket accepted) {
    socket_ = std::move(accepted);
    begin(secure_socket::role::server);
  }

  void dial(const address& peer) {
    try {
      resolver_.async_resolve(
          peer.host, std::to_string(peer.port), tcp::resolver::numeric_service,
          [self = shared_from_this()](error_code fault, const tcp::resolver::results_type& found) {
            fault ? self->give_up(fault.message()) : self->connect(found);
          });
    } catch (const boost::system::system_error& failure) {
      give_up("cannot create a thread for name resolution: " + failure.code().message());
    }
  }

  void give_up(std::string why, bool foreign = false) {
    finish({.failure = std::move(why), .foreign = foreign});
  }

 private:
  void connect(const tcp::resolver::results_type& found) {
    // Starting over is quicker than TCP's own retries, once a broken network has healed.
    allow(2s);
    asio::async_connect(socket_, found, [self = shared_from_this()](error_code fault, const tcp::endpoint&) {
      fault ? self->give_up(fault.message()) : self->begin(secure_socket::role::client);
    });
  }

  void allow(std::chrono::seconds patience) {
    deadline_.expires_after(patience);
    deadline_.async_wait([self = shared_from_this()](error_code cancelled) {
      if (!cancelled) self->give_up("no answer");
    });
  }

  void begin(secure_socket::role side) {
    if (!done_) return;
    allow(5s);
    error_code fault;
    socket_.native_non_blocking(true, fault);
    if (!fault) socket_.set_option(tcp::no_delay(true), fault);
    if (fault) return give_up(fault.message());
    // The copy outlives `socket_`, which only serves to wait.
    const int copy = ::fcntl(socket_.native_handle(), F_DUPFD_CLOEXEC, 0);
    if (copy < 0) return give_up(std::generic_category().message(errno));
    secured_ = std::make_shared<secure_socket>(keys_, copy, side);
    go_on();
  }

  void go_on() {
    using state = secure_socket::handshake_state;
    if (!done_) return;
    const state reached = secured_->shake_hands();
    if (reached == state::done) {
      error_code ignored;
      finish({.socket = secured_, .local_host = socket_.local_endpoint(ignored).address().to_string()});
    } else if (reached == state::failed || reached == state::foreign_keys) {
      give_up("the TLS handshake failed", reached == state::foreign_keys);
    } else {
      socket_.async_wait(reached == state::wants_input ? tcp::socket::wait_read : tcp::socket::wait_write,
                         [self = shared_from_this()](error_code fault) {
                           fault ? self->give_up(fault.message()) : self->go_on();
                         });
    }
  }

  void finish(tls_front::outcome result) {
    if (!done_) return;
    deadline_.cancel();
    secured_.reset();
    // Closing alone would leave the socket in the reactor's set for as long as the copy is open.
    error_code fault;
    if (const int released = socket_.release(fault); !fault) ::close(released);
    std::exchange(done_, nullptr)(std::move(result));
  }

  const cluster_keys& keys_;
  tls_front::completion done_;
  tcp::resolver resolver_;
  tcp::socket socket_;
  asio::steady_timer deadline_;
  std::shared_ptr<secure_socket> secured_;
};

}  // namespace

class tls_front::loop {
 public:
  loop(cluster_keys keys, const address& listen) : keys_(std::move(keys)) {
    try {
      const auto found = tcp::resolver(io_).resolve(listen.host, std::to_string(listen.port),
                                                    tcp::resolver::numeric_service);
      acceptor_ = tcp::acceptor(io_, found.begin()->endpoint());
    } catch (const boost::system::system_error& fault) {
      throw pipeline_error("cannot listen on " + listen.text() + ": " + fault.code().message());
    }
    ::fcntl(acceptor_.native_handle(), F_SETFD, FD_CLOEXEC);
    bound_ = {acceptor_.local_endpoint().address().to_string(), acceptor_.local_endpoint().port()};
    thread_ = start_thread("the cluster's TLS handshakes", [this] {
      block_write_signals();
      const auto keep_running = asio::make_work_guard(io_);
      io_.run();
    });
  }
  loop(const loop&) = delete;
  loop& operator=(const loop&) = delete;

  ~loop() {
    io_.stop();
    thread_.join();
  }

  const address& bound() const { return bound_; }

  void accept(completion admit) {
    admit_ = std::move(admit);
    asio::post(io_, [this] { accept_next(); });
  }

  void dial(const address& peer, completion done) {
    asio::post(
        io_, [peer, begun = std::make_shared<handshake>(io_, keys_, std::move(done))] { begun->dial(peer); });
  }

 private:
  void accept_next() {
    acceptor_.async_accept([this](error_code fault, tcp::socket accepted) {
      if (!fault) {
        serve(std::move(accepted));
        return accept_next();
      }
      // With no descriptor to spare, the next try would fail at once.
      pause_.expires_after(50ms);
      pause_.async_wait([this](error_code) { accept_next(); });
    });
  }

  void serve(tcp::socket accepted) {
    // The oldest stranger makes way, so silent clients neither use up descriptors nor keep a node out.
    constexpr std::size_t max_strangers = 64;
    std::erase_if(strangers_, [](const auto& each) { return each.expired(); });
    if (strangers_.size() >= max_strangers) {
      strangers_.front().lock()->give_up("too many handshakes");
      strangers_.pop_front();
    }
    const auto begun = std::make_shared<handshake>(io_, keys_, [this](outcome result) {
      if (result.socket) admit_(std::move(result));
    });
    strangers_.push_back(begun);
    begun->serve(std::move(accepted));
  }

  cluster_keys keys_;
  completion admit_;
  asio::io_context io_{1};
  tcp::acceptor acceptor_{io_};
  asio::steady_timer pause_{io_};
  std::list<std::weak_ptr<handshake>> strangers_;
  address bound_;
  std::jthread thread_;
};

tls_front::tls_front(cluster_keys keys, const address& listen)
    : loop_(std::make_unique<loop>(std::move(keys), listen)) {}
tls_front::~tls_front() = default;

const address& tls_front::bound() const { return loop_->bound(); }
void tls_front::accept(completion admit) { loop_->accept(std::move(admit)); }
void tls_front::dial(const address& peer, completion done) { loop_->dial(peer, std::move(done)); }

}  // namespace weir::runtime
