#pragma once

#include "weir/runtime/checkpoint/checkpoint.hpp"
#include "weir/runtime/graph/plan.hpp"

namespace weir::runtime {

/// Rewrites the index of a checkpoint of format version 1. The bytes of its parts stay as they are.
void migrate_version1(checkpoint& stored, const plan& planned);

}  // namespace weir::runtime
