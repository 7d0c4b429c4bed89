#include "weir/api/sql/plan/optimize.hpp"

#include <algorithm>

#include "weir/api/sql/plan/explain.hpp"
#include "weir/api/sql/plan/remote_table.hpp"

namespace weir::sql::plan {
namespace {

bool same_work(const node& a, const node& b) {
  if (a.as<sink>() != nullptr || a.types() != b.types()) return false;
  if (const auto* read = a.as<scan>()) return read->source == b.as<scan>()->source;
  if (const auto* joining = a.as<join>(); joining != nullptr && joining->state_ttl != b.as<join>()->state_ttl)
    return false;
  if (const auto* grouping = a.as<aggregate>();
      grouping != nullptr && grouping->state_ttl != b.as<aggregate>()->state_ttl)
    return false;
  const expressions first = expressions_of(a.does);
  const expressions second = expressions_of(b.does);
  return std::equal(
      first.begin(), first.end(), second.begin(), second.end(),
      [](const auto& x, const auto& y) { return x->deterministic && runtime::same_expression(*x, *y); });
}

std::vector<node_ptr> share_subplans(const std::vector<node_ptr>& sinks) {
  std::map<std::pair<std::vector<node_ptr>, std::string>, std::vector<node_ptr>> alike;
  return rewrite_plan(sinks, [&](const node& /*old*/, const node_ptr& made) {
    std::vector<node_ptr>& candidates = alike[{made->inputs, describe(*made)}];
    auto found = std::find_if(candidates.begin(), candidates.end(),
                              [&](const node_ptr& other) { return same_work(*made, *other); });
    if (found == candidates.end()) found = candidates.insert(found, made);
    return *found;
  });
}

void check_over(const node& checked, const over& operation, bool batch) {
  const bool updates = checked.inputs[0]->updates;
  if (batch || operation.time) return;
  if (operation.calls.empty()) {
    fail(checked.at,
         std::string("a stream cannot be sorted ") +
             (updates ? "while its rows are updated" : "on anything but an ascending time attribute") +
             "; add a LIMIT, or SET 'execution.runtime-mode' = 'batch'");
  }
  if (operation.calls[0].name == "ROW_NUMBER") {
    fail(checked.at,
         "this ROW_NUMBER needs an upper bound, as in WHERE rn <= 10, or else insert-only rows and an "
         "ORDER BY that starts with an ascending time attribute");
  }
  if (!operation.frame.by_rows && operation.frame.preceding > 0) {
    refuse(checked.at,
           "on a stream, a RANGE of time over anything but the time attribute of insert-only rows");
  }
}

void check(const node& checked, bool batch) {
  if (const auto* ordering = checked.as<over>()) check_over(checked, *ordering, batch);
  if (checked.inputs.empty() || !checked.inputs[0]->updates) return;
  const auto* assigned = checked.as<assign_windows>();
  const auto* grouping = checked.as<aggregate>();
  const auto* joining = checked.as<join>();
  const std::optional<window_spec> window = assigned != nullptr   ? assigned->window
                                            : grouping != nullptr ? grouping->window
                                                                  : std::nullopt;
  if (window && window->kind == window_kind::session) refuse(checked.at, "SESSION over updating rows");
  if (window && window->by_processing_time) refuse(checked.at, "a processing-time window over updating rows");
  if (joining != nullptr && joining->version_time)
    refuse(checked.at, "a temporal join whose left side is updating");
}

}  // namespace

std::vector<node_ptr> optimize(const std::vector<node_ptr>& sinks, const settings& configured) {
  std::vector<node_ptr> optimized = prune_partitions(prune_columns(share_subplans(sinks)));
  for (const node_ptr& each : in_order(optimized)) check(*each, configured.batch);
  check_remote_tables(optimized);
  return optimized;
}

}  // namespace weir::sql::plan
