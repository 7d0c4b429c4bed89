#pragma once

#include <map>

#include "weir/api/sql/plan/plan.hpp"

namespace weir::sql::plan {

/// The types of each node's columns, with the type NULL for each field of a ROW that nothing reads. `order`
/// has each node after its inputs.
std::map<const node*, std::vector<sql_type>> needed_fields(const std::vector<node_ptr>& order);

}  // namespace weir::sql::plan
