#include "weir/runtime/columns/fields.hpp"
#include "weir/runtime/relational/row_steps.hpp"
#include "weir/runtime/relational/window_bounds.hpp"

namespace weir::runtime::relational {
namespace {

/// Repeats each row, with further columns that follow from one value.
class expansion : public column_operator {
 protected:
  expansion(operator_context& context, const expression_ptr& value, bool is_updating)
      : column_operator(context, {value}, is_updating), value_(value) {}

  /// Pushes to the `added` columns once for each copy of the row, and returns how many copies there are.
  virtual std::size_t expand(const column& values, std::size_t row, std::span<column> added) = 0;

 private:
  step transform(input& in, column_batch& rows) override {
    if (in.position == 0) values_ = &value_.evaluate(rows, moment());
    column_batch& to = as_columns(out().main());
    copies_.clear();
    for (;; ++in.position) {
      for (; in.next_mark < in.marks.size() && in.marks[in.next_mark].position == in.position;
           ++in.next_mark) {
        to.marks.push_back({copies_.size(), in.marks[in.next_mark].time});
      }
      if (in.position == rows.size() || copies_.size() >= out().limit()) break;
      const std::size_t count =
          expand(*values_, in.position, std::span(to.columns).subspan(rows.columns.size()));
      copies_.insert(copies_.end(), count, static_cast<std::uint32_t>(in.position));
    }
    for (std::size_t i = 0; i < rows.columns.size(); ++i) to.columns[i].append(rows.columns[i], copies_);
    to.times.append(copies_.size(), [&](std::size_t i) { return rows.times[copies_[i]]; });
    if (!rows.kinds.empty())
      to.kinds.append(copies_.size(), [&](std::size_t i) { return rows.kind(copies_[i]); });
    return in.position == rows.size() ? step::done : step::suspended;
  }

  evaluator value_;
  const column* values_ = nullptr;
  std::vector<std::uint32_t> copies_;
};

class window_rows final : public expansion {
 public:
  window_rows(operator_context& context, const expression_ptr& time, const window_spec& spec,
              window_clock clock, bool is_updating)
      : expansion(context, time, is_updating),
        kind_(spec.kind),
        assigner_(assigner_of(spec)),
        clock_(std::move(clock)) {}

 private:
  std::size_t expand(const column& values, std::size_t row, std::span<column> added) override {
    if (values.is_null(row)) require_times(values);
    const ticks time = clock_.local(values.integers[row]);
    if (time < slice_.start || time >= slice_.end) {
      slice_ = assigner_->slice_of(time);
      assigner_->windows_of(slice_, windows_);
      std::sort(windows_.begin(), windows_.end());
    }
    for (const window bounds : windows_) {
      const std::array<ticks, 3> shown = bound_columns(bounds, kind_, clock_);
      for (std::size_t i = 0; i < shown.size(); ++i) added[i].push(shown[i]);
    }
    if (windows_.empty()) context().counts.leave_out(left_out::between_windows);
    return windows_.size();
  }

  window_kind kind_;
  std::shared_ptr<const aligned_windows> assigner_;
  window_clock clock_;
  /// The last row's, as the next is likely to share them.
  slice slice_;
  std::vector<window> windows_;
};

class unnest final : public expansion {
 public:
  unnest(operator_context& context, const expression_ptr& collection, bool with_ordinality, bool outer,
         bool is_updating)
      : expansion(context, collection, is_updating),
        type_(collection->type),
        with_ordinality_(with_ordinality),
        outer_(outer) {}

 private:
  std::size_t expand(const column& values, std::size_t row, std::span<column> added) override {
    if (!type_.is_nested()) return static_cast<std::size_t>(std::max<std::int64_t>(values.integers[row], 0));
    const std::span<column> parts = added.first(added.size() - (with_ordinality_ ? 1 : 0));
    std::int64_t count = 0;
    for (field_reader items(values.text(row)); !items.at_end();) {
      const packed_field item = items.next();
      for (auto left = type_.is(type_kind::multiset) ? items.next().integer() : 1; left > 0; --left) {
        push_element(item, items, parts);
        ++count;
        if (with_ordinality_) added.back().push(count);
      }
    }
    if (count > 0 || !outer_) return static_cast<std::size_t>(count);
    for (column& each : added) each.push_null();
    return 1;
  }

  void push_element(packed_field item, field_reader& rest, std::span<column> parts) const {
    if (type_.is(type_kind::map)) {
      item.push_to(parts[0]);
      rest.next().push_to(parts[1]);
    } else if (!type_.parts[0].is(type_kind::row)) {
      item.push_to(parts[0]);
    } else if (item.is_null()) {
      for (column& each : parts) each.push_null();
    } else {
      unpack(item.text(), parts);
    }
  }

  sql_type type_;
  bool with_ordinality_;
  bool outer_;
};

}  // namespace

node window_rows_node(const types& result, const expression_ptr& time, const window_spec& window,
                      const window_clock& clock, bool is_updating) {
  return stateless(
      make_node<window_rows>("window rows", column_batch::type(result), time, window, clock, is_updating),
      {time});
}

node unnest_node(const types& result, const expression_ptr& collection, bool with_ordinality, bool outer,
                 bool is_updating) {
  return stateless(make_node<unnest>("unnest", column_batch::type(result), collection, with_ordinality, outer,
                                     is_updating),
                   {collection});
}

}  // namespace weir::runtime::relational
