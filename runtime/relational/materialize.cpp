#include "weir/runtime/relational/process_node.hpp"

namespace weir::runtime::relational {
namespace {

struct remember {
  /// In order of arrival.
  using state = std::vector<packed_row>;

  void on_record(const keyed_row& record, state& rows, row_context& call) const {
    if (is_unmatched(record.kind)) {
      call.emit(change(record.kind, record.row));
    } else if (!is_retraction(record.kind)) {
      rows.push_back(record.row);
      call.emit(change(record.kind, record.row));
    } else if (!rows.empty()) {
      call.emit(change(record.kind, rows.back()));
      rows.pop_back();
    }
  }
};

struct final_rows {
  using state = std::int64_t;

  void on_record(const keyed_row& record, state& copies, row_context& call) const {
    copies += is_retraction(record.kind) ? -1 : 1;
    copies != 0 ? call.set_timer(call.timestamp()) : call.cancel_timer(call.timestamp());
  }

  void on_timer(timestamp /*due*/, state& copies, row_context& call) const {
    for (; copies > 0; --copies) call.emit(change(row_kind::insert, call.key()));
  }
};

}  // namespace

node remember_node(ticks lifetime) {
  return process_node(operator_types::sql_nondeterministic_materialize, one_input{}, remember{}, lifetime);
}

node final_rows_node() { return process_node(operator_types::sql_final_rows, one_input{}, final_rows{}, 0); }

}  // namespace weir::runtime::relational
