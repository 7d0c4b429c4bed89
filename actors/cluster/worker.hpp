#pragma once

#include <caf/actor.hpp>

#include "weir/actors/engine/job_spec.hpp"
#include "weir/actors/engine/job_state.hpp"

namespace weir::actors {

/// Starts a node that runs whatever tasks its leader gives it, and ends with the job or on an `end_request`.
/// It has no supervisor: it reports to the leader's. Binds the address at once; throws pipeline_error.
caf::actor spawn_worker(caf::actor_system& system, const job_spec& spec, std::shared_ptr<job_state> state);

}  // namespace weir::actors
