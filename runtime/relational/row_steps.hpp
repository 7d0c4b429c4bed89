#pragma once

#include "weir/runtime/relational/column_operator.hpp"
#include "weir/runtime/relational/specs.hpp"
#include "weir/runtime/relational/window_clock.hpp"

// Operators from column batches to column batches. Each function gives a node that lacks only its input.
// `is_updating` is that of column_operator.
namespace weir::runtime::relational {

node project_node(const expressions& columns, bool is_updating = false);
/// Passes `key_only_remove` on untested.
node filter_node(const types& shape, const expression_ptr& condition, bool is_updating = false);

/// Gives rows the time in column `time`. If `watermark` is set, its values are explicit watermarks.
node event_time_node(const types& shape, std::size_t time, const expression_ptr& watermark);

/// Writes the wall clock into column `time`, and makes watermarks that follow it.
node processing_time_node(const types& shape, std::size_t time);

node drop_update_before_node(const types& shape);
node drop_unmatched_node(const types& shape);

/// Holds the watermark back until the input ends.
node hold_watermarks_node(const types& shape);

struct not_null_spec {
  std::string table_name;
  std::vector<std::pair<std::size_t, std::string>> columns{};
  bool drops = false;
  bool is_updating = false;
  /// A deletion needs only its key.
  bool skips_deletions = false;
};

/// Fails on a row with NULL in one of the columns, or else drops and counts it.
node not_null_node(const types& shape, const not_null_spec& spec);

/// Repeats each row for each of its aligned windows, with their start, end and time. `result` includes those.
node window_rows_node(const types& result, const expression_ptr& time, const window_spec& window,
                      const window_clock& clock, bool is_updating);

/// Repeats each row for each element of a collection, with that element; or as often as a number says.
node unnest_node(const types& result, const expression_ptr& collection, bool with_ordinality, bool outer,
                 bool is_updating);

/// Takes rows and keeps none.
node discard_node();

}  // namespace weir::runtime::relational
