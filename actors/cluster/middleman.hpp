#pragma once

#include <functional>
#include <memory>

#include <caf/fwd.hpp>

#include "weir/runtime/time/ticks.hpp"
#include "weir/runtime/wire/secure_socket.hpp"

/// All that Weir asks of CAF's I/O module. That opens no port and dials nobody: it is handed connections that
/// have passed the TLS front, carries messages over them and reports a silent peer as down.
namespace weir::actors::middleman {

void configure(caf::actor_system_config& settings, duration timeout);

/// Comes before the first connection.
void open(caf::actor_system& system);

/// Takes a connection that a peer has dialled. The peer gets a handle to `published`.
void serve(const caf::actor& published, std::shared_ptr<runtime::secure_socket> socket);

/// Takes a connection that `self` has dialled. `done` runs in `self`, with the peer's actor or with null.
void connect(caf::event_based_actor& self, std::shared_ptr<runtime::secure_socket> socket,
             std::function<void(caf::actor)> done);

}  // namespace weir::actors::middleman
