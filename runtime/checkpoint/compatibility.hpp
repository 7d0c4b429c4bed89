#pragma once

#include "weir/runtime/checkpoint/checkpoint.hpp"
#include "weir/runtime/graph/plan.hpp"

namespace weir::runtime {

/// What a checkpoint says about a stage, without its parts.
operator_state describe_state(const stage& of);

/// How `of` reads `stored`. Throws checkpoint_error, naming operator and field, if it cannot.
field_layouts match_state(const operator_state& stored, const stage& of);

/// Throws pipeline_error if some state of the job could not be saved, or some source not read again.
void require_recoverable(const plan& planned);

/// Migrates a checkpoint of an older format, and marks the operators that have missed input. Throws what
/// `match_state` would for any stage.
checkpoint adapt_to_plan(checkpoint stored, const plan& planned);

/// Throws checkpoint_error if `stored` holds state that no stage of the job takes over.
void require_all_claimed(const checkpoint& stored, const plan& planned);

}  // namespace weir::runtime
