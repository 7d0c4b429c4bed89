#include "weir/runtime/relational/row_steps.hpp"

#include <algorithm>

#include "weir/runtime/operator/pass_through.hpp"

namespace weir::runtime::relational {
namespace {

/// Passes on the `kept` rows and all watermarks.
void pass_some(input& in, selection kept, outbox& out) {
  if (kept.size() == in.rows->size()) return pass_on(in, out);
  out.main().append(*in.rows, kept, in.owned);
  append_marks(out.main(), in.marks, kept);
}

class projection final : public column_operator {
 public:
  projection(operator_context& context, const expressions& columns, bool is_updating)
      : column_operator(context, columns, is_updating),
        columns_(columns),
        values_(columns.begin(), columns.end()) {
    std::vector<bool> taken;
    for (const expression_ptr& value : columns) {
      if (value->is_column()) taken.resize(std::max(taken.size(), value->index + 1));
      may_take_.push_back(value->is_column() && !taken[value->index]);
      if (value->is_column()) taken[value->index] = true;
    }
  }

 private:
  step transform(input& in, column_batch& rows) override {
    column_batch& to = as_columns(out().main());
    for (std::size_t i = 0; i < values_.size(); ++i) {
      if (!in.owned || !may_take_[i]) append_values(values_[i], rows, to.columns[i]);
    }
    for (std::size_t i = 0; in.owned && i < values_.size(); ++i) {
      if (may_take_[i]) std::swap(to.columns[i], rows.columns[columns_[i]->index]);
    }
    to.times.append(rows.size(), [&](std::size_t i) { return rows.times[i]; });
    to.kinds.append(rows.kinds.size(), [&](std::size_t i) { return rows.kinds[i]; });
    to.marks.assign(in.marks.begin(), in.marks.end());
    return step::done;
  }

  /// A deletion that has only its key gets NULL where an expression fails on its other columns.
  void append_values(evaluator& value, const column_batch& rows, column& to) {
    try {
      return to.append(value.evaluate(rows, moment()));
    } catch (const value_error&) {
      if (!std::ranges::contains(rows.kinds, key_only_remove)) throw;
    }
    for (std::uint32_t row = 0; row < rows.size(); ++row) {
      try {
        to.append(value.evaluate(rows, {&row, 1}, moment()));
      } catch (const value_error&) {
        if (rows.kind(row) != key_only_remove) throw;
        to.push_null();
      }
    }
  }

  expressions columns_;
  std::vector<evaluator> values_;
  /// The first use of an input column may move it.
  std::vector<bool> may_take_;
};

class filter final : public column_operator {
 public:
  filter(operator_context& context, const expression_ptr& condition, bool is_updating)
      : column_operator(context, {condition}, is_updating), condition_(condition) {}

 private:
  step transform(input& in, column_batch& rows) override {
    const bool has_key_only = std::ranges::contains(rows.kinds, key_only_remove);
    pass_some(in, has_key_only ? select_with_key_only(rows) : condition_.select(rows, moment()), out());
    return step::done;
  }

  selection select_with_key_only(const column_batch& rows) {
    const auto is_key_only = [&](std::uint32_t row) { return rows.kind(row) == key_only_remove; };
    std::vector<std::uint32_t> tested;
    std::ranges::remove_copy_if(all_rows(rows.size()), std::back_inserter(tested), is_key_only);
    const column& matches = condition_.evaluate(rows, tested, moment());
    kept_.clear();
    for (std::uint32_t row = 0, next = 0; row < rows.size(); ++row) {
      if (is_key_only(row) || matches.integers[next++] != 0) kept_.push_back(row);
    }
    return kept_;
  }

  evaluator condition_;
  std::vector<std::uint32_t> kept_;
};

class event_time final : public stream_operator {
 public:
  event_time(operator_context& context, std::size_t time, const expression_ptr& watermark)
      : stream_operator(context), time_(time) {
    if (watermark) watermark_.emplace(watermark);
  }

  step take(input& in) override {
    pass_on(in, out());
    column_batch& rows = as_columns(out().main());
    const column& times = rows.columns[time_];
    // A tombstone has only its key. Its time reads as zero, which moves no watermark.
    for (std::size_t i = 0; i < rows.size() && !rows.kinds.empty(); ++i) {
      if (times.is_null(i) && !is_retraction(rows.kind(i))) require_times(times);
    }
    if (rows.kinds.empty()) require_times(times);
    std::copy(times.integers.begin(), times.integers.end(), rows.times.begin());
    if (!watermark_) return step::done;

    const bool ends = !rows.marks.empty() && rows.marks.back().time == max_time;
    rows.marks.clear();
    const column& marks = watermark_->evaluate(rows, {context().now});
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const bool advances =
          !marks.is_null(i) && (rows.marks.empty() || marks.integers[i] > rows.marks.back().time);
      if (advances) rows.marks.push_back({i + 1, marks.integers[i]});
    }
    if (ends) rows.add_mark(max_time);
    return step::done;
  }

 private:
  std::size_t time_;
  std::optional<evaluator> watermark_;
};

class processing_time final : public stream_operator {
 public:
  processing_time(operator_context& context, std::size_t time) : stream_operator(context), time_(time) {}

  step take(input& in) override {
    const bool ends = !in.marks.empty() && in.marks.back().time == max_time;
    pass_on(in, out());
    column_batch& rows = as_columns(out().main());
    rows.marks.clear();
    read_clock();
    std::fill(rows.columns[time_].integers.begin(), rows.columns[time_].integers.end(), latest_);
    if (ends) rows.add_mark(latest_ = max_time);
    return step::done;
  }

  ticks next_tick() const override { return saturating_add(latest_, tick_interval); }

  step on_tick() override {
    read_clock();
    return step::done;
  }

 private:
  /// How long after its end a window may fire when no rows come.
  static constexpr ticks tick_interval = 20;

  void read_clock() {
    if (context().now <= latest_) return;
    latest_ = context().now;
    out().main().marks.push_back({0, latest_ - 1});
  }

  std::size_t time_;
  ticks latest_ = 0;
};

class hold_watermarks final : public stream_operator {
 public:
  using stream_operator::stream_operator;

  step take(input& in) override {
    pass_on(in, out());
    std::erase_if(out().main().marks, [](const mark& each) { return each.time != max_time; });
    return step::done;
  }
};

class kind_filter final : public stream_operator {
 public:
  kind_filter(operator_context& context, bool (*is_dropped)(row_kind))
      : stream_operator(context), is_dropped_(is_dropped) {}

  step take(input& in) override {
    kept_.clear();
    for (const std::uint32_t row : all_rows(in.rows->size())) {
      if (!is_dropped_(as_columns(*in.rows).kind(row))) kept_.push_back(row);
    }
    pass_some(in, kept_, out());
    return step::done;
  }

 private:
  bool (*is_dropped_)(row_kind);
  std::vector<std::uint32_t> kept_;
};

class not_null final : public stream_operator {
 public:
  not_null(operator_context& context, not_null_spec spec)
      : stream_operator(context), spec_(std::move(spec)) {}

  step take(input& in) override {
    const column_batch& rows = as_columns(*in.rows);
    kept_.clear();
    for (std::uint32_t row = 0; row < rows.size(); ++row) {
      const row_kind kind = rows.kind(row);
      const auto missing = std::ranges::find_if(
          spec_.columns, [&](const auto& each) { return rows.columns[each.first].is_null(row); });
      if (missing == spec_.columns.end() || is_unmatched(kind) ||
          (spec_.skips_deletions && kind == row_kind::remove)) {
        kept_.push_back(row);
      } else if (spec_.drops) {
        if (!is_retraction(kind)) context().counts.leave_out(left_out::malformed);
      } else {
        const std::string message = "column '" + missing->second + "' is NOT NULL, and a row for table '" +
                                    spec_.table_name + "' has NULL there";
        if (!spec_.is_updating) throw value_error(message);
        context().errors.count(message, is_retraction(kind) ? -1 : 1);
      }
    }
    pass_some(in, kept_, out());
    return step::done;
  }

 private:
  not_null_spec spec_;
  std::vector<std::uint32_t> kept_;
};

class discard final : public stream_operator {
 public:
  using stream_operator::stream_operator;

  step take(input& /*in*/) override { return step::done; }
};

}  // namespace

node project_node(const expressions& columns, bool is_updating) {
  return stateless(
      make_node<projection>("project", column_batch::type(types_of(columns)), columns, is_updating), columns);
}

node filter_node(const types& shape, const expression_ptr& condition, bool is_updating) {
  return stateless(make_node<filter>("filter", column_batch::type(shape), condition, is_updating),
                   {condition});
}

node event_time_node(const types& shape, std::size_t time, const expression_ptr& watermark) {
  return make_node<event_time>(operator_types::sql_watermark, column_batch::type(shape), time, watermark);
}

node processing_time_node(const types& shape, std::size_t time) {
  return make_node<processing_time>("processing time", column_batch::type(shape), time);
}

node drop_update_before_node(const types& shape) {
  return make_node<kind_filter>(
      "upserts", column_batch::type(shape), +[](row_kind kind) { return kind == row_kind::update_before; });
}

node drop_unmatched_node(const types& shape) {
  return make_node<kind_filter>("matched changes", column_batch::type(shape), &is_unmatched);
}

node hold_watermarks_node(const types& shape) {
  return make_node<hold_watermarks>("hold watermarks", column_batch::type(shape));
}

node not_null_node(const types& shape, const not_null_spec& spec) {
  return stateless(make_node<not_null>("not null", column_batch::type(shape), spec), {});
}

node discard_node() {
  return {.kind = "blackhole",
          .make = [](operator_context& context) { return std::make_unique<discard>(context); }};
}

}  // namespace weir::runtime::relational
