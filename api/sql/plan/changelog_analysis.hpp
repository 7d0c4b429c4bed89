#pragma once

#include "weir/api/sql/plan/plan.hpp"

namespace weir::sql::plan {

using column_indices = std::vector<std::size_t>;

/// Columns that identify a row, such that all changes of one key arrive in order.
struct upsert_key {
  /// For each part of the key, the columns that hold it.
  std::vector<column_indices> parts;

  static upsert_key from_columns(const column_indices& columns);

  /// Whether `columns` has each part.
  bool is_within(const column_indices& columns) const;
  /// Whether each of `columns` is a part.
  bool covers(const column_indices& columns) const;
};

/// Where a node's changes come from and where they go. A *row-wise* step is a projection, a filter, a
/// watermark, or the `remember` that repeats a non-deterministic value.
struct changelog_properties {
  std::optional<upsert_key> key{};
  /// The changes are those of a table, through row-wise steps alone, so their order across keys has a
  /// meaning.
  bool is_from_table = false;
  /// That table has no primary key.
  bool is_from_keyless_table = false;
  /// The stream may hold `unmatched_remove` and `key_only_remove`.
  bool has_unmatched_deletes = false;
  /// The node can take those from its inputs.
  bool takes_unmatched_deletes = false;

  // What the changes reach through row-wise steps.
  bool feeds_sink = false;
  /// A table that takes changes, and may hold rows that are older than the job. UNION ALL may be on the way
  /// too.
  bool feeds_stored_table = false;
  /// One of those has another key than the upsert key, or none.
  bool feeds_other_key = false;
  /// There is a filter on the way to a sink.
  bool feeds_filter = false;
  /// A stateful operator, for which a retraction must repeat an earlier row.
  bool feeds_operator = false;
  bool feeds_result = false;
  /// An upsert sink that keeps the rows of each key.
  bool feeds_materializer = false;

  /// An upsert sink follows, through any operators, and may rely on the order of `key`.
  bool has_downstream_upsert = false;
  /// Some operator after it has a TTL, so a key that is still active must be emitted even if it is unchanged.
  bool feeds_expiring_state = false;
  /// For an upsert node: the tables that it writes.
  std::vector<const table*> upsert_targets{};
};

/// `order` has each node after all that feed it.
std::map<const node*, changelog_properties> analyze_changelogs(const std::vector<node_ptr>& order,
                                                               const settings& configured);

/// Of a changelog table, among its stored columns. Empty if it has none, or is no changelog.
column_indices get_changelog_key(const table& source);

/// The columns of the sink's key, for an upsert node.
column_indices get_sink_key(const node& upsert);

/// Whether the key of an upsert node is exactly the upsert key of its input.
bool has_input_key(const node& upsert, const changelog_properties& input);

/// Whether an upsert node must keep rows to know which of them the sink should hold.
bool needs_materializer(const node& upsert, const changelog_properties& input, const settings& configured);

}  // namespace weir::sql::plan
