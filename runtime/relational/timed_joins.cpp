#include "weir/runtime/join/as_of_join.hpp"
#include "weir/runtime/join/interval_join.hpp"
#include "weir/runtime/relational/pair_maker.hpp"
#include "weir/runtime/window/pane_operator.hpp"

namespace weir::runtime::relational {
namespace {

/// The window function of a join. A key with more pairs than the outbox takes is finished in later calls.
class window_pairs : public window_function<change> {
 public:
  using call_context = window_context<packed_key, change>;

  explicit window_pairs(const joining& how) : pairs_(how) {}

  void open(const operator_context& context) { context_ = &context; }

  void operator()(std::span<const keyed_row> lefts, std::span<const keyed_row> rights, call_context& call) {
    matched_.assign(rights.size(), false);
    next_left_ = 0;
    if (!emit(lefts, rights, call))
      rest_ = {call.key(), call.bounds(), {lefts.begin(), lefts.end()}, {rights.begin(), rights.end()}};
  }

  bool catch_up(operator_context& context) {
    if (!rest_) return true;
    call_context call(context, rest_->key, rest_->bounds);
    if (emit(rest_->lefts, rest_->rights, call)) rest_.reset();
    return !rest_;
  }

 private:
  struct group {
    packed_key key;
    window bounds;
    std::vector<keyed_row> lefts;
    std::vector<keyed_row> rights;
  };

  /// False if the outbox filled up first.
  bool emit(std::span<const keyed_row> lefts, std::span<const keyed_row> rights, call_context& call) {
    pairs_.now = context_->now;
    for (; next_left_ < lefts.size(); ++next_left_) {
      if (context_->out.full()) return false;
      const packed_row& left = lefts[next_left_].row;
      const selection found =
          pairs_.matches(0, left, rights.size(), [&](std::size_t i) { return rights[i].row.view(); });
      for (const std::uint32_t i : yields_pairs(pairs_.kind()) ? found : selection()) {
        matched_[i] = true;
        call.emit(change(row_kind::insert, left, rights[i].row));
      }
      pairs_.emit_alone(row_kind::insert, 0, left, !found.empty(), call);
    }
    for (std::size_t i = 0; i < rights.size(); ++i)
      pairs_.emit_alone(row_kind::insert, 1, rights[i].row, matched_[i], call);
    return true;
  }

  pair_maker pairs_;
  const operator_context* context_ = nullptr;
  std::vector<bool> matched_;
  std::size_t next_left_ = 0;
  std::optional<group> rest_;
};

/// The operator reports every row without a partner, and the pair_maker keeps those that the join wants.
struct interval_pairs {
  static constexpr weir::join_kind kind = weir::join_kind::full;

  pair_maker function;

  bool accepts(const keyed_row& left, const keyed_row& right, ticks now) {
    function.now = now;
    return function.accepts(left, right);
  }

  void operator()(const keyed_row* left, const keyed_row* right, collector<change>& to) const {
    if (left != nullptr && right != nullptr) return to.emit(change(row_kind::insert, left->row, right->row));
    function.emit_alone(row_kind::insert, left != nullptr ? 0 : 1, (left != nullptr ? left : right)->row,
                        false, to);
  }
};

struct version_pairs {
  static constexpr weir::join_kind kind = weir::join_kind::left;

  pair_maker function;

  void operator()(const keyed_row* left, const keyed_row* right, process_context<change>& call) {
    function.now = to_ticks(call.processing_time());
    const bool matched =
        right != nullptr && right->kind != row_kind::remove && function.accepts(*left, *right);
    if (matched) call.emit(change(row_kind::insert, left->row, right->row));
    function.emit_alone(row_kind::insert, 0, left->row, matched, call);
  }
};

}  // namespace

node window_join_node(const joining& how) {
  using pane = listing_pane<packed_key, keyed_row, keyed_row>;
  return keyed_node<pane_operator<pane, window_pairs, row_input, row_input>>(
      operator_types::sql_window_join, 2, &pane::describe, two_inputs{}, pane::tools{}, window_pairs(how),
      sliding_windows(1, 1, 0));
}

node interval_join_node(const joining& how, ticks lower, ticks upper) {
  using join = interval_join<change, interval_pairs, row_input, row_input>;
  return keyed_node<join>(operator_types::sql_interval_join, 2, &join::describe, two_inputs{},
                          interval_pairs{pair_maker(how)}, time_bounds{lower, upper});
}

node temporal_join_node(const joining& how) {
  using join = as_of_join<change, version_pairs, row_input, row_input>;
  return keyed_node<join>(operator_types::sql_temporal_join, 2, &join::describe, two_inputs{},
                          version_pairs{pair_maker(how)}, max_time);
}

}  // namespace weir::runtime::relational
