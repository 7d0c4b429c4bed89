#include "weir/runtime/relational/column_operator.hpp"

#include <algorithm>

#include "weir/runtime/columns/fields.hpp"

namespace weir::runtime::relational {
namespace {

/// A batch with the same rows that the caller owns alone.
batch_ptr copy_of(column_batch& rows) {
  auto copy = std::make_shared<column_batch>(types{});
  copy->times = rows.times;
  copy->kinds = rows.kinds;
  copy->columns = rows.columns;
  return copy;
}

}  // namespace

bool reads_watermark(const expressions& evaluated) {
  bool found = false;
  for (const expression_ptr& root : evaluated) {
    visit_expression(*root, [&](const expression& part) { found |= part.is_call("CURRENT_WATERMARK"); });
  }
  return found;
}

types types_of(const expressions& values) {
  types found;
  for (const expression_ptr& value : values) found.push_back(value->type);
  return found;
}

column_operator::column_operator(operator_context& context, const expressions& evaluated, bool is_updating)
    : stream_operator(context), reads_watermark_(reads_watermark(evaluated)), is_updating_(is_updating) {
  for (const expression_ptr& value : evaluated) {
    if (is_updating && value->is_call()) checks_.emplace_back(value);
  }
}

step column_operator::take(input& in) {
  // Expressions read the watermark from the batch, whose own marks are only those of its channel.
  if (reads_watermark_ && in.position == 0) {
    in.rows = copy_of(as_columns(*in.rows));
    in.rows->marks.assign(in.marks.begin(), in.marks.end());
    in.owned = false;
  }
  try {
    return transform(in, as_columns(*in.rows));
  } catch (const value_error&) {
    if (!is_updating_ || in.position > 0) throw;
  }
  return transform_valid_rows(in);
}

void column_operator::withhold_row(const column_batch& rows, std::size_t row, const std::string& message) {
  std::string fields;
  for (const column& each : rows.columns) append_field(fields, each, row);
  if ((withheld_counts_[fields] += is_retraction(rows.kind(row)) ? -1 : 1) != 0)
    return context().errors.set(fields, message);
  withheld_counts_.erase(fields);
  context().errors.erase(fields);
}

step column_operator::transform_valid_rows(input& in) {
  column_batch& rows = as_columns(*in.rows);
  std::vector<std::uint32_t> valid;
  for (std::uint32_t row = 0; row < rows.size(); ++row) {
    try {
      for (evaluator& check : checks_) {
        if (rows.kind(row) != key_only_remove) check.evaluate(rows, {&row, 1}, moment());
      }
      valid.push_back(row);
    } catch (const value_error& failure) {
      // A row that fails cannot be in the sink, so its unmatched deletion is not needed.
      if (rows.kind(row) != unmatched_remove) withhold_row(rows, row, failure.what());
    }
  }
  auto kept = std::make_shared<column_batch>(types{});
  for (const column& each : rows.columns) kept->columns.emplace_back(each.stored_as());
  kept->append(rows, valid, false);
  append_marks(*kept, in.marks, valid);
  in = {.rows = kept, .side = in.side, .marks = kept->marks};
  out().main().clear();
  return transform(in, *kept);
}

node stateless(node made, const expressions& evaluated) {
  made.shows_watermarks = reads_watermark(evaluated);
  made.stateless = !made.shows_watermarks;
  // Chance would not give the same rows again.
  made.replayable =
      std::all_of(evaluated.begin(), evaluated.end(), [](const auto& value) { return value->deterministic; });
  return made;
}

void require_times(const column& times) {
  if (std::find(times.nulls.begin(), times.nulls.end(), true) != times.nulls.end()) {
    throw value_error(
        "a row's time attribute is NULL; a rowtime must not be, so COALESCE it in a computed column");
  }
}

}  // namespace weir::runtime::relational
