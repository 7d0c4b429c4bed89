#include <algorithm>

#include "weir/api/sql/bind/binder.hpp"
#include "weir/api/sql/plan/join_method.hpp"

namespace weir::sql {
namespace {

using plan::join_kind;
using plan::node_ptr;
using item_form = ast::relation::form;

bool is_unnest(const ast::relation& item) {
  return item.is == item_form::function && item.call->calls("UNNEST");
}

join_kind kind_of(ast::join_kind written) {
  constexpr std::array kinds{join_kind::inner, join_kind::left, join_kind::right, join_kind::full};
  return kinds[static_cast<std::size_t>(written)];
}

/// The names of both sides, over the columns of both.
scope side_by_side(const scope& left, const scope& right, const location& at) {
  scope both{nullptr, left.columns};
  const std::size_t shift = left.rows->width();
  for (scope_column column : right.columns) {
    for (const scope_column& other : left.columns) {
      if (!column.table.empty() && other.table == column.table) {
        fail(at, "duplicate table name '" + column.table + "' in FROM; give one of them an alias");
      }
    }
    column.value = plan::renumber(column.value, [&](std::size_t i) { return i + shift; });
    both.columns.push_back(std::move(column));
  }
  return both;
}

}  // namespace

scope binder::aliased(node_ptr rows, const ast::relation& item) {
  return scope_of(renamed(rows, item.column_aliases), item.alias ? item.alias->text : item.table.text);
}

void binder::check_state_ttls(const ast::select& select) {
  for (const ast::option& hint : select.state_ttls) {
    const auto is_named = [&](this const auto& self, const ast::relation& item) -> bool {
      return find_state_ttl({&hint, 1}, item) || std::ranges::any_of(item.sides, self);
    };
    if (!select.from || !is_named(*select.from))
      fail(hint.key.at,
           "the STATE_TTL hint names '" + hint.key.text + "', which is no table or alias in this FROM");
  }
}

std::optional<plan::ticks> binder::find_state_ttl(option_list state_ttls, const ast::relation& item) {
  for (const ast::option& hint : state_ttls) {
    if (hint.key.text == (item.alias ? item.alias->text : item.table.text))
      return duration_of(hint.value).count();
  }
  return std::nullopt;
}

scope binder::bind_from(const ast::relation& relation, option_list state_ttls) {
  const level nested(*this, relation.at);
  if (relation.as_of)
    refuse(relation.as_of->at, "FOR SYSTEM_TIME AS OF other than on the right side of a join");
  if (is_unnest(relation)) return bind_unnest(scope{build_.single_row()}, relation, false);
  switch (relation.is) {
    case item_form::table:
      return aliased(bind_table(relation), relation);
    case item_form::subquery:
      return aliased(bind_query(*relation.subquery), relation);
    case item_form::function:
      return aliased(bind_window_function(*relation.call), relation);
    default:
      return bind_join(relation, state_ttls);
  }
}

scope binder::bind_unnest(scope left, const ast::relation& item, bool outer) {
  const level nested(*this, item.at);
  if (item.call->arguments.size() != 1) refuse(item.at, "UNNEST of other than one collection");
  const expression_ptr collection = bind(item.call->arguments[0], left);
  if (!collection->type.is_nested() || collection->type.is(type_kind::row)) {
    fail(item.call->arguments[0].at,
         "UNNEST needs an ARRAY, a MAP or a MULTISET, and this is " + collection->type.text());
  }
  const node_ptr rows = build_.flatten(left.rows, {collection, item.with_ordinality, outer});
  const std::size_t first = left.rows->width();
  const std::size_t count = rows->width() - first;
  if (!item.column_aliases.empty() && item.column_aliases.size() != count) {
    fail(item.column_aliases[0].at, "UNNEST gives " + std::to_string(count) + " columns here");
  }
  const std::string table = item.alias ? item.alias->text : "";
  for (std::size_t i = 0; i < count; ++i) {
    const std::string& own_name = count == 1 && item.alias ? table : rows->fields[first + i].name;
    left.columns.push_back({table, item.column_aliases.empty() ? own_name : item.column_aliases[i].text,
                            rows->column(first + i)});
  }
  left.rows = rows;
  return left;
}

/// Puts one column in the place of each pair that USING or NATURAL names, and returns their equalities.
plan::expressions binder::merge_columns(const ast::relation& join, std::size_t left_count, scope& both) {
  const auto middle = both.columns.begin() + static_cast<std::ptrdiff_t>(left_count);
  const scope left{nullptr, {both.columns.begin(), middle}};
  const scope right{nullptr, {middle, both.columns.end()}};
  std::vector<ast::name> names = join.using_columns;
  for (const scope_column& column : left.columns) {
    const ast::name name{column.name, join.at};
    if (join.natural && !column.needs_table && right.find({name}).first != nullptr) names.push_back(name);
  }

  expressions terms;
  std::vector<scope_column> merged;
  for (const ast::name& name : names) {
    expressions pair;
    for (const scope* side : {&left, &right}) {
      const scope_column* column = side->find({name}).first;
      if (column == nullptr) side->fail_not_found({name});
      pair.push_back(column->value);
    }
    terms.push_back(build_.call("=", pair));
    merged.push_back({{},
                      name.text,
                      join.kind == ast::join_kind::full ? build_.call("COALESCE", pair)
                                                        : pair[join.kind == ast::join_kind::right ? 1 : 0]});
    for (scope_column& column : both.columns) column.needs_table |= column.name == name.text;
  }
  both.columns.insert(both.columns.begin(), merged.begin(), merged.end());
  return terms;
}

void binder::bind_as_of(const ast::expression& as_of, scope& left, const node_ptr& right, plan::join& join) {
  join.as_of = bind(as_of, left);
  const plan::field time = left.rows->field_of(join.as_of);
  if (time.get_window_time_role() == plan::time_role::none)
    fail(as_of.at, "FOR SYSTEM_TIME AS OF needs a time attribute of the left table");
  if (keeps_unmatched_right(join.kind)) refuse(as_of.at, "a RIGHT or FULL join with FOR SYSTEM_TIME AS OF");
  if (time.get_window_time_role() == plan::time_role::processing) {
    if (right->updates) refuse(as_of.at, "a processing-time temporal join with an updating table");
    return;
  }

  const auto version = std::find_if(right->fields.begin(), right->fields.end(), [](const plan::field& each) {
    return each.time == plan::time_role::event;
  });
  if (!right->unique_key || version == right->fields.end()) {
    fail(as_of.at, "a temporal join needs a versioned table: one with a primary key and a rowtime attribute");
  }
  if (version->type.kind != time.type.kind) {
    fail(as_of.at, "the rowtime types differ: " + time.type.text() + " and " + version->type.text());
  }
  const std::size_t width = left.rows->width();
  join.version_time =
      runtime::make_column(width + (version - right->fields.begin()), version->type, version->name);

  // Versions belong to the primary key alone, so no other equality may become a key of the join.
  std::vector<std::size_t> missing = *right->unique_key;
  expressions terms = plan::conjuncts(join.condition);
  for (expression_ptr& term : terms) {
    const auto keys = plan::method_of({join.kind, term}, *left.rows, *right).keys;
    if (keys.empty()) continue;
    const expression_ptr& key = keys[0].right->is_call("CAST") ? keys[0].right->arguments[0] : keys[0].right;
    if (!key->is_column() || std::erase(missing, key->index) == 0) term = build_.call("IS TRUE", {term});
  }
  if (!missing.empty()) {
    fail(as_of.at, "ON must compare the primary key of the versioned table with =, and it lacks '" +
                       right->fields[missing[0]].name + "'");
  }
  join.condition = build_.all_of(std::move(terms));
}

scope binder::bind_join(const ast::relation& join, option_list state_ttls) {
  scope left = bind_from(join.sides[0], state_ttls);
  const ast::relation& item = join.sides[1];
  plan::join operation{kind_of(join.kind), nullptr};
  operation.state_ttl = {find_state_ttl(state_ttls, join.sides[0]), find_state_ttl(state_ttls, item)};
  const bool reads_left = is_unnest(item) || (item.lateral && item.is == item_form::subquery);
  if (reads_left && keeps_unmatched_right(operation.kind))
    refuse(join.at, "a RIGHT or FULL join with UNNEST or LATERAL");

  if (is_unnest(item)) {
    const bool outer = operation.kind == join_kind::left;
    const bool always =
        !join.condition || (join.condition->is == ast::form::boolean && join.condition->text == "TRUE");
    if (join.natural || !join.using_columns.empty() || (outer && !always)) {
      refuse(join.at, "this join with UNNEST (write CROSS JOIN, or LEFT JOIN with ON TRUE)");
    }
    scope both = bind_unnest(std::move(left), item, outer);
    if (!always) bind_where(*join.condition, both);
    return both;
  }

  expressions terms;
  scope right;
  if (reads_left) {
    correlation tie{&left};
    const node_ptr rows = bind_query(*item.subquery, false, &tie);
    if (tie.when_empty && !tie.terms.empty()) refuse(item.at, "a LATERAL aggregate without GROUP BY");
    expressions shown = rows->columns();
    shown.resize(tie.width);
    right = aliased(build_.select(rows, shown), item);
    right.rows = rows;
    terms = join_terms(tie, left.rows->width());
  } else if (item.as_of) {
    ast::relation versions = item;
    versions.as_of.reset();
    right = bind_from(versions);
  } else {
    right = bind_from(item, state_ttls);
  }

  scope both = side_by_side(left, right, item.at);
  for (expression_ptr& term : merge_columns(join, left.columns.size(), both))
    terms.push_back(std::move(term));
  // In an inner join ON is just a WHERE, which may have subqueries.
  const bool as_where = operation.kind == join_kind::inner && !item.as_of;
  if (join.condition && !as_where) terms.push_back(bind_condition(*join.condition, both));
  operation.condition = build_.all_of(std::move(terms));
  if (item.as_of) bind_as_of(*item.as_of, left, right.rows, operation);
  both.rows = build_.combine(left.rows, right.rows, std::move(operation));
  if (join.condition && as_where) bind_where(*join.condition, both);
  return both;
}

}  // namespace weir::sql
