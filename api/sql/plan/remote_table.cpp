#include "weir/api/sql/plan/remote_table.hpp"

#include <algorithm>
#include <set>

#include "weir/api/sql/connectors/connector.hpp"
#include "weir/api/sql/plan/join_method.hpp"

namespace weir::sql::plan {
namespace {

bool scans_remote_table(const node& of) {
  return of.as<scan>() != nullptr && of.as<scan>()->source->provided->can.looks_up;
}

bool are_alike(const sql_type& a, const sql_type& b) {
  return a.kind == b.kind || (a.is_integer() && b.is_integer()) || (a.is_text() && b.is_text());
}

/// The stored column that `value` is, perhaps in a wider type.
std::optional<std::size_t> stored_column(const expression_ptr& value) {
  if (value->type.is_nested() || value->type.is_binary()) return std::nullopt;
  if (value->is_column()) return value->index;
  if (!value->is_call("CAST")) return std::nullopt;
  const sql_type& from = value->arguments[0]->type;
  const bool widens = are_alike(from, value->type) && runtime::common_type(from, value->type) == value->type;
  return widens ? stored_column(value->arguments[0]) : std::nullopt;
}

}  // namespace

std::optional<scan_view> remote_table_of(const node& joined) {
  const auto* operation = joined.as<join>();
  if (operation == nullptr || !operation->as_of || operation->version_time) return std::nullopt;
  const node& right = *joined.inputs[1];
  return scans_remote_table(origin_of(right)) ? std::optional(view_of(right)) : std::nullopt;
}

remote_keys keys_of(const join& operation, const node& left, const node& right, const scan_view& table) {
  remote_keys found;
  for (const expression_ptr& term : conjuncts(operation.condition)) {
    const std::vector<join_method::key> keys = method_of({operation.kind, term}, left, right).keys;
    const bool is_key =
        !keys.empty() && !keys[0].matches_null && are_alike(keys[0].left->type, keys[0].right->type);
    const std::optional<std::size_t> column =
        is_key ? stored_column(runtime::substitute_columns(keys[0].right, table.columns)) : std::nullopt;
    if (column && std::ranges::count(found.columns, *column) == 0) {
      found.columns.push_back(*column);
      found.values.push_back(keys[0].left);
    } else {
      found.residual.push_back(term);
    }
  }
  return found;
}

std::vector<node_ptr> running_nodes(const std::vector<node_ptr>& sinks) {
  std::vector<node_ptr> order = in_order(sinks);
  std::set<node_ptr> running(sinks.begin(), sinks.end());
  for (auto each = order.rbegin(); each != order.rend(); ++each) {
    const std::vector<node_ptr>& inputs = (*each)->inputs;
    if (running.contains(*each))
      running.insert(inputs.begin(), inputs.end() - (remote_table_of(**each) ? 1 : 0));
  }
  std::erase_if(order, [&](const node_ptr& each) { return !running.contains(each); });
  return order;
}

void check_remote_tables(const std::vector<node_ptr>& sinks) {
  for (const node_ptr& each : running_nodes(sinks)) {
    if (scans_remote_table(*each)) {
      fail(each->at, "table '" + each->as<scan>()->source->title.text +
                         "' gives rows only by key; join it FOR SYSTEM_TIME AS OF a PROCTIME() column");
    }
    const std::optional<scan_view> table = remote_table_of(*each);
    if (!table) continue;
    // A retraction would find other rows than its insertion did, once the table has changed.
    if (each->inputs[0]->updates) refuse(each->at, "a lookup in a database for updating rows");
    if (keys_of(*each->as<join>(), *each->inputs[0], *each->inputs[1], *table).columns.empty()) {
      fail(each->at,
           "a lookup in a database needs an = between a stored column of the table and a value of the same "
           "kind from the left side");
    }
  }
}

}  // namespace weir::sql::plan
