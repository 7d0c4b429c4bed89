#pragma once

/// Connects a pipeline to your own CAF actors, whose system must outlive the job. Link weir::caf.
#include "weir/actors/bridge/actor_sink.hpp"
#include "weir/actors/bridge/inlet.hpp"
#include "weir/weir.hpp"

namespace weir {

/// An actor that feeds `input`. It answers a request of `records<T>` once they are all queued, so a sender
/// that awaits the answer is held to the job's pace. `caf::close_atom` ends the stream.
template <class T>
caf::actor spawn_inlet(caf::actor_system& system, const push_handle<T>& input) {
  return system.spawn<actors::inlet<T>, caf::hidden>(input.queue());
}

/// A sink that sends requests of `records<T>`, each once the last is answered. An error fails the job.
class to_actor {
 public:
  explicit to_actor(caf::actor receiver) : receiver_(std::move(receiver)) {}

  template <class T>
  runtime::node sink_node() const {
    runtime::node added{.kind = runtime::operator_types::actor_sink, .single = true, .replayable = false};
    added.make = detail::operator_factory<actors::actor_sink<T>>(std::make_shared<actors::courier>(receiver_),
                                                                 std::make_shared<std::uint64_t>(0));
    added.state = {"", &actors::actor_sink<T>::describe};
    return added;
  }

 private:
  caf::actor receiver_;
};

}  // namespace weir
