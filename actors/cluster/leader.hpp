#pragma once

#include "weir/actors/tasks/crew.hpp"

namespace weir::actors {

/// The crew of a whole cluster, for its supervisor: it admits workers, chooses those of each attempt, and
/// passes orders and reports between them. Binds the address at once; throws pipeline_error.
std::unique_ptr<crew> make_leader(const job_spec& spec, std::shared_ptr<job_state> state);

}  // namespace weir::actors
