#include "weir/runtime/relational/keyed_node.hpp"
#include "weir/runtime/relational/window_bounds.hpp"
#include "weir/runtime/window/contents.hpp"
#include "weir/runtime/window/pane_operator.hpp"
#include "weir/runtime/window/session_operator.hpp"
#include "weir/runtime/window/slice_operator.hpp"

namespace weir::runtime::relational {
namespace {

using result_context = window_context<packed_key, change>;

struct row_aggregate {
  using accumulator = runtime::accumulator;

  aggregator totals;

  void add(accumulator& state, const keyed_row& record) const {
    is_retraction(record.kind) ? totals.retract(state, record.row) : totals.add(state, record.row);
  }
  void merge(accumulator& state, const accumulator& later) const { totals.merge(state, later); }
};

/// The packed bounds of the window that is firing, which thousands of keys may share.
class bound_fields {
 public:
  explicit bound_fields(windowing windows) : windows_(std::move(windows)) {}

  std::string_view of(window bounds) {
    if (windows_.spec && bounds != std::exchange(bounds_, bounds)) {
      fields_.clear();
      for (const ticks bound : bound_columns(bounds, windows_.spec->kind, windows_.clock))
        append_field(fields_, bound);
    }
    return fields_;
  }

 private:
  windowing windows_;
  window bounds_;
  std::string fields_;
};

struct emit_totals : window_function<change> {
  aggregator totals;
  bound_fields bounds;
  std::string fields{};

  void operator()(const accumulator& state, result_context& call) {
    if (aggregator::row_count(state) <= 0) return;
    fields = call.key().view();
    totals.append_results(state, fields);
    call.emit(change(row_kind::insert, fields, bounds.of(call.bounds())));
  }
};

struct emit_rows : window_function<change> {
  bound_fields bounds;

  void operator()(std::span<const keyed_row> records, result_context& call) {
    for (const keyed_row& record : records)
      call.emit(change(row_kind::insert, record.row, bounds.of(call.bounds())));
  }
};

template <class Contents, class Function>
node session_node(node_kind kind, Contents contents, Function function, ticks gap) {
  using sessions = session_operator<Contents, Function, row_input>;
  return keyed_node<sessions>(std::move(kind), 1, &sessions::describe, one_input{}, std::move(contents),
                              std::move(function), window_rule<keyed_row>{.fixed_gap = gap, .merges = true});
}

}  // namespace

node window_aggregate_node(const aggregator& totals, bool retracts, const windowing& windows) {
  const operator_type_name kind = operator_types::sql_window_aggregate;
  const row_aggregate aggregate{totals};
  const emit_totals function{{}, totals, bound_fields(windows)};
  if (windows.spec && windows.spec->kind == window_kind::session) {
    return session_node(kind, folded_contents<row_aggregate>{aggregate}, function, windows.spec->size);
  }

  const auto assigner = windows.spec ? assigner_of(*windows.spec) : sliding_windows(1, 1, 0);
  if (retracts || !totals.is_order_free()) {
    using pane = folding_pane<packed_key, row_aggregate>;
    return keyed_node<pane_operator<pane, emit_totals, row_input>>(kind, 1, &pane::describe, one_input{},
                                                                   aggregate, function, assigner);
  }
  using slices = slice_operator<row_input, row_aggregate, emit_totals>;
  const bool combined = !totals.has_distinct();
  node made =
      keyed_node<slices>(kind, 1, &slices::describe, row_input{}, aggregate, function, assigner, combined);
  if (combined) combine_slices(made.inputs[0], row_input{}, aggregate, assigner);
  return made;
}

node session_rows_node(const windowing& windows) {
  return session_node(operator_types::sql_session_rows, listed_contents<keyed_row>{},
                      emit_rows{{}, bound_fields(windows)}, windows.spec->size);
}

}  // namespace weir::runtime::relational
