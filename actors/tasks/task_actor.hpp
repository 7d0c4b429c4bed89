#pragma once

#include <functional>
#include <memory>

#include <caf/fwd.hpp>

#include "weir/actors/tasks/messages.hpp"
#include "weir/runtime/task/attempt.hpp"

namespace weir::actors {

/// Spawns the actor of one source instance, operator instance, shard or sink. It waits for its `wiring`.
/// The task lies outside the actor, so that a successor can take over its queues and its replay log.
caf::actor spawn_task_actor(caf::actor_system& system, std::shared_ptr<runtime::attempt> tasks,
                            runtime::task_id id, caf::actor supervisor, std::function<timestamp()> clock);

}  // namespace weir::actors
