#include <algorithm>

#include <fmt/format.h>

#include "weir/api/sql/bind/binder.hpp"

namespace weir::sql {
namespace {

using plan::join_kind;
using plan::node_ptr;

bool is_inner(const expression_ptr& value) { return plan::reads_only(value, 0, outer_base); }
bool is_outer(const expression_ptr& value) { return plan::reads_only(value, outer_base, plan::all_columns); }

void split_at_and(const ast::expression& condition, std::vector<const ast::expression*>& terms) {
  if (!condition.calls("AND")) return terms.push_back(&condition);
  for (const ast::expression& term : condition.arguments) split_at_and(term, terms);
}

}  // namespace

plan::expressions binder::bind_where(const ast::expression& condition, scope& in) {
  const level nested(*this, condition.at);
  std::vector<const ast::expression*> terms;
  split_at_and(condition, terms);
  // Plain terms go first, so that they make joins of products before any subquery is joined.
  const auto subqueries = std::stable_partition(
      terms.begin(), terms.end(), [](const auto* term) { return !contains(*term, is_subquery); });

  expressions tied;
  const auto filter = [&](std::span<const ast::expression* const> written) {
    expressions own;
    for (const ast::expression* term : written) {
      for (const expression_ptr& part : plan::conjuncts(bind_condition(*term, in)))
        (is_inner(part) ? own : tied).push_back(part);
    }
    in.rows = build_.where(in.rows, std::move(own));
  };
  filter({terms.begin(), subqueries});

  for (auto term = subqueries; term != terms.end(); ++term) {
    const bool negated = (*term)->calls("NOT");
    const ast::expression& test = negated ? (*term)->arguments[0] : **term;
    if (test.is == ast::form::exists || test.is == ast::form::in_query) {
      join_test(bind_test(test, in), negated ? join_kind::anti : join_kind::semi, negated, in);
    } else {
      filter({term, 1});
    }
  }
  return tied;
}

/// Returns the inner values that the terms read, and makes the terms read those as columns from 0 on.
plan::expressions binder::tie_columns(correlation& tie, bool by_equality) {
  expressions columns;
  const auto as_column = [&](const expression_ptr& value) -> expression_ptr {
    if (is_outer(value)) return value;
    if (by_equality ? !is_inner(value) : !value->is_column()) return nullptr;
    const std::size_t position = plan::position_of(value, columns).value_or(columns.size());
    if (position == columns.size()) columns.push_back(value);
    return runtime::make_column(position, value->type, value->name);
  };
  for (expression_ptr& term : tie.terms) {
    const expressions& sides = term->arguments;
    const bool equates =
        (term->is_call("=") || term->is_call("IS NOT DISTINCT FROM")) &&
        ((is_inner(sides[0]) && is_outer(sides[1])) || (is_outer(sides[0]) && is_inner(sides[1])));
    if (by_equality && !equates && !is_outer(term)) {
      refuse(build_.at, "a scalar or aggregating subquery that is correlated by anything but =");
    }
    term = runtime::rewrite_expression(term, as_column);
  }
  return columns;
}

plan::expressions binder::join_terms(const correlation& tie, std::size_t outer_width) {
  expressions terms;
  for (const expression_ptr& term : tie.terms) {
    terms.push_back(plan::renumber(
        term, [&](std::size_t i) { return i < outer_base ? i + outer_width : i - outer_base; }));
  }
  return terms;
}

binder::subquery_test binder::bind_test(const ast::expression& written, scope& in) {
  const level nested(*this, written.at);
  expressions operands;
  if (written.is == ast::form::in_query) {
    const ast::expression& operand = written.arguments[0];
    operands = operand.calls("ROW") ? bind_all(operand.arguments, in) : expressions{bind(operand, in)};
  }
  correlation tie{&in};
  subquery_test test{bind_query(*written.subquery, false, &tie), {}, nullptr};
  if (tie.when_empty && !tie.terms.empty())
    refuse(written.at, "IN or EXISTS on a correlated aggregate without GROUP BY");
  const std::size_t width = in.rows->width();
  test.terms = join_terms(tie, width);
  if (written.is == ast::form::exists) return test;

  if (operands.size() != tie.width) {
    fail(written.at,
         fmt::format("IN compares {} values with a subquery of {} columns", operands.size(), tie.width));
  }
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!is_inner(operands[i])) refuse(written.at, "a column of an enclosing query before IN");
    const plan::field& field = test.rows->fields[i];
    operands[i] = build_.call("=", {operands[i], runtime::make_column(width + i, field.type, field.name)});
  }
  test.equal = build_.all_of(std::move(operands));
  return test;
}

/// With `unknown_matches`, a comparison with NULL counts as a match, which is what NOT IN must rule out.
void binder::join_test(const subquery_test& test, join_kind kind, bool unknown_matches, scope& in) {
  expressions terms = test.terms;
  if (test.equal) terms.push_back(unknown_matches ? build_.call("IS NOT FALSE", {test.equal}) : test.equal);
  if (kind != join_kind::anti || !test.equal || !test.terms.empty() || !test.equal->is_call("=") ||
      test.rows->width() != 1) {
    in.rows = build_.combine(in.rows, test.rows, {kind, build_.all_of(std::move(terms))});
    return;
  }
  // The common NOT IN is a join by key, and then a join with at most two rows that tell of NULLs.
  const std::size_t width = in.rows->width();
  const node_ptr unmatched = build_.combine(in.rows, test.rows, {kind, test.equal});
  const node_ptr nulls = build_.group(test.rows, {build_.call("IS NULL", {test.rows->column(0)})}, {});
  expressions unknown{runtime::make_column(width, {type_kind::boolean}, "is_null")};
  for (const expression_ptr& side : test.equal->arguments) {
    if (plan::reads_only(side, 0, width)) unknown.push_back(build_.call("IS NULL", {side}));
  }
  in.rows = build_.combine(unmatched, nulls, {kind, build_.call("OR", std::move(unknown))});
}

expression_ptr binder::bind_subquery(const ast::expression& written, scope& in) {
  if (!in.rows) refuse(written.at, "a subquery in this place");
  if (written.is == ast::form::scalar_query) return bind_scalar_subquery(written, in);
  subquery_test test = bind_test(written, in);
  const std::size_t width = in.rows->width();
  join_test(test, join_kind::mark, false, in);
  expression_ptr matched = in.rows->column(width);
  if (!test.equal) return matched;

  // Without a match, IN is NULL if any comparison was.
  const auto past_mark = [&](std::size_t i) { return i < width ? i : i + 1; };
  test.equal = plan::renumber(test.equal, past_mark);
  for (expression_ptr& term : test.terms) term = plan::renumber(term, past_mark);
  join_test(test, join_kind::mark, true, in);
  return build_.call("CASE", {matched, matched, in.rows->column(width + 1),
                              runtime::null_literal({type_kind::boolean}), matched});
}

expression_ptr binder::bind_scalar_subquery(const ast::expression& written, scope& in) {
  correlation tie{&in, true};
  node_ptr rows = bind_query(*written.subquery, false, &tie);
  if (tie.width != 1)
    fail(written.at, fmt::format("a scalar subquery must have one column, not {}", tie.width));
  const bool has_one_row = tie.when_empty || (rows->unique_key && rows->unique_key->empty());
  if (!has_one_row) {
    expressions keys = rows->columns();
    keys.erase(keys.begin());
    const node_ptr single =
        build_.group(rows, keys, {build_.aggregate_of("SINGLE_VALUE", {rows->column(0)})});
    expressions columns = single->columns();
    std::rotate(columns.begin(), columns.end() - 1, columns.end());
    rows = build_.select(single, std::move(columns));
  }
  const std::size_t width = in.rows->width();
  in.rows = build_.combine(in.rows, build_.extend(rows, {runtime::boolean_literal(true)}),
                           {join_kind::left, build_.all_of(join_terms(tie, width))});
  expression_ptr value = in.rows->column(width);
  if (!tie.when_empty || (tie.when_empty->is_literal() && runtime::is_null(tie.when_empty->value)))
    return value;
  return build_.call("CASE", {in.rows->column(in.rows->width() - 1), value, tie.when_empty});
}

}  // namespace weir::sql
