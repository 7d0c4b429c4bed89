#pragma once

#include "weir/api/sql/plan/plan.hpp"

namespace weir::sql::plan {

/// Merges equal subplans and drops unused columns, down into the readers. Throws sql_error for an
/// operator that cannot run on the input that it ends up with.
std::vector<node_ptr> optimize(const std::vector<node_ptr>& sinks, const settings& configured);

std::vector<node_ptr> prune_columns(const std::vector<node_ptr>& sinks);

}  // namespace weir::sql::plan
