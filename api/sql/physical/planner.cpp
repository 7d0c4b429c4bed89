#include "weir/api/sql/physical/planner.hpp"

#include <algorithm>
#include <set>

#include "weir/api/sql/physical/lowering.hpp"
#include "weir/api/sql/plan/join_method.hpp"
#include "weir/api/sql/plan/needed_fields.hpp"
#include "weir/runtime/operator/pass_through.hpp"
#include "weir/runtime/relational/row_generator.hpp"
#include "weir/runtime/relational/row_steps.hpp"

namespace weir::sql {
namespace {

/// The LIMIT that all rows of the job pass through, if no row after its last can change the result.
const plan::node* final_limit(const std::vector<plan::node_ptr>& sinks) {
  for (const plan::node* at = sinks.front().get(); sinks.size() == 1 && at->inputs.size() == 1;
       at = at->inputs[0].get()) {
    const auto* top = at->as<plan::rank>();
    if (top != nullptr && top->partition_by.empty() && !at->retracts) return at;
  }
  return nullptr;
}

bool goes_by_time(const plan::node& of) {
  return std::visit(
      plan::overloaded{
          [](const plan::assign_windows&) { return true; },
          [](const plan::aggregate& does) { return does.time != nullptr; },
          [](const plan::over& does) { return does.time != nullptr; },
          [&](const plan::join& does) {
            return plan::method_of(does, *of.inputs[0], *of.inputs[1]).is != plan::join_method::kind::regular;
          },
          [&](const auto&) { return relational::reads_watermark(plan::expressions_of(of.does)); },
      },
      of.does);
}

/// The nodes whose rows reach an operator that goes by time.
std::set<plan::node_ptr> timed_nodes(const std::vector<plan::node_ptr>& order) {
  std::set<plan::node_ptr> timed;
  for (auto each = order.rbegin(); each != order.rend(); ++each) {
    if (timed.contains(*each) || goes_by_time(**each))
      timed.insert((*each)->inputs.begin(), (*each)->inputs.end());
  }
  return timed;
}

/// For each scan that a watermark follows, the watermark over the scan's own columns.
std::map<const plan::node*, plan::watermark> find_table_watermarks(const std::vector<plan::node_ptr>& order) {
  std::map<const plan::node*, plan::watermark> found;
  for (const plan::node_ptr& each : order) {
    if (each->as<plan::watermark>() == nullptr) continue;
    plan::watermark watermark = *each->as<plan::watermark>();
    const plan::node* below = each.get();
    for (; !below->inputs.empty(); below = below->inputs[0].get()) {
      const auto* projection = below->as<plan::project>();
      if (projection == nullptr) continue;
      for (expression_ptr* value : {&watermark.time, &watermark.value})
        *value = located(each->at, [&] { return runtime::substitute_columns(*value, projection->columns); });
    }
    found.emplace(below, std::move(watermark));
  }
  return found;
}

}  // namespace

std::vector<stream_handle> add_to_job(const stream_handle& job, const std::vector<plan::node_ptr>& sinks,
                                      const catalog& known) {
  const plan::node* const limit = final_limit(sinks);
  std::map<const plan::node*, stream_handle> streams;
  const std::vector<plan::node_ptr> order = plan::running_nodes(sinks);
  const std::set<plan::node_ptr> timed = timed_nodes(order);
  const auto needed = plan::needed_fields(order);
  const auto changelogs = plan::analyze_changelogs(plan::in_order(sinks), known.configured);
  const auto watermarks = find_table_watermarks(order);
  for (const plan::node_ptr& each : order) {
    lowering step{*each, known, {job}, changelogs, {}, each.get() == limit, timed.contains(each)};
    if (const auto found = watermarks.find(each.get()); found != watermarks.end())
      step.table_watermark = found->second;
    step.reading.types = needed.at(each.get());
    for (const plan::node_ptr& input : each->inputs) {
      // A remote table is no stream.
      const auto found = streams.find(input.get());
      if (found == streams.end()) continue;
      step.inputs.push_back(changelogs.at(input.get()).has_unmatched_deletes &&
                                    !changelogs.at(each.get()).takes_unmatched_deletes
                                ? found->second.then(relational::drop_unmatched_node(input->types()))
                                : found->second);
    }
    streams.emplace(each.get(), step.run());
  }
  std::vector<stream_handle> results;
  for (const plan::node_ptr& sink : sinks) results.push_back(streams.at(sink.get()));
  return results;
}

stream_handle lowering::run() const {
  stream_handle rows = std::visit([this](const auto& operation) { return lower(operation); }, node.does);
  const bool settles = node.retracts && !node.updates && node.as<plan::aggregate>() == nullptr;
  if (!settles) return rows;
  lowering last_step = *this;
  last_step.reads_result = true;
  return last_step.keyed(relational::final_rows_node(), {rows}, {{node.columns(), {}}});
}

stream_handle lowering::lower(const plan::values& values) const {
  return read_request{.job = reading.job, .is_bounded = true}.add_source(
      runtime::operator_types::sql_values, relational::make_values_source(node.types(), values.rows),
      runtime::column_batch::type(node.types()));
}

stream_handle lowering::lower(const plan::project& project) const {
  return node.passes_all() ? inputs[0]
                           : inputs[0].then(relational::project_node(project.columns, input().updates));
}

stream_handle lowering::lower(const plan::union_all& /*operation*/) const {
  runtime::node merged{.kind = "union",
                       .outputs = {{"", runtime::column_batch::type(node.types())}},
                       .make = runtime::make_pass_through};
  for (const stream_handle& each : inputs) each.feed(merged);
  return inputs[0].add(std::move(merged));
}

stream_handle lowering::lower(const plan::filter& filter) const {
  return inputs[0].then(relational::filter_node(node.types(), filter.condition, input().updates));
}

stream_handle lowering::lower(const plan::unnest& unnest) const {
  return inputs[0].then(relational::unnest_node(node.types(), unnest.collection, unnest.with_ordinality,
                                                unnest.outer, input().updates));
}

bool is_unbounded(const std::vector<plan::node_ptr>& sinks) {
  return final_limit(sinks) == nullptr &&
         std::ranges::any_of(plan::running_nodes(sinks), [](const plan::node_ptr& each) {
           const auto* scan = each->as<plan::scan>();
           return scan != nullptr && scan->source->provided->can.is_unbounded;
         });
}

}  // namespace weir::sql
