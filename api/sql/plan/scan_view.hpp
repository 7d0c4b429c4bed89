#pragma once

#include "weir/api/sql/plan/plan.hpp"

namespace weir::sql::plan {

/// A scan with the projections and filters above it.
struct scan_view {
  const node* scan = nullptr;
  /// Over the scan's columns: what a row must satisfy, in this order, and what it then becomes.
  expressions filters{};
  expressions columns{};
};

/// The node below all projections, filters and watermarks.
const node& origin_of(const node& rows);

/// The origin must be a scan. Throws sql_error if an expression grows too large.
scan_view view_of(const node& rows);

/// Tells each scan of a partitioned table what all its readers demand of the partition columns.
std::vector<node_ptr> prune_partitions(const std::vector<node_ptr>& sinks);

}  // namespace weir::sql::plan
