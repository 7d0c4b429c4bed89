#include "weir/api/sql/plan/needed_fields.hpp"

namespace weir::sql::plan {
namespace {

void add_need(sql_type& needed, const sql_type& more) {
  if (needed.is(type_kind::null)) {
    needed = more;
  } else if (needed.is(type_kind::row) && more.is(type_kind::row)) {
    for (std::size_t i = 0; i < needed.parts.size(); ++i) add_need(needed.parts[i], more.parts[i]);
  }
}

/// Adds what it takes of the input's `columns` to give the `needed` part of a value.
void trace(const expression_ptr& value, const sql_type& needed, std::vector<sql_type>& columns) {
  if (value->is_column()) return add_need(columns[value->index], needed);
  if (value->is_call("FIELD")) {
    sql_type row = value->arguments[0]->type;
    const std::string& name = std::get<std::string>(value->arguments[1]->value);
    for (std::size_t i = 0; i < row.parts.size(); ++i)
      row.parts[i] = row.names[i] == name ? needed : sql_type();
    return trace(value->arguments[0], row, columns);
  }
  for (const expression_ptr& argument : value->arguments) trace(argument, argument->type, columns);
}

}  // namespace

std::map<const node*, std::vector<sql_type>> needed_fields(const std::vector<node_ptr>& order) {
  std::map<const node*, std::vector<sql_type>> needs;
  const auto needs_of = [&](const node_ptr& of) -> std::vector<sql_type>& {
    return needs.try_emplace(of.get(), of->width()).first->second;
  };
  for (auto each = order.rbegin(); each != order.rend(); ++each) {
    const node& reader = **each;
    std::vector<sql_type>& own = needs_of(*each);
    for (std::size_t i = 0; i < own.size(); ++i) {
      // A retraction must find its whole row again, also after the query has been edited.
      if (own[i].is(type_kind::null) || reader.retracts) own[i] = reader.fields[i].type;
    }
    const bool passes_rows = reader.as<filter>() != nullptr || reader.as<watermark>() != nullptr;
    if (const auto* chosen = reader.as<project>()) {
      for (std::size_t i = 0; i < own.size(); ++i)
        trace(chosen->columns[i], own[i], needs_of(reader.inputs[0]));
    } else if (passes_rows || reader.as<aggregate>() != nullptr) {
      std::vector<sql_type>& columns = needs_of(reader.inputs[0]);
      for (std::size_t i = 0; passes_rows && i < own.size(); ++i) add_need(columns[i], own[i]);
      for (const expression_ptr& value : expressions_of(reader.does)) trace(value, value->type, columns);
    } else {
      // Any other operator may keep or compare whole rows.
      for (const node_ptr& input : reader.inputs) needs_of(input) = input->types();
    }
  }
  return needs;
}

}  // namespace weir::sql::plan
