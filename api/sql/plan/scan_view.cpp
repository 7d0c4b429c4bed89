#include "weir/api/sql/plan/scan_view.hpp"

#include <algorithm>

namespace weir::sql::plan {
namespace {

bool goes_row_by_row(const node& of) {
  return of.as<project>() != nullptr || of.as<filter>() != nullptr || of.as<watermark>() != nullptr;
}

expressions partition_terms(const node& rows, const table& source) {
  scan_view view;
  try {
    view = view_of(rows);
  } catch (const sql_error&) {
    // The filters are too large to be written out, and still work where they are.
    return {};
  }
  const auto is_partition = [&](std::size_t column) {
    return std::ranges::count(source.partitioned_by, view.scan->fields[column].name, &ast::name::text) > 0;
  };
  expressions terms;
  for (const expression_ptr& condition : view.filters) {
    for (const expression_ptr& term : conjuncts(condition)) {
      bool usable = term->deterministic;
      runtime::visit_expression(*term, [&](const runtime::expression& part) {
        usable &= !part.is_column() || is_partition(part.index);
      });
      if (usable) terms.push_back(term);
    }
  }
  return terms;
}

}  // namespace

const node& origin_of(const node& rows) { return goes_row_by_row(rows) ? origin_of(*rows.inputs[0]) : rows; }

scan_view view_of(const node& rows) {
  if (!goes_row_by_row(rows)) return {&rows, {}, rows.columns()};
  scan_view view = view_of(*rows.inputs[0]);
  const auto over_scan = [&](const expression_ptr& value) {
    return located(rows.at, [&] { return runtime::substitute_columns(value, view.columns); });
  };
  if (const auto* filtering = rows.as<filter>()) view.filters.push_back(over_scan(filtering->condition));
  if (const auto* projection = rows.as<project>()) {
    expressions columns;
    for (const expression_ptr& value : projection->columns) columns.push_back(over_scan(value));
    view.columns = std::move(columns);
  }
  return view;
}

std::vector<node_ptr> prune_partitions(const std::vector<node_ptr>& sinks) {
  std::map<const node*, std::vector<const node*>> readers;
  for (const node_ptr& each : in_order(sinks)) {
    for (const node_ptr& input : each->inputs) readers[input.get()].push_back(each.get());
  }
  return rewrite_plan(sinks, [&](const node& old, std::shared_ptr<node> made) {
    auto* read = std::get_if<scan>(&made->does);
    if (read == nullptr || read->source->partitioned_by.empty()) return made;
    const node* top = &old;
    while (readers[top].size() == 1 && goes_row_by_row(*readers[top][0])) top = readers[top][0];
    read->partition_filters = partition_terms(*top, *read->source);
    return made;
  });
}

}  // namespace weir::sql::plan
