#pragma once

#include <cstdint>

#include <caf/fwd.hpp>

namespace weir::actors {

/// Runs the actors on `threads` workers with a queue each. Of CAF's own policies, sharing has one locked
/// queue for all workers, and stealing polls when idle and leaves a parked worker asleep while another has a
/// backlog. The constructor of the actor system throws if a thread cannot be created.
void use_worker_queues(caf::actor_system_config& config, std::uint32_t threads);

}  // namespace weir::actors
