#pragma once

#include "weir/runtime/columns/column_cells.hpp"
#include "weir/runtime/graph/graph.hpp"

namespace weir::command {

/// A sink that applies a changelog to a table and redraws that in place on the terminal: as many rows as fit
/// while the job runs, and all of them at its end.
runtime::node live_table_node(runtime::table_layout layout, const runtime::session_zone& zone);

}  // namespace weir::command
