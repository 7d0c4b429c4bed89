#pragma once

#include <array>
#include <functional>
#include <variant>

#include "weir/api/sql/catalog/catalog.hpp"
#include "weir/runtime/aggregates/aggregator.hpp"
#include "weir/runtime/relational/specs.hpp"

/// The logical plan: an immutable graph of relational operators.
namespace weir::sql::plan {

using runtime::aggregate_call;
using runtime::ticks;
using runtime::relational::frame_spec;
using runtime::relational::join_kind;
using runtime::relational::rank_spec;
using runtime::relational::window_kind;
using runtime::relational::window_spec;
using expressions = std::vector<expression_ptr>;

/// A column is a time attribute while the stream's watermarks, or the clock, still bound it.
enum class time_role : std::uint8_t { none, event, processing };
/// A column is a window's bound while no row comes after the watermark has closed its window.
enum class window_role : std::uint8_t { none, start, end, time };

struct field {
  std::string name;
  sql_type type;
  time_role time = time_role::none;
  window_role bound = window_role::none;
  window_spec window{};
  /// A processing time that has passed an interval or temporal join. Stored plans treat it as a plain value,
  /// but a window or a lookup may still take it for the clock.
  bool was_processing_time = false;

  time_role get_window_time_role() const { return was_processing_time ? time_role::processing : time; }

  /// With no role.
  field plain() const { return {name, type}; }
};

struct sort_key {
  expression_ptr value;
  bool descending = false;
  bool nulls_first = true;
};

// Expressions are over the columns of the input; in a join, over the left's and then the right's.

struct scan {
  std::shared_ptr<const table> source;
  /// Among the stored columns.
  std::vector<std::size_t> columns;
  /// Over its own columns. It may skip the partitions that fail one, since a filter above it tests them too.
  expressions partition_filters{};
};

struct values {
  std::vector<expressions> rows;
};

struct project {
  expressions columns;
};

struct union_all {};

/// Gives the keys and the calls; with `window`, also window_start, window_end and window_time.
struct aggregate {
  expressions keys;
  std::vector<aggregate_call> calls;
  /// Set if the operator forms windows itself, over `time`.
  std::optional<window_spec> window{};
  /// Without `window`: the key that is the end of windows that the rows already have, if any.
  expression_ptr time{};
  /// From a STATE_TTL hint.
  std::optional<ticks> state_ttl{};
};

// The operators from here on pass their input's columns on, and add their own after them.

struct filter {
  expression_ptr condition;
};

struct watermark {
  expression_ptr time;
  expression_ptr value;
  /// Set if the value is the time less a constant.
  std::optional<ticks> lag{};
};

/// Adds window_start, window_end and window_time.
struct assign_windows {
  window_spec window;
  expression_ptr time;
  expressions partition_by{};
  /// It is written in FROM, rather than in GROUP BY.
  bool window_function = false;
};

/// Adds the elements of a collection, one to a row. A number repeats the row that many times.
struct unnest {
  expression_ptr collection;
  bool with_ordinality = false;
  /// A row with no elements stays, with NULLs.
  bool outer = false;
};

struct join {
  join_kind kind = join_kind::inner;
  expression_ptr condition;
  /// The left side's time of FOR SYSTEM_TIME AS OF, and the right side's that it is compared with.
  expression_ptr as_of{};
  expression_ptr version_time{};
  /// From a STATE_TTL hint, for each side.
  std::array<std::optional<ticks>, 2> state_ttl{};
};

/// Top-N, deduplication and LIMIT.
struct rank {
  expressions partition_by;
  std::vector<sort_key> order_by;
  rank_spec kept;
  /// The partition key that is the end of the rows' windows, if any.
  expression_ptr window_end{};
};

/// Emits each partition's rows in order, and adds the calls. Without calls it is ORDER BY.
struct over {
  expressions partition_by;
  /// The first sort key, if it is a time that rows can be released by; `order_by` has the others.
  expression_ptr time;
  std::vector<sort_key> order_by;
  frame_spec frame{};
  /// Aggregates, or else one of ROW_NUMBER, RANK and DENSE_RANK.
  std::vector<aggregate_call> calls{};
};

/// Remembers each key's rows, so that a retraction repeats the row that was added under its key.
struct remember {
  expressions keys;
  /// Shows only the key's latest row, as +I, +U and -D.
  bool as_upserts = false;
  /// Instead: its input is upserts, to which it adds the retractions.
  bool from_upserts = false;
};

/// Writes to a table, or else is the result of a query.
struct sink {
  std::shared_ptr<const table> target;
};

using any_operation = std::variant<scan, values, project, union_all, aggregate, filter, watermark,
                                   assign_windows, unnest, join, rank, over, remember, sink>;

struct node;
using node_ptr = std::shared_ptr<const node>;

struct node {
  any_operation does;
  std::vector<node_ptr> inputs;
  std::vector<field> fields;
  location at;
  /// The operator takes rows back.
  bool retracts = false;
  /// Its readers see that, which they never do in batch mode.
  bool updates = false;
  /// Columns that identify a row, if any are known to. Empty: there is at most one row.
  std::optional<std::vector<std::size_t>> unique_key{};
  std::size_t depth = 1;

  template <class Operation>
  const Operation* as() const {
    return std::get_if<Operation>(&does);
  }

  std::size_t width() const { return fields.size(); }
  expression_ptr column(std::size_t index) const;
  expressions columns() const;
  std::vector<sql_type> types() const;
  std::vector<std::string> names() const;
  /// Whether it is a projection of all its input's columns, in their order.
  bool passes_all() const;
  /// The field that an expression over this node merely names, or one with no role.
  field field_of(const expression_ptr& value) const;
};

/// Calls `visit` for each expression of the operation that is set.
void for_each_expression(any_operation& of, const std::function<void(expression_ptr&)>& visit);
expressions expressions_of(any_operation of);

/// Each node once, after all that feed it.
std::vector<node_ptr> in_order(const std::vector<node_ptr>& roots);

/// Rebuilds a plan from its inputs up. `rewrite` gets each node and a copy with the new inputs.
std::vector<node_ptr> rewrite_plan(
    const std::vector<node_ptr>& roots,
    const std::function<node_ptr(const node&, std::shared_ptr<node>)>& rewrite);

/// How many of the node's first columns are those of its inputs.
std::size_t count_passed_columns(const node& of);
std::size_t count_input_columns(const node& of);

/// How long the node keeps the state of one input after its last row. Zero: for ever.
ticks get_state_ttl(const node& of, std::size_t side, const settings& configured);

bool is_ranking(const aggregate_call& call);

// Conditions and their columns.
expressions conjuncts(const expression_ptr& condition);
inline constexpr std::size_t all_columns = ~std::size_t{0};
/// Whether every column that the expression reads is from `first` up to but excluding `last`.
bool reads_only(const expression_ptr& value, std::size_t first, std::size_t last);
expression_ptr renumber(const expression_ptr& value,
                        const std::function<std::size_t(std::size_t)>& new_index);
/// Where `value` is among `among`.
std::optional<std::size_t> position_of(const expression_ptr& value, const expressions& among);
/// The value of a literal that is a whole number or an interval of milliseconds.
std::optional<std::int64_t> constant_of(const expression_ptr& value);

/// A time column plus a constant, as in `ts - INTERVAL '5' SECOND`.
struct shifted_time {
  std::size_t column = 0;
  ticks shift = 0;
};
std::optional<shifted_time> as_shifted_time(const expression_ptr& value);

template <class... Visit>
struct overloaded : Visit... {
  using Visit::operator()...;
};
template <class... Visit>
overloaded(Visit...) -> overloaded<Visit...>;

}  // namespace weir::sql::plan
