#pragma once

#include <optional>

#include "weir/runtime/checkpoint/checkpoint.hpp"
#include "weir/runtime/graph/plan.hpp"

namespace weir::runtime {

/// Describes the input that a job which starts from `from` would never read, if there is any: what was
/// appended to a finished split, and new splits if the whole job has finished.
std::optional<std::string> find_unread_input(const checkpoint& from, const plan& planned);

}  // namespace weir::runtime
