#include <algorithm>
#include <limits>

#include "weir/api/sql/plan/builder.hpp"

namespace weir::sql::plan {
namespace {

/// Removes and returns the terms that `wanted` accepts.
template <class Wanted>
expressions take_terms(expressions& terms, Wanted wanted) {
  expressions taken;
  std::erase_if(terms, [&](const expression_ptr& term) {
    if (!term->deterministic || !wanted(term)) return false;
    taken.push_back(term);
    return true;
  });
  return taken;
}

expressions take_side(expressions& terms, std::size_t first, std::size_t last) {
  expressions taken =
      take_terms(terms, [&](const expression_ptr& term) { return reads_only(term, first, last); });
  for (expression_ptr& term : taken) term = renumber(term, [&](std::size_t i) { return i - first; });
  return taken;
}

/// Whether the term stays small and deterministic with the projection's expressions written into it.
bool can_inline(const expression_ptr& term, const expressions& columns) {
  constexpr std::size_t most_added_nodes = 100;
  std::size_t added = 0;
  bool stable = true;
  runtime::visit_expression(*term, [&](const runtime::expression& part) {
    if (!part.is_column()) return;
    added += columns[part.index]->size - 1;
    stable &= columns[part.index]->deterministic;
  });
  return stable && added <= most_added_nodes && term->depth + added < runtime::max_expression_depth / 2;
}

/// Narrows the ranks if the term compares the row number with a constant. Returns whether it did.
bool narrow(rank_spec& kept, const expression_ptr& term, std::size_t number) {
  const std::string& name = term->name;
  if (!term->is_call() || (name != "=" && name != "<" && name != "<=" && name != ">" && name != ">="))
    return false;
  const bool number_is_first = term->arguments[0]->is_column();
  const expression_ptr& column = term->arguments[number_is_first ? 0 : 1];
  const std::optional<std::int64_t> bound = constant_of(term->arguments[number_is_first ? 1 : 0]);
  if (!bound || !column->is_column() || column->index != number) return false;
  const std::int64_t strict = name == "<" || name == ">" ? 1 : 0;
  const bool is_upper = (name[0] == '<') == number_is_first;
  if (name == "=" || is_upper)
    kept.last = std::min(kept.last, std::max<std::int64_t>(*bound, strict) - strict);
  if (name == "=" || !is_upper) kept.first = std::max(kept.first, runtime::saturating_add(*bound, strict));
  return true;
}

}  // namespace

node_ptr builder::where(const node_ptr& input, expressions terms) {
  expressions flat;
  for (const expression_ptr& term : terms) {
    for (expression_ptr& part : conjuncts(term)) flat.push_back(std::move(part));
  }
  terms = std::move(flat);
  if (terms.empty()) return input;
  if (input->as<join>() != nullptr) return filter_join(input, std::move(terms));
  if (input->as<over>() != nullptr) return filter_numbered(input, std::move(terms));

  node_ptr result = input;
  if (const auto* projection = input->as<project>()) {
    expressions pushed =
        take_terms(terms, [&](const expression_ptr& term) { return can_inline(term, projection->columns); });
    for (expression_ptr& term : pushed) term = runtime::substitute_columns(term, projection->columns);
    if (!pushed.empty())
      result = select(where(input->inputs[0], pushed), projection->columns, input->names());
  } else if (const auto* assigned = input->as<assign_windows>()) {
    // Any other row that is missing would change where sessions end.
    const auto keeps_sessions = [&](const expression_ptr& term) {
      bool on_keys = true;
      runtime::visit_expression(*term, [&](const runtime::expression& part) {
        on_keys &=
            !part.is_column() || position_of(input->column(part.index), assigned->partition_by).has_value();
      });
      return on_keys || assigned->window.kind != window_kind::session;
    };
    const expressions pushed = take_terms(terms, [&](const expression_ptr& term) {
      return reads_only(term, 0, input->inputs[0]->width()) && keeps_sessions(term);
    });
    if (!pushed.empty()) result = windows(where(input->inputs[0], pushed), *assigned);
  } else if (const auto* earlier = input->as<filter>();
             earlier != nullptr && input->inputs[0]->as<over>() != nullptr) {
    terms.insert(terms.begin(), earlier->condition);
    return where(input->inputs[0], std::move(terms));
  }
  return plain_filter(result, std::move(terms));
}

/// A term of ON may filter a side whose unmatched rows are dropped anyway.
void builder::push_into_sides(node_ptr& left, node_ptr& right, join& operation) {
  const join_kind kind = operation.kind;
  expressions terms = conjuncts(operation.condition);
  if (kind == join_kind::inner || kind == join_kind::right || kind == join_kind::semi) {
    left = where(left, take_side(terms, 0, left->width()));
  }
  // Without a filtered version, the one before it would hold.
  if (!keeps_unmatched_right(kind) && !operation.version_time) {
    right = where(right, take_side(terms, left->width(), all_columns));
  }
  operation.condition = all_of(std::move(terms));
}

/// A term of WHERE may filter a side that is never padded with NULLs.
node_ptr builder::filter_join(const node_ptr& input, expressions terms) {
  join operation = *input->as<join>();
  node_ptr left = input->inputs[0];
  node_ptr right = input->inputs[1];
  const std::size_t before = terms.size();
  if (operation.kind == join_kind::inner && !operation.version_time) {
    expressions joining = take_terms(terms, [](const expression_ptr&) { return true; });
    joining.insert(joining.begin(), operation.condition);
    operation.condition = all_of(std::move(joining));
  } else if (operation.kind == join_kind::right) {
    right = where(right, take_side(terms, left->width(), all_columns));
  } else if (operation.kind != join_kind::full) {
    left = where(left, take_side(terms, 0, left->width()));
  }
  const node_ptr joined = terms.size() == before ? input : combine(left, right, std::move(operation));
  return plain_filter(joined, std::move(terms));
}

node_ptr builder::filter_numbered(const node_ptr& input, expressions terms) {
  const over& numbering = *input->as<over>();
  const node_ptr& source = input->inputs[0];
  if (numbering.calls.size() != 1 || numbering.calls[0].name != "ROW_NUMBER")
    return plain_filter(input, terms);

  constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();
  rank operation{numbering.partition_by, numbering.order_by, {1, unlimited}};
  expressions rest = terms;
  take_terms(rest, [&](const expression_ptr& term) { return narrow(operation.kept, term, source->width()); });
  if (numbering.time) operation.order_by.insert(operation.order_by.begin(), {numbering.time});

  // The first row by event time is final once the watermark has passed it, so OVER need not retract it.
  const bool keeps_first = numbering.time && numbering.order_by.empty() && operation.kept.last == 1 &&
                           source->field_of(numbering.time).time == time_role::event && !source->updates &&
                           !window_end_among(numbering.partition_by, *source);
  if (keeps_first || operation.kept.last == unlimited) return plain_filter(input, std::move(terms));
  return plain_filter(top(source, std::move(operation)), std::move(rest));
}

}  // namespace weir::sql::plan
