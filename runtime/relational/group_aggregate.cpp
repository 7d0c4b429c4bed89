#include "weir/runtime/relational/batched_changes.hpp"

namespace weir::runtime::relational {
namespace {

class groups {
 public:
  struct state {
    accumulator totals;
    /// The aggregates that readers have now, if they have this group.
    std::optional<packed_row> shown;
    WEIR_FIELDS(state, totals, shown)
  };

  groups(aggregator totals, bool emits_unchanged)
      : totals_(std::move(totals)), emits_unchanged_(emits_unchanged) {}

  void apply(const keyed_row& record, state& group) const {
    if (!is_retraction(record.kind)) {
      totals_.add(group.totals, record.row);
    } else if (aggregator::row_count(group.totals) > 0) {
      totals_.retract(group.totals, record.row);
    }
  }

  static void prefetch(const state& group, int depth) {
    aggregator::prefetch(group.totals, depth);
    if (depth == 0 && group.shown) prefetch_line(group.shown->data());
  }

  bool emit(const packed_key& key, state& group, change_writer& to) {
    if (aggregator::row_count(group.totals) == 0) {
      if (group.shown) to.emit(row_kind::remove, key, *group.shown);
      return false;
    }
    fields_.clear();
    totals_.append_results(group.totals, fields_);
    if (group.shown && group.shown->view() == fields_ && !emits_unchanged_) return true;
    if (group.shown) to.emit(row_kind::update_before, key, *group.shown);
    to.emit(group.shown ? row_kind::update_after : row_kind::insert, key, fields_);
    group.shown.emplace(fields_);
    return true;
  }

 private:
  aggregator totals_;
  bool emits_unchanged_;
  std::string fields_;
};

}  // namespace

node group_aggregate_node(const aggregator& totals, emission when, ticks lifetime, bool emits_unchanged,
                          const types& result) {
  return batched_changes<groups>::make(operator_types::sql_group_aggregate, groups(totals, emits_unchanged),
                                       when, lifetime, result);
}

}  // namespace weir::runtime::relational
