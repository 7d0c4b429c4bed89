#pragma once

#include <caf/actor.hpp>
#include <caf/allowed_unsafe_message_type.hpp>

#include "weir/actors/supervision/coordinator.hpp"
#include "weir/actors/tasks/crew.hpp"

namespace weir::actors {

/// Asks the supervisor to end its job as `drained`, `stopped`, `cancelled` or `failed`. A job with no
/// checkpoint store has nowhere to stop to, and drains instead.
struct end_request {
  job_status how = job_status::cancelled;
  /// For `failed`.
  std::exception_ptr failure{};
};

/// Starts a job: the supervisor spawns an actor per task and monitors them. It restarts a failed one alone
/// where that is safe, and otherwise rolls all back. It also takes `savepoint_request`s, and ends with the
/// job. Throws if the first attempt cannot be set up. A leader's crew makes it the supervisor of a whole
/// cluster.
caf::actor spawn_supervisor(caf::actor_system& system, job_spec spec, std::shared_ptr<job_state> state,
                            std::shared_ptr<crew> tasks = std::make_shared<crew>());

}  // namespace weir::actors

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::actors::end_request)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::actors::savepoint_request)
