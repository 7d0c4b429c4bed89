#include "weir/actors/cluster/links.hpp"

#include <caf/send.hpp>

#include "weir/actors/cluster/middleman.hpp"

namespace weir::actors {

/// Work for the node's actor, from the front's thread or a timer.
struct errand {
  std::function<void()> work;
};

}  // namespace weir::actors

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::actors::errand)

namespace weir::actors {

void link::send(protocol::message body, std::uint64_t attempt) const {
  byte_writer out;
  protocol::write(out, {attempt, std::move(body)});
  send_bytes(out.take());
}

void link::send_bytes(std::string frame) const {
  runtime::cut_into_pieces(std::move(frame),
                           [this](std::string piece) { caf::send_as(self_, peer_, std::move(piece)); });
}

caf::message_handler links::attach(actor_base& owner, listener& heard_by) {
  owner_ = &owner;
  heard_by_ = &heard_by;
  middleman::open(owner.system());
  front_.accept([self = caf::actor_cast<caf::actor>(&owner)](runtime::tls_front::outcome admitted) {
    middleman::serve(self, std::move(admitted.socket));
  });
  return {
      [this](std::string& piece) {
        const auto sender = caf::actor_cast<caf::actor>(owner_->current_sender());
        if (!sender) return;
        connection& from = adopt(sender);
        if (auto frame = from.pieces.add(std::move(piece))) heard_by_->on_frame(from.way, std::move(*frame));
      },
      [](const errand& due) { due.work(); },
  };
}

links::connection& links::adopt(const caf::actor& peer) {
  const auto known = connections_.find(peer->ctrl());
  if (known != connections_.end()) return known->second;
  owner_->monitor(peer);
  return connections_[peer->ctrl()] = {link(caf::actor_cast<caf::actor>(owner_), peer)};
}

bool links::on_down(const caf::actor_addr& source) {
  const auto lost = connections_.extract(source.get());
  if (lost) heard_by_->on_lost(lost.mapped().way);
  return !lost.empty();
}

void links::dial(const runtime::address& peer, dial_handler done) {
  const auto introduce = [this, done = std::move(done)](runtime::tls_front::outcome result) {
    if (!result.socket) return done({}, result);
    auto socket = std::exchange(result.socket, nullptr);
    // CAF fails a healthy handshake if a heartbeat falls into it, so callers try again.
    middleman::connect(*owner_, std::move(socket), [this, done, result](const caf::actor& reached) {
      reached ? done(adopt(reached).way, result) : done({}, {.failure = "it closed the connection"});
    });
  };
  front_.dial(peer,
              [self = caf::actor_cast<caf::actor>(owner_), introduce](runtime::tls_front::outcome result) {
                caf::anon_send(self, errand{[introduce, result = std::move(result)] { introduce(result); }});
              });
}

void links::after(duration pause, std::function<void()> work) {
  owner_->delayed_send(owner_, pause, errand{std::move(work)});
}

}  // namespace weir::actors
