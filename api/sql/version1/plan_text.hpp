#pragma once

#include <span>

#include "weir/api/sql/plan/plan.hpp"

/// What checkpoints of format version 1 hold about a SQL plan. runtime/checkpoint/version1.cpp compares it.
namespace weir::sql::version1 {

/// An operator's settings. `stored_values` has a list for each of its inputs.
std::string format_settings(const plan::node& stateful, std::span<const plan::expressions> stored_values,
                            const settings& configured);

/// The content of the file `statement`.
std::uint64_t compute_plan_digest(const std::vector<plan::node_ptr>& sinks, const settings& configured);

}  // namespace weir::sql::version1
