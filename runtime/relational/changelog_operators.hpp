#pragma once

#include "weir/runtime/relational/column_operator.hpp"

// The operators behind a changelog table and before an upsert sink. As in keyed_steps.hpp, a `lifetime` of
// zero keeps state for ever.
namespace weir::runtime::relational {

/// For messages about a table's rows.
struct table_description {
  std::string name;
  /// The columns of the operator's key.
  std::vector<std::string> column_names{};
  types column_types{};

  /// Such as "(id = 1, region = 'north')".
  std::string format_key(std::string_view fields) const;
};

struct normalize_spec {
  table_description table;
  /// The input is captured changes, which have before images. Otherwise it is upserts and tombstones.
  bool is_change_capture = false;
  ticks lifetime = 0;
  /// Emits an update also if the row is unchanged, to keep later state from expiring.
  bool emits_unchanged = false;
  /// Emits the deletion of a row that it has not seen, for a sink that may hold it.
  bool emits_unmatched_deletes = false;
  /// A filter may drop an update on its way to that sink, and the row must then be deleted there.
  bool is_filtered = false;
  /// Those sinks all have the table's key, so a deletion passes any filter. Its before image may hold default
  /// values for the columns that the database did not log.
  bool deletes_by_key = false;
  /// An upsert sink follows, but a stateful operator before it cannot take such a deletion.
  bool has_unreachable_sink = false;
  /// Some reader is wrong unless it gets the whole row that a change replaces.
  bool needs_before_images = false;
};

/// From keyed_row by primary key to change. Each retraction repeats the row that was emitted for the key.
node normalize_node(const normalize_spec& spec);

/// From keyed_row, whose key is the whole row, to nothing. Fails on a retraction of a row that was not added.
node retraction_check_node(const table_description& table, ticks lifetime);

struct upsert_spec {
  table_description table;
  /// The sink's key, among `row_types`.
  std::vector<std::size_t> key_columns;
  types row_types;
  ticks lifetime = 0;
  /// The input has one order across keys, which other unique constraints of the sink may depend on.
  bool is_ordered = false;
  /// Whether `key_only_remove` names a row of the sink.
  bool has_source_key = false;
  /// Rows identify their source rows, so one that is added twice was delivered twice.
  bool ignores_duplicates = false;
  /// A retraction that differs from its key's row, as a partial before image does, retracts that row.
  bool retracts_by_key = false;
  bool emits_before_images = false;
};

/// From keyed_row by the sink's key to change. Keeps the rows of each key, and emits the latest.
node upsert_materialize_node(const upsert_spec& spec);

/// From column batches to column batches, for an input whose changes of one key come in order. It keeps no
/// rows. Either of the two operators can take over the other's stored state.
node upsert_forward_node(const upsert_spec& spec);

}  // namespace weir::runtime::relational
