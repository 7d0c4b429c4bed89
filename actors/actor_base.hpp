#pragma once

#include <exception>

#include <caf/event_based_actor.hpp>

namespace weir::actors {

/// Mends CAF's defaults, under which a stray message ends its sender and an exception prints to stdout.
class actor_base : public caf::event_based_actor {
 public:
  explicit actor_base(caf::actor_config& config) : caf::event_based_actor(config) {
    set_default_handler(caf::drop);
    set_error_handler([](caf::error& /*reply*/) {});
    set_exception_handler([this](std::exception_ptr& thrown) -> caf::error {
      on_exception(thrown);
      return caf::sec::runtime_error;
    });
  }

 protected:
  /// The actor ends after this.
  virtual void on_exception(std::exception_ptr thrown) = 0;
};

}  // namespace weir::actors
