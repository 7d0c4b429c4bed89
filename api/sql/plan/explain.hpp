#pragma once

#include "weir/api/sql/plan/plan.hpp"

namespace weir::sql::plan {

/// One line that says all that the operator does.
std::string describe(const node& described);

/// The plan as a tree, with each operator's changelog and the state that grows without bound.
std::string explain(const std::vector<node_ptr>& sinks, const settings& configured);

}  // namespace weir::sql::plan
