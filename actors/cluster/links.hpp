#pragma once

#include <map>

#include <caf/actor.hpp>
#include <caf/actor_cast.hpp>
#include <caf/message_handler.hpp>

#include "weir/actors/actor_base.hpp"
#include "weir/actors/cluster/protocol.hpp"
#include "weir/runtime/wire/pieces.hpp"
#include "weir/runtime/wire/tls_front.hpp"

namespace weir::actors {

/// The way to one other node. What is sent arrives in order, or one of the two hears that the link is lost.
/// No message holds an actor's handle, so CAF never learns of a node through another, nor routes through one.
class link {
 public:
  link() = default;
  link(caf::actor self, caf::actor peer) : self_(std::move(self)), peer_(std::move(peer)) {}

  // Any thread may send. On a null or lost link nothing happens.
  void send(protocol::message body, std::uint64_t attempt = 0) const;
  void send_bytes(std::string frame) const;

  explicit operator bool() const { return peer_ != nullptr; }
  /// A link that was lost differs from a later one to the same node, though their handles compare equal.
  bool operator==(const link& other) const {
    return caf::actor_cast<caf::abstract_actor*>(peer_) == caf::actor_cast<caf::abstract_actor*>(other.peer_);
  }

 private:
  caf::actor self_;
  caf::actor peer_;
};

/// A node's connections. It lives in the node's actor, and all its callbacks run there.
class links {
 public:
  class listener {
   public:
    virtual void on_frame(const link& from, std::string frame) = 0;
    virtual void on_lost(const link& lost) = 0;

   protected:
    ~listener() = default;
  };

  /// Gets a null link if it failed.
  using dial_handler = std::function<void(const link& made, const runtime::tls_front::outcome& details)>;

  /// Throws pipeline_error if the address cannot be bound.
  links(runtime::cluster_keys keys, const runtime::address& listen) : front_(std::move(keys), listen) {}

  const runtime::address& bound() const { return front_.bound(); }

  /// Starts to accept. The owner's behaviour must include the result.
  caf::message_handler attach(actor_base& owner, listener& heard_by);

  /// False if it was not a link.
  bool on_down(const caf::actor_addr& source);

  void dial(const runtime::address& peer, dial_handler done);

  void after(duration pause, std::function<void()> work);

 private:
  struct connection {
    link way;
    runtime::piece_joiner pieces{};
  };

  connection& adopt(const caf::actor& peer);

  actor_base* owner_ = nullptr;
  listener* heard_by_ = nullptr;
  std::map<const caf::actor_control_block*, connection> connections_;
  runtime::tls_front front_;
};

}  // namespace weir::actors
