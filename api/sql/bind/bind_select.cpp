#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "weir/api/sql/bind/binder.hpp"
#include "weir/api/sql/limits.hpp"

namespace weir::sql {
namespace {

using plan::node_ptr;

std::string name_of(const ast::select_item& item, std::size_t position) {
  if (item.alias) return item.alias->text;
  if (item.value.is == ast::form::column) return item.value.path.back().text;
  return fmt::format("EXPR${}", position);
}

/// A second `id` becomes `id0`, as in Flink.
std::vector<std::string> made_unique(std::vector<std::string> names) {
  std::set<std::string> taken;
  std::map<std::string, int> next_suffix;
  for (std::string& name : names) {
    const std::string written = name;
    while (!taken.insert(name).second) name = written + std::to_string(next_suffix[written]++);
  }
  return names;
}

/// The expressions that are computed after GROUP BY.
std::vector<const ast::expression*> uses_of_groups(const ast::select& select, const ast::query& query) {
  std::vector<const ast::expression*> uses;
  for (const ast::select_item& item : select.items) uses.push_back(&item.value);
  if (select.having) uses.push_back(&*select.having);
  if (select.qualify) uses.push_back(&*select.qualify);
  for (const ast::sort_key& key : query.order_by) uses.push_back(&key.value);
  for (const auto& named : select.windows) {
    for (const ast::expression& key : named.second.partition_by) uses.push_back(&key);
    for (const ast::sort_key& key : named.second.order_by) uses.push_back(&key.value);
  }
  return uses;
}

/// The value of an expression over a query's aggregates when those have seen no row.
expression_ptr over_no_rows(const expression_ptr& value, const scope& grouped) {
  return runtime::rewrite_expression(value, [&](const expression_ptr& part) -> expression_ptr {
    if (!part->is_column()) return nullptr;
    for (const auto& [call, result] : grouped.group_results) {
      if (call.second == "COUNT" && runtime::same_expression(*result, *part)) {
        return runtime::make_literal(std::int64_t{0}, part->type);
      }
    }
    return runtime::null_literal(part->type);
  });
}

}  // namespace

node_ptr binder::bind_select(const ast::select& select, const ast::query& query, bool keeps_order,
                             correlation* tie) {
  check_state_ttls(select);
  scope before = select.from ? bind_from(*select.from, select.state_ttls) : scope{build_.single_row()};
  before.outer = tie != nullptr ? tie->outer : nullptr;
  if (select.where) {
    before.correlates = tie != nullptr;
    expressions tied = bind_where(*select.where, before);
    if (tie != nullptr) tie->terms = std::move(tied);
    before.correlates = false;
  }

  const std::vector<const ast::expression*> uses = uses_of_groups(select, query);
  const auto used = [&](const std::function<bool(const ast::expression&)>& found) {
    return std::any_of(uses.begin(), uses.end(),
                       [&](const ast::expression* use) { return contains(*use, found); });
  };
  const bool groups =
      select.group_by || select.having || used([&](const auto& part) { return is_aggregate(part); });
  expressions tied_columns;
  if (tie != nullptr && !tie->terms.empty()) {
    if (query.limit || query.offset > 0 || used([](const auto& part) { return part.over != nullptr; })) {
      refuse(query.at, "LIMIT or OVER in a correlated subquery");
    }
    if (select.having && !select.group_by)
      refuse(query.at, "HAVING without GROUP BY in a correlated subquery");
    tied_columns = tie_columns(*tie, groups || tie->by_equality);
  }

  scope after = groups ? bind_grouping(select, uses, before, tied_columns) : scope{};
  scope& in = groups ? after : before;
  if (select.having) bind_where(*select.having, in);
  in.windows = &select;
  select_list listed = bind_items(select, in);
  for (std::size_t i = 0; i < listed.values.size(); ++i)
    in.aliases.push_back({{}, listed.names[i], listed.values[i]});
  if (select.qualify) bind_where(*select.qualify, in);
  std::vector<plan::sort_key> order = bind_order(query, in, listed.values);

  if (tie != nullptr) {
    tie->width = listed.values.size();
    if (groups && !select.group_by && !select.having)
      tie->when_empty = over_no_rows(listed.values.front(), after);
    for (expression_ptr& term : tie->terms) {
      term = plan::renumber(term, [&](std::size_t i) { return i < outer_base ? i + tie->width : i; });
    }
    for (const expression_ptr& column : tied_columns)
      listed.values.push_back(groups ? after.regroup(column) : column);
  }

  // Sort keys ride along as further columns until the rows are in order.
  expressions columns = listed.values;
  for (std::size_t i = 0; i < order.size(); ++i) {
    const std::size_t position = plan::position_of(order[i].value, columns).value_or(columns.size());
    if (position == columns.size()) {
      if (select.distinct)
        fail(query.order_by[i].value.at, "with DISTINCT, ORDER BY may use only what is selected");
      columns.push_back(order[i].value);
    }
    order[i].value = runtime::make_column(position, order[i].value->type,
                                          position < listed.names.size() ? listed.names[position] : "");
  }
  node_ptr rows = build_.select(in.rows, columns, made_unique(listed.names));
  if (select.distinct)
    rows = build_.group(rows, rows->columns(), {},
                        select.from ? find_state_ttl(select.state_ttls, *select.from) : std::nullopt);
  rows = sort_and_limit(rows, query, std::move(order), keeps_order);
  columns = rows->columns();
  columns.resize(listed.values.size());
  return columns.size() == rows->width() ? rows : build_.select(rows, std::move(columns));
}

binder::select_list binder::bind_items(const ast::select& select, scope& in) {
  select_list listed;
  for (const ast::select_item& item : select.items) {
    if (listed.values.size() > limits::columns) {
      fail(item.value.at, fmt::format("this has more than {} columns", limits::columns));
    }
    if (item.value.is == ast::form::star) {
      expand_star(item.value, in, listed);
    } else {
      listed.names.push_back(name_of(item, listed.values.size()));
      listed.values.push_back(bind(item.value, in));
    }
  }
  return listed;
}

void binder::expand_star(const ast::expression& star, scope& in, select_list& to) {
  const std::size_t first = to.values.size();
  for (const scope_column& column : (in.ungrouped != nullptr ? in.ungrouped : &in)->columns) {
    if (star.path.empty() ? column.needs_table : star.path.size() > 1 || column.table != star.path[0].text)
      continue;
    to.names.push_back(column.name);
    to.values.push_back(in.ungrouped != nullptr ? in.regroup(column.value) : column.value);
    if (!to.values.back()) fail(star.at, "column '" + column.name + "' is not being grouped");
  }
  if (to.values.size() > first) return;
  if (star.path.empty()) fail(star.at, "SELECT * needs FROM");
  const expression_ptr row = bind_column(star, in);
  if (!row->type.is(type_kind::row))
    fail(star.at, ".* needs a table or a ROW, and this is " + row->type.text());
  for (const std::string& name : row->type.names) {
    to.names.push_back(name);
    to.values.push_back(field_of(row, {name, star.at}));
  }
}

std::vector<plan::sort_key> binder::bind_order(const ast::query& query, scope& in,
                                               const expressions& listed) {
  std::vector<plan::sort_key> order;
  for (const ast::sort_key& key : query.order_by) {
    expression_ptr value = bind(key.value, in);
    if (key.value.is == ast::form::number) {
      const std::int64_t position = plan::constant_of(value).value_or(0);
      if (position < 1 || position > std::ssize(listed)) {
        fail(key.value.at, fmt::format("a position in ORDER BY must be from 1 to {}", listed.size()));
      }
      value = listed[position - 1];
    }
    order.push_back(bind_sort_key(key, std::move(value)));
  }
  return order;
}

}  // namespace weir::sql
