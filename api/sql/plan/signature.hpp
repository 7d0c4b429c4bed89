#pragma once

#include <span>

#include "weir/api/sql/plan/plan.hpp"

namespace weir::sql::plan {

/// Hashes what gives an operator's stored state its meaning: the operation, the values that it stores of each
/// input, and the settings that change them. Columns count by the names that the user gave them, so neither
/// display text nor column order matters. Checkpoints store the result: never change it for an existing plan.
/// `stored_values` has a list for each of `origins`, over that node's columns.
std::uint64_t compute_signature(const node& stateful, std::span<const expressions> stored_values,
                                std::span<const node_ptr> origins, const settings& configured);

}  // namespace weir::sql::plan
