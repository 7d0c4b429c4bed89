#include "weir/runtime/relational/process_node.hpp"
#include "weir/runtime/relational/sorted_rows.hpp"
#include "weir/runtime/window/pane_operator.hpp"

namespace weir::runtime::relational {
namespace {

/// What top-N does in a window and without one. Positions count from 0.
class top_rows {
 public:
  explicit top_rows(ranking how)
      : how_(std::move(how)),
        first_(static_cast<std::size_t>(how_.kept.first - 1)),
        end_(static_cast<std::size_t>(how_.kept.last)) {}

 protected:
  /// Rows that may be retracted are in a total order, so that each is found at once among its equals.
  std::weak_ordering compare(const packed_row& a, const packed_row& b) const {
    const std::weak_ordering order = how_.sorted.order.compare(a, b);
    return std::is_eq(order) && how_.input_retracts && !how_.kept.later_wins ? a <=> b : order;
  }

  /// Returns the row's position, or `end_` if it is beyond the top.
  std::size_t insert(sorted_rows& rows, const packed_row& row) const {
    const sorted_rows::place at = rows.find([&](const packed_row& other) {
      return how_.kept.later_wins ? std::is_lt(compare(other, row)) : std::is_lteq(compare(other, row));
    });
    const std::size_t position = rows.count_before(at, end_);
    if (position < end_ || how_.input_retracts) rows.insert(at, row);
    return position;
  }

  /// Without retractions, a row that has left the top never returns.
  void trim(sorted_rows& rows) const {
    if (!how_.input_retracts) rows.erase(rows.advance({}, end_));
  }

  change result(row_kind kind, const packed_row& row, std::size_t position) const {
    std::array<char, field_room<std::int64_t>> number{};
    char* const end = how_.kept.numbered ? write_field(number.data(), static_cast<std::int64_t>(position + 1))
                                         : number.data();
    return {kind, after_fields(row, how_.sorted.key_count), {number.data(), end}};
  }

  ranking how_;
  std::size_t first_;
  std::size_t end_;
};

class top_n : public top_rows {
 public:
  using state = sorted_rows;
  using top_rows::top_rows;

  void on_record(const keyed_row& record, sorted_rows& rows, row_context& call) const {
    if (!is_retraction(record.kind)) {
      const std::size_t position = insert(rows, record.row);
      if (position < end_) {
        emit_shift(rows, position, true, call);
        trim(rows);
      }
      if (how_.ends_input && position + 1 >= end_) call.end_input();
      return;
    }
    sorted_rows::place at =
        rows.find([&](const packed_row& other) { return std::is_lt(compare(other, record.row)); });
    for (; rows.get(at) != nullptr && std::is_eq(compare(*rows.get(at), record.row));
         at = rows.advance(at, 1)) {
      if (*rows.get(at) != record.row) continue;
      emit_shift(rows, rows.count_before(at, end_), false, call);
      return rows.erase(at);
    }
  }

 private:
  /// `rows` has the row at `position`, which has just come or is about to go.
  void emit_shift(const sorted_rows& rows, std::size_t position, bool came, row_context& call) const {
    const auto emit = [&](const packed_row* with_it, const packed_row* without_it, std::size_t at) {
      const packed_row* const before = came ? without_it : with_it;
      const packed_row* const after = came ? with_it : without_it;
      if (before != nullptr && after != nullptr && *before == *after && !how_.emits_unchanged) return;
      if (before != nullptr)
        call.emit(result(after != nullptr ? row_kind::update_before : row_kind::remove, *before, at));
      if (after != nullptr)
        call.emit(result(before != nullptr ? row_kind::update_after : row_kind::insert, *after, at));
    };
    position = std::max(position, first_);
    if (position >= end_) return;
    if (!how_.kept.numbered) return emit(rows.nth(position), rows.nth(end_), position);
    for (sorted_rows::place at = rows.advance({}, position); position < end_ && rows.get(at) != nullptr;
         ++position) {
      const packed_row* const own = rows.get(at);
      at = rows.advance(at, 1);
      emit(own, rows.get(at), position);
    }
  }
};

/// Both the aggregate and the window function.
class window_top_n : public top_rows, public window_function<change> {
 public:
  using accumulator = sorted_rows;
  using top_rows::top_rows;

  void add(sorted_rows& rows, const keyed_row& record) const {
    if (insert(rows, record.row) < end_) trim(rows);
  }

  void operator()(const sorted_rows& rows, window_context<packed_key, change>& call) const {
    std::size_t position = first_;
    for (auto at = rows.advance({}, first_); rows.get(at) != nullptr; at = rows.advance(at, 1)) {
      call.emit(result(row_kind::insert, *rows.get(at), position++));
    }
  }
};

}  // namespace

node rank_node(const ranking& how, ticks lifetime) {
  return process_node(operator_types::sql_rank, one_input{}, top_n(how), lifetime);
}

node window_rank_node(const ranking& how) {
  using pane = folding_pane<packed_key, window_top_n>;
  return keyed_node<pane_operator<pane, window_top_n, row_input>>(
      operator_types::sql_window_rank, 1, &pane::describe, one_input{}, window_top_n(how), window_top_n(how),
      sliding_windows(1, 1, 0));
}

}  // namespace weir::runtime::relational
