#include "weir/api/sql/bind/scope.hpp"

#include <algorithm>

#include "weir/api/sql/syntax/suggestion.hpp"

namespace weir::sql {
namespace {

template <class Matches>
const scope_column* find_one(const std::vector<scope_column>& columns, const ast::name& name,
                             Matches matches) {
  const scope_column* found = nullptr;
  for (const scope_column& column : columns) {
    if (column.name != name.text || !matches(column)) continue;
    if (found != nullptr && !runtime::same_expression(*found->value, *column.value)) {
      const bool qualifies = !found->table.empty() && found->table != column.table;
      fail(name.at,
           "column '" + name.text + "' is ambiguous" +
               (qualifies ? "; write it with its table, as in " + found->table + "." + name.text : ""));
    }
    found = &column;
  }
  return found;
}

bool is_unqualified(const scope_column& column) { return !column.needs_table; }

}  // namespace

std::pair<const scope_column*, std::size_t> scope::find(const std::vector<ast::name>& path) const {
  if (path.size() > 1) {
    const auto in_table = [&](const scope_column& column) { return column.table == path[0].text; };
    if (const scope_column* found = find_one(columns, path[1], in_table)) return {found, 2};
  }
  const scope_column* found = find_one(columns, path[0], is_unqualified);
  return {found != nullptr && (path.size() == 1 || found->value->type.is(type_kind::row)) ? found : nullptr,
          1};
}

const scope_column* scope::find_alias(const ast::expression& written) const {
  if (written.is != ast::form::column || written.path.size() != 1) return nullptr;
  return find_one(aliases, written.path[0], is_unqualified);
}

void scope::fail_not_found(const std::vector<ast::name>& path) const {
  std::vector<std::string> names;
  std::vector<std::string> tables;
  std::vector<std::string> in_table;
  for (const scope* level = this; level != nullptr; level = level->outer) {
    for (const scope_column& column : (level->ungrouped != nullptr ? level->ungrouped : level)->columns) {
      names.push_back(column.name);
      tables.push_back(column.table);
      if (column.table == path[0].text) in_table.push_back(column.name);
    }
  }
  const std::string& first = path[0].text;
  if (path.size() == 1) fail(path[0].at, "column '" + first + "' not found" + suggestion(first, names));
  if (!in_table.empty()) {
    fail(path[1].at,
         "column '" + path[1].text + "' not found in '" + first + "'" + suggestion(path[1].text, in_table));
  }
  tables.insert(tables.end(), names.begin(), names.end());
  fail(path[0].at, "there is no table or ROW column '" + first + "' here" + suggestion(first, tables));
}

expression_ptr scope::regroup(const expression_ptr& value) const {
  bool grouped = true;
  expression_ptr result =
      runtime::rewrite_expression(value, [&](const expression_ptr& part) -> expression_ptr {
        if (part->is_literal()) return part;
        if (const auto key = plan::position_of(part, group_keys)) return rows->column(*key);
        if (part->is_column()) grouped = false;
        return nullptr;
      });
  return grouped ? result : nullptr;
}

scope scope_of(plan::node_ptr rows, const std::string& table) {
  scope made{std::move(rows)};
  for (std::size_t i = 0; i < made.rows->width(); ++i) {
    made.columns.push_back({table, made.rows->fields[i].name, made.rows->column(i)});
  }
  return made;
}

bool contains(const ast::expression& written, const std::function<bool(const ast::expression&)>& found) {
  const auto within = [&](const ast::expression& part) { return contains(part, found); };
  if (found(written) || std::any_of(written.arguments.begin(), written.arguments.end(), within)) return true;
  if (!written.over) return false;
  const ast::window& window = *written.over;
  return std::any_of(window.partition_by.begin(), window.partition_by.end(), within) ||
         std::any_of(window.order_by.begin(), window.order_by.end(),
                     [&](const ast::sort_key& key) { return within(key.value); });
}

bool is_subquery(const ast::expression& written) { return written.subquery != nullptr; }

}  // namespace weir::sql
