#include "weir/actors/cluster/middleman.hpp"

#include <deque>
#include <random>

#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/io/basp_broker.hpp>
#include <caf/io/middleman.hpp>
#include <caf/io/network/default_multiplexer.hpp>
#include <caf/io/network/event_handler.hpp>
#include <caf/io/scribe.hpp>
#include <caf/send.hpp>

#include "weir/runtime/core/thread.hpp"
#include "weir/runtime/io/descriptor.hpp"
#include "weir/runtime/wire/pieces.hpp"

namespace weir::actors::middleman {
namespace {

namespace net = caf::io::network;
using namespace std::chrono_literals;

/// One TLS connection in CAF's event loop. CAF's own would spin on a silent peer, and keep its unsent bytes,
/// and with them the process, until a frozen peer wakes.
class tls_scribe final : public caf::io::scribe {
 public:
  tls_scribe(net::default_multiplexer& loop, std::shared_ptr<runtime::secure_socket> socket)
      : scribe(unused_handle()), loop_(loop), socket_(std::move(socket)), events_(*this) {}

  void configure_read(caf::io::receive_policy::config wanted) override {
    // CAF would allocate whatever length a header claims.
    if (wanted.second > 2 * runtime::max_piece_bytes) return fail_soon();
    wanted_ = wanted.second;
    add_to_loop();
  }

  void flush() override {
    if (gathered_.empty()) return;
    constexpr std::size_t own_buffer_bytes = std::size_t{32} << 10U;
    if (gathered_.size() >= own_buffer_bytes) queue_gathered();
    // Small messages that come together leave together.
    if (!std::exchange(write_due_, true)) later([](tls_scribe& self) { self.write(); });
  }

  void graceful_shutdown() override { detach(&loop_, false); }
  void add_to_loop() override {
    if (!closed_) loop_.add(net::operation::read, events_.fd(), &events_);
  }

  void remove_from_loop() override {
    if (std::exchange(closed_, true)) return;
    loop_.del(net::operation::read, events_.fd(), &events_);
    loop_.del(net::operation::write, events_.fd(), &events_);
    // The loop points at `events_` until the end of its round.
    later([](tls_scribe& /*self*/) {});
  }

  std::vector<char>& wr_buf() override { return gathered_; }
  std::vector<char>& rd_buf() override { return received_; }
  void ack_writes(bool /*enable*/) override {}
  std::string addr() const override { return {}; }
  std::uint16_t port() const override { return 0; }

 private:
  class events final : public net::event_handler {
   public:
    explicit events(tls_scribe& of) : event_handler(of.loop_, of.socket_->descriptor()), of_(of) {}
    events(const events&) = delete;
    events& operator=(const events&) = delete;
    /// The socket closes its descriptor itself.
    ~events() override { fd_ = net::invalid_native_socket; }

    void handle_event(net::operation ready) override {
      if (of_.closed_) return;
      if (ready == net::operation::read) return of_.read();
      ready == net::operation::write ? of_.write() : of_.fail();
    }
    void removed_from_loop(net::operation /*which*/) override {}
    void graceful_shutdown() override {}

   private:
    tls_scribe& of_;
  };

  /// CAF would use the descriptor, and mistake a new connection for the closed one that had it.
  static caf::io::connection_handle unused_handle() {
    static std::atomic<std::int64_t> next = 1;
    return caf::io::connection_handle::from_int(next++);
  }

  void later(void (*work)(tls_scribe&)) {
    loop_.post([self = caf::intrusive_ptr<tls_scribe>(this), work] {
      if (!self->closed_) work(*self);
    });
  }

  void fail() { io_failure(&loop_, net::operation::propagate_error); }
  void fail_soon() {
    wanted_ = 0;
    later([](tls_scribe& self) { self.fail(); });
  }

  void read() {
    // A fast sender must not keep the loop from its heartbeats.
    constexpr std::size_t bytes_per_turn = std::size_t{4} << 20U;
    for (std::size_t taken = 0; taken < bytes_per_turn;) {
      if (closed_ || wanted_ == 0) return;
      if (received_.size() < wanted_) received_.resize(wanted_);
      const auto count = socket_->read({received_.data() + filled_, wanted_ - filled_});
      if (!count) return fail();
      if (*count == 0) return;
      taken += *count;
      filled_ += *count;
      if (filled_ == wanted_) consume(&loop_, received_.data(), std::exchange(filled_, 0));
    }
    later([](tls_scribe& self) { self.read(); });
  }

  void queue_gathered() {
    if (gathered_.empty()) return;
    unsent_.push_back(std::move(gathered_));
    gathered_ = {};
    if (spare_.empty()) return;
    gathered_ = std::move(spare_.back());
    spare_.pop_back();
  }

  void write() {
    queue_gathered();
    const std::optional<bool> all_sent = write_unsent();
    if (!all_sent) return fail();
    write_due_ = !*all_sent;
    *all_sent ? loop_.del(net::operation::write, events_.fd(), &events_)
              : loop_.add(net::operation::write, events_.fd(), &events_);
  }

  std::optional<bool> write_unsent() {
    constexpr std::size_t max_spares = 16;
    while (!unsent_.empty()) {
      std::vector<char>& bytes = unsent_.front();
      const auto count = socket_->write(std::span(bytes).subspan(sent_));
      if (!count) return std::nullopt;
      if (*count == 0) return false;
      sent_ += *count;
      if (sent_ < bytes.size()) continue;
      sent_ = 0;
      if (spare_.size() < max_spares) spare_.emplace_back(std::move(bytes)).clear();
      unsent_.pop_front();
    }
    return socket_->flush();
  }

  net::default_multiplexer& loop_;
  std::shared_ptr<runtime::secure_socket> socket_;
  events events_;
  bool closed_ = false;

  std::vector<char> received_;
  std::size_t wanted_ = 0;
  std::size_t filled_ = 0;

  std::vector<char> gathered_;
  std::deque<std::vector<char>> unsent_;
  std::vector<std::vector<char>> spare_;
  /// Of the first in `unsent_`.
  std::size_t sent_ = 0;
  bool write_due_ = false;
};

/// Differs from CAF's in its node id and its thread.
class cluster_middleman final : public caf::io::middleman {
 public:
  /// The thread starts here, since an actor system cannot unwind from an exception in `start`.
  explicit cluster_middleman(caf::actor_system& system)
      : middleman(system),
        loop_(&system),
        loop_thread_(runtime::start_thread("the cluster's connections", [this] {
          runtime::block_write_signals();
          while (!stopping_) loop_.run_once();
        })) {
    loop_.thread_id(loop_thread_.get_id());
  }
  cluster_middleman(const cluster_middleman&) = delete;
  cluster_middleman& operator=(const cluster_middleman&) = delete;
  ~cluster_middleman() override { join_loop_thread(); }

  void stop() override {
    join_loop_thread();
    middleman::stop();
  }

  net::default_multiplexer& backend() override { return loop_; }

  /// CAF derives a node's id from the machine and the process id, which containers can have in common.
  void init(caf::actor_system_config& settings) override {
    middleman::init(settings);
    std::random_device random;
    caf::node_id::default_data::host_id_type host;
    for (std::uint8_t& byte : host) byte = static_cast<std::uint8_t>(random());
    // Nothing has read the id yet, and there is no other way to set it.
    const_cast<caf::node_id&>(system().node()) = caf::make_node_id(1, host);
  }

 private:
  void join_loop_thread() {
    if (!loop_thread_.joinable()) return;
    loop_.post([this] { stopping_ = true; });
    loop_thread_.join();
    // With no thread of its own, the loop queues the shutdown of the brokers, which must run within a round.
    loop_.thread_id({});
  }

  net::default_multiplexer loop_;
  /// Only the loop's thread uses it.
  bool stopping_ = false;
  std::jthread loop_thread_;
};

caf::io::scribe_ptr scribe_for(caf::actor_system& system, std::shared_ptr<runtime::secure_socket> socket) {
  return caf::make_counted<tls_scribe>(static_cast<cluster_middleman&>(system.middleman()).backend(),
                                       std::move(socket));
}

caf::actor broker_of(caf::actor_system& system) {
  return system.middleman().named_broker<caf::io::basp_broker>(caf::atom("BASP"));
}

/// A key under which the broker files the published actor; no socket is bound to it.
constexpr std::uint16_t nominal_port = 1;

}  // namespace

void configure(caf::actor_system_config& settings, duration timeout) {
  settings.module_factories.emplace_back(
      [](caf::actor_system& system) -> caf::actor_system::module* { return new cluster_middleman(system); });
  settings.set("middleman.manual-multiplexing", true);
  // Decoding on other threads would cost a copy.
  settings.set("middleman.workers", 0);
  settings.set("middleman.attach-utility-actors", true);
  // The same on all nodes, so that each may choose its own timeout.
  settings.set("middleman.heartbeat-interval", caf::timespan(100ms));
  settings.set("middleman.connection-timeout", caf::timespan(timeout));
}

void open(caf::actor_system& system) {
  // Through these a peer could spawn actors and store values.
  system.registry().erase(caf::atom("SpawnServ"));
  system.registry().erase(caf::atom("ConfigServ"));
}

void serve(const caf::actor& published, std::shared_ptr<runtime::secure_socket> socket) {
  caf::actor_system& system = published->home_system();
  caf::anon_send(broker_of(system), caf::publish_atom::value, scribe_for(system, std::move(socket)),
                 nominal_port, caf::actor_cast<caf::strong_actor_ptr>(published), std::set<std::string>());
}

void connect(caf::event_based_actor& self, std::shared_ptr<runtime::secure_socket> socket,
             std::function<void(caf::actor)> done) {
  self.request(broker_of(self.system()), 10s, caf::connect_atom::value,
               scribe_for(self.system(), std::move(socket)), nominal_port)
      .then([done](const caf::node_id&, caf::strong_actor_ptr& peer,
                   const std::set<std::string>&) { done(caf::actor_cast<caf::actor>(std::move(peer))); },
            [done](caf::error&) { done(nullptr); });
}

}  // namespace weir::actors::middleman
