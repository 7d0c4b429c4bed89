#pragma once

#include "weir/api/sql/typed/record_bridge.hpp"
#include "weir/runtime/graph/graph.hpp"

// Where records meet columns, and nanoseconds meet milliseconds. Each gives a node that lacks only its input.
namespace weir::sql {

/// Gives the `wanted` columns, of `types`. Column `rowtime`, if set, is the records' event time.
runtime::node records_to_columns_node(const record_bridge& bridge, std::vector<std::size_t> wanted,
                                      std::vector<runtime::sql_type> types,
                                      std::optional<std::size_t> rowtime);

/// Takes a column for each field and, if `timed`, one more with the time attribute.
runtime::node columns_to_records_node(const record_bridge& bridge, bool timed);

}  // namespace weir::sql
