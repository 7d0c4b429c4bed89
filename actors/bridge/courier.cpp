#include "weir/actors/bridge/courier.hpp"

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>

#include "weir/runtime/core/error.hpp"

namespace weir::actors {

courier::courier(caf::actor receiver) : receiver_(std::move(receiver)) {
  if (!receiver_) throw pipeline_error("to_actor needs an actor, not an empty handle");
  if (receiver_.node() != receiver_.home_system().node()) {
    throw pipeline_error("to_actor needs an actor of this process");
  }
}

bool courier::ready(const std::function<void()>& wake) {
  const std::scoped_lock lock(mutex_);
  if (failure_) throw error("the receiving actor did not take its records: " + *failure_);
  if (busy_) wake_ = wake;
  return !busy_;
}

void courier::send(caf::message content) {
  {
    const std::scoped_lock lock(mutex_);
    busy_ = true;
  }
  // Only an actor can await an answer. Hidden, it does not hold up the end of the user's system.
  receiver_.home_system().spawn<caf::hidden>(
      [owner = shared_from_this()](caf::event_based_actor* self, caf::message carried) {
        self->request(owner->receiver_, caf::infinite, std::move(carried))
            .then([owner] { owner->answered(std::nullopt); },
                  [owner, self](const caf::error& why) { owner->answered(self->system().render(why)); });
      },
      std::move(content));
}

void courier::answered(std::optional<std::string> failure) {
  const std::scoped_lock lock(mutex_);
  busy_ = false;
  failure_ = std::move(failure);
  if (wake_) std::exchange(wake_, nullptr)();
}

}  // namespace weir::actors
