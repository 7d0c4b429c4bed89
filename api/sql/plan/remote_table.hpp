#pragma once

#include "weir/api/sql/plan/scan_view.hpp"

namespace weir::sql::plan {

/// The right side of a lookup join, if it is a table that answers by key rather than one that is read.
std::optional<scan_view> remote_table_of(const node& joined);

/// How a join's condition divides between the table and the operator.
struct remote_keys {
  /// Among the scan's, and over the left input the value that each must equal.
  std::vector<std::size_t> columns;
  expressions values;
  expressions residual;
};

remote_keys keys_of(const join& operation, const node& left, const node& right, const scan_view& table);

/// Throws sql_error for a table that answers by key and is used in any other way.
void check_remote_tables(const std::vector<node_ptr>& sinks);

/// As `in_order`, without the nodes that only describe a remote table.
std::vector<node_ptr> running_nodes(const std::vector<node_ptr>& sinks);

}  // namespace weir::sql::plan
