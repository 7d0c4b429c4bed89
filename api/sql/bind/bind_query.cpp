#include <limits>

#include <fmt/format.h>

#include "weir/api/sql/bind/binder.hpp"
#include "weir/runtime/relational/column_operator.hpp"

namespace weir::sql {
namespace {

using plan::node_ptr;
using runtime::relational::types_of;

/// Widens `types` so that they hold `others` too.
void widen(std::vector<sql_type>& types, const std::vector<sql_type>& others, const location& at,
           const std::string& what) {
  if (others.size() != types.size()) {
    fail(at, fmt::format("column count mismatch in {}: {} here and {} before", what, others.size(),
                         types.size()));
  }
  for (std::size_t i = 0; i < types.size(); ++i) {
    const std::optional<sql_type> common = runtime::common_type(types[i], others[i]);
    if (!common) {
      fail(at, fmt::format("type mismatch in column {} of {}: {} here and {} before", i + 1, what,
                           others[i].text(), types[i].text()));
    }
    types[i] = *common;
  }
}

}  // namespace

node_ptr binder::result(const ast::query& query) {
  const level nested(*this, query.at);
  return build_.write(bind_query(query, true), nullptr);
}

node_ptr binder::view(const ast::named_query& definition) {
  const level nested(*this, definition.title.at);
  return renamed(bind_query(*definition.body), definition.columns);
}

node_ptr binder::renamed(const node_ptr& rows, const std::vector<ast::name>& names) {
  if (names.empty()) return rows;
  if (names.size() != rows->width()) {
    fail(names.front().at,
         fmt::format("this lists {} column names for {} columns", names.size(), rows->width()));
  }
  std::vector<std::string> texts;
  for (const ast::name& name : names) {
    if (std::find(texts.begin(), texts.end(), name.text) != texts.end())
      fail(name.at, "duplicate column '" + name.text + "'");
    texts.push_back(name.text);
  }
  return build_.select(rows, rows->columns(), std::move(texts));
}

node_ptr binder::bind_query(const ast::query& query, bool keeps_order, correlation* tie) {
  const level nested(*this, query.at);
  const std::size_t outer_tables = common_tables_.size();
  for (const ast::named_query& entry : query.with) common_tables_.emplace_back(entry.title.text, view(entry));

  node_ptr rows;
  const auto* inner = std::get_if<ast::query_ptr>(&query.body);
  if (const auto* select = std::get_if<ast::select>(&query.body)) {
    rows = bind_select(*select, query, keeps_order, tie);
  } else if (inner != nullptr && query.order_by.empty() && !query.limit && query.offset == 0) {
    rows = bind_query(**inner, keeps_order, tie);
  } else {
    const auto* values = std::get_if<ast::values>(&query.body);
    scope in = scope_of(inner != nullptr    ? bind_query(**inner)
                        : values != nullptr ? bind_values(*values)
                                            : bind_set_operation(std::get<ast::set_operation>(query.body)));
    const expressions columns = in.rows->columns();
    std::vector<plan::sort_key> order = bind_order(query, in, columns);
    rows = build_.select(sort_and_limit(in.rows, query, std::move(order), keeps_order), columns);
    if (tie != nullptr) tie->width = rows->width();
  }
  common_tables_.resize(outer_tables);
  return rows;
}

node_ptr binder::sort_and_limit(node_ptr rows, const ast::query& query, std::vector<plan::sort_key> order,
                                bool keeps_order) {
  const level nested(*this, query.order_by.empty() ? query.at : query.order_by.front().value.at);
  const bool sorts = keeps_order && !order.empty();
  if (query.limit || query.offset > 0) {
    if (!query.limit && !build_.batch()) refuse(query.at, "OFFSET without LIMIT on a stream");
    const std::int64_t last =
        runtime::saturating_add(query.offset, query.limit.value_or(std::numeric_limits<std::int64_t>::max()));
    rows = build_.top(rows, {{}, order, {runtime::saturating_add(query.offset, 1), last, false, false}});
    if (!build_.batch()) return rows;
  }
  return sorts ? build_.ordered(rows, {{}, nullptr, std::move(order)}) : rows;
}

node_ptr binder::bind_values(const ast::values& values) {
  std::vector<expressions> rows;
  std::vector<sql_type> types;
  scope nothing;
  for (const ast::expression& row : values.rows) {
    rows.push_back(bind_all(row.arguments, nothing));
    if (rows.size() == 1) types = types_of(rows.back());
    widen(types, types_of(rows.back()), row.at, "VALUES");
  }
  std::vector<std::string> names;
  for (std::size_t i = 0; i < types.size(); ++i) {
    names.push_back(fmt::format("EXPR${}", i));
    for (expressions& row : rows) row[i] = build_.cast(row[i], types[i]);
  }
  return build_.rows(std::move(rows), names);
}

node_ptr binder::bind_set_operation(const ast::set_operation& operation) {
  std::vector<node_ptr> inputs;
  std::vector<sql_type> types;
  for (const ast::query_ptr& query : operation.inputs) {
    inputs.push_back(bind_query(*query));
    if (inputs.size() == 1) types = inputs.back()->types();
    widen(types, inputs.back()->types(), query->at, operation.operation);
  }
  for (node_ptr& input : inputs) {
    if (input->types() == types) continue;
    expressions columns = input->columns();
    for (std::size_t i = 0; i < types.size(); ++i) columns[i] = build_.cast(columns[i], types[i]);
    input = build_.select(input, std::move(columns), input->names());
  }
  if (operation.operation == "UNION") {
    const node_ptr all = build_.concatenate(std::move(inputs));
    return operation.all ? all : build_.distinct(all);
  }

  const bool intersects = operation.operation == "INTERSECT";
  if (operation.all) return match_counts(inputs[0], inputs[1], intersects);
  expressions terms;
  for (std::size_t i = 0; i < types.size(); ++i) {
    terms.push_back(build_.call("IS NOT DISTINCT FROM",
                                {inputs[0]->column(i), runtime::make_column(types.size() + i, types[i])}));
  }
  return build_.combine(
      build_.distinct(inputs[0]), inputs[1],
      {intersects ? plan::join_kind::semi : plan::join_kind::anti, build_.all_of(std::move(terms))});
}

/// INTERSECT ALL and EXCEPT ALL: counts each row on both sides, and repeats it as often as is due.
node_ptr binder::match_counts(const node_ptr& left, const node_ptr& right, bool intersects) {
  const std::size_t width = left->width();
  const node_ptr both = build_.concatenate({build_.extend(left, {runtime::boolean_literal(true)}),
                                            build_.extend(right, {runtime::boolean_literal(false)})});
  const expression_ptr is_left = both->column(width);
  const node_ptr counted = build_.group(both, left->columns(),
                                        {build_.aggregate_of("COUNT", {}, is_left),
                                         build_.aggregate_of("COUNT", {}, build_.call("NOT", {is_left}))});
  const expression_ptr copies =
      build_.call(intersects ? "LEAST" : "-", {counted->column(width), counted->column(width + 1)});
  return build_.select(build_.flatten(counted, {copies}), left->columns());
}

}  // namespace weir::sql
