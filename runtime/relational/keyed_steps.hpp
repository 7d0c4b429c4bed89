#pragma once

#include "weir/runtime/aggregates/aggregator.hpp"
#include "weir/runtime/columns/row_order.hpp"
#include "weir/runtime/relational/column_operator.hpp"
#include "weir/runtime/relational/specs.hpp"
#include "weir/runtime/relational/window_clock.hpp"

// Operators from keyed_row to change. Each function gives a node with one edge for each of its inputs, which
// lacks only its origin. A `lifetime` of zero keeps state for ever. Those that take the types of their
// `result` give column batches instead.
namespace weir::runtime::relational {

/// Without a spec the rows have their windows already: the key holds the bounds, and the time is the
/// window's last tick.
struct windowing {
  std::optional<window_spec> spec{};
  window_clock clock{};
};

/// Rows are the aggregator's inputs. Results are the key, the aggregates and, with a spec, the bounds.
node window_aggregate_node(const aggregator& totals, bool retracts, const windowing& windows);

/// Results are each row and the bounds of its session.
node session_rows_node(const windowing& windows);

enum class emission : std::uint8_t { every_change, once_per_batch, at_the_end };

/// Rows are the aggregator's inputs. Results are the key and the aggregates. With `emits_unchanged`, a group
/// that gets a row is updated even if its result stays the same, which keeps later state from expiring.
node group_aggregate_node(const aggregator& totals, emission when, ticks lifetime, bool emits_unchanged,
                          const types& result);

/// Rows start with `key_count` sort keys, which results leave out.
struct ordering {
  row_order order;
  std::size_t key_count = 0;
};

struct ranking {
  ordering sorted;
  rank_spec kept;
  bool input_retracts = false;
  /// There is one partition, and no later row can change its top once that is full.
  bool ends_input = false;
  /// As for `group_aggregate_node`.
  bool emits_unchanged = false;
};

node rank_node(const ranking& how, ticks lifetime);
/// The same for insert-only rows, at a cost for each changed partition that grows with the rows that it
/// keeps.
node short_rank_node(const ranking& how, emission when, ticks lifetime, const types& result);
inline constexpr std::int64_t longest_short_rank = 128;
node window_rank_node(const ranking& how);

enum class numbering : std::uint8_t { none, row_number, rank, dense_rank };

struct running_totals {
  ordering sorted;
  frame_spec frame;
  aggregator totals;
  numbering numbers = numbering::none;
  /// As for `group_aggregate_node`.
  bool emits_unchanged = false;
};

/// Rows are the sort keys, the aggregator's inputs and the rest. Results are the rest and the aggregates or
/// the number, in order of time and then of the sort keys.
node over_node(const running_totals& how, ticks lifetime, const types& result);
/// The same by the sort keys alone, as a changelog. The frame must not be one of time.
node updating_over_node(const running_totals& how, emission when, ticks lifetime, const types& result);

/// Retracts, under each key, the row that was added last.
node remember_node(ticks lifetime);

/// The key is the whole row. Emits those that remain at the end of the input.
node final_rows_node();

struct joining {
  join_kind kind = join_kind::inner;
  types left;
  types right;
  /// What a pair must satisfy besides equal keys; may be null.
  expression_ptr condition{};
  /// Whether an input has retractions, so that an error of the condition may be transient.
  bool is_updating = false;
};

/// Each side has its own lifetime.
node regular_join_node(const joining& how, std::array<ticks, 2> lifetimes);
/// An inner join on keys alone, of rows that are never retracted and never expire.
node growing_join_node(const types& result);
/// The right input must have no watermark before its end, and the left one must announce its start.
node lookup_join_node(const joining& how);
/// The rows have their windows already.
node window_join_node(const joining& how);
/// The bounds are on the right time minus the left.
node interval_join_node(const joining& how, ticks lower, ticks upper);
/// The right rows are upserts, and one that is deleted ends its key's version.
node temporal_join_node(const joining& how);

}  // namespace weir::runtime::relational
