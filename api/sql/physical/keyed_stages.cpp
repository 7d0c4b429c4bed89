#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "weir/api/sql/physical/lowering.hpp"
#include "weir/api/sql/plan/explain.hpp"
#include "weir/api/sql/plan/join_method.hpp"
#include "weir/api/sql/plan/signature.hpp"
#include "weir/api/sql/version1/plan_text.hpp"
#include "weir/runtime/relational/row_steps.hpp"
#include "weir/runtime/relational/shown_keys.hpp"

namespace weir::sql {
namespace {

using plan::expressions;
using plan::ticks;
using relational::packing;
using relational::time_map;
using relational::window_clock;

time_map held_back_by(ticks delay) {
  return [delay](ticks watermark) { return runtime::saturating_subtract(watermark, delay); };
}

/// Puts the watermarks on the local clock, and returns the way back.
time_map to_local_clock(packing& packed, const window_clock& clock) {
  if (clock.is_utc()) return {};
  packed.map_watermark = [clock](ticks watermark) { return clock.local_watermark(watermark); };
  return [clock](ticks watermark) { return clock.instant_watermark(watermark); };
}

relational::emission emission_of(const settings& configured) {
  if (configured.batch) return relational::emission::at_the_end;
  return configured.consolidates ? relational::emission::once_per_batch : relational::emission::every_change;
}

expressions followed_by(expressions first, const expressions& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Adds the sort keys to `row`, which is empty.
relational::ordering ordering_of(const std::vector<plan::sort_key>& keys, expressions& row) {
  std::vector<runtime::sort_key> fields;
  for (const plan::sort_key& key : keys) {
    fields.push_back({row.size(), key.value->type, key.descending, key.nulls_first});
    row.push_back(key.value);
  }
  return {runtime::row_order(std::move(fields)), keys.size()};
}

}  // namespace

void lowering::describe_state(runtime::node& stage, const std::vector<packing>& packings) const {
  const settings& configured = known.configured;
  std::vector<expressions> stored_values;
  std::string text = plan::describe(node);
  for (const packing& packed : packings) {
    std::vector<std::string> columns;
    for (const expression_ptr& value : stored_values.emplace_back(followed_by(packed.key, packed.row)))
      columns.push_back(runtime::expression_text(*value) + " " + value->type.text());
    text += fmt::format(" of ({})", fmt::join(columns, ", "));
  }
  stage.state->settings = text + (configured.batch ? " in batch mode, in " : " in ") + configured.zone.name();
  const std::vector<plan::node_ptr> origins =
      reads_result ? std::vector<plan::node_ptr>{std::make_shared<plan::node>(node)} : node.inputs;
  stage.state->signature = plan::compute_signature(node, stored_values, origins, configured);
  stage.state->version1_settings = version1::format_settings(node, stored_values, configured);
}

stream_handle lowering::keyed(runtime::node stage, const std::vector<stream_handle>& streams,
                              std::vector<packing> packings, time_map map_watermark) const {
  std::vector<runtime::edge> shapes = std::exchange(stage.inputs, {});
  for (std::size_t side = 0; side < streams.size(); ++side) {
    packings[side].is_updating = !reads_result && input(side).updates;
    shapes[side].key_at = relational::key_reader_for(packings[side].key, known.configured.zone);
    streams[side].then(relational::pack_node(packings[side])).feed(stage, shapes[side]);
  }
  stage.single |= packings[0].key.empty();
  stage.waits_for_watermarks = packings[0].time != nullptr;
  describe_state(stage, packings);
  // Only a window shifts watermarks both on the way in and on the way out.
  if (packings[0].map_watermark) stage.from_local_clock = map_watermark;

  if (stage.outputs[0].type.row_type == runtime::type_id_of<runtime::column_batch>)
    return streams[0].add(std::move(stage));
  const plan::changelog_properties& changelog = get_changelog();
  const bool needs_every_change = shows_every_version() || changelog.feeds_expiring_state ||
                                  (changelog.is_from_table && changelog.feeds_sink);
  const bool consolidates = known.configured.consolidates && node.retracts && !needs_every_change;
  return streams[0]
      .add(std::move(stage))
      .then(relational::unpack_node({node.types(), std::move(map_watermark), consolidates}));
}

bool lowering::shows_every_version() const {
  return time_is_read &&
         (table_watermark || std::ranges::contains(node.fields, plan::time_role::event, &plan::field::time));
}

stream_handle lowering::timed_input(std::size_t side, const expression_ptr& time) const {
  if (!time || !time->is_column() ||
      input(side).field_of(time).get_window_time_role() != plan::time_role::processing)
    return inputs[side];
  return inputs[side].then(relational::processing_time_node(input(side).types(), time->index));
}

window_clock lowering::clock_of(const plan::window_spec& window) const {
  return window.zoned ? window_clock(known.configured.zone) : window_clock();
}

time_map lowering::time_by_window(packing& packed, const plan::node& rows, const expression_ptr& end) const {
  packed.time = end;
  packed.map_time = held_back_by(1);
  return to_local_clock(packed, clock_of(rows.field_of(end).window));
}

stream_handle lowering::lower(const plan::assign_windows& windows) const {
  const stream_handle rows = timed_input(0, windows.time);
  const window_clock clock = clock_of(windows.window);
  if (windows.window.kind != plan::window_kind::session) {
    return rows.then(
        relational::window_rows_node(node.types(), windows.time, windows.window, clock, input().updates));
  }
  return keyed(relational::session_rows_node({windows.window, clock}), {rows},
               {{windows.partition_by, input().columns(), windows.time}});
}

stream_handle lowering::lower(const plan::aggregate& aggregate) const {
  const runtime::aggregator totals =
      located(node.at, [&] { return runtime::aggregator(aggregate.calls, input().updates); });
  packing packed{aggregate.keys, totals.inputs(), aggregate.time};
  if (!aggregate.time) {
    // The readers of an insert-only DISTINCT take no updates.
    const bool emits_unchanged = node.updates && get_changelog().feeds_expiring_state;
    return keyed(relational::group_aggregate_node(totals, emission_of(known.configured), lifetime(),
                                                  emits_unchanged, node.types()),
                 inputs, {packed});
  }
  if (!aggregate.window) {
    time_map back = time_by_window(packed, input(), aggregate.time);
    return keyed(relational::window_aggregate_node(totals, input().updates, {}), inputs, {packed},
                 std::move(back));
  }
  const window_clock clock = clock_of(*aggregate.window);
  const time_map back =
      aggregate.window->kind == plan::window_kind::session ? time_map() : to_local_clock(packed, clock);
  if (back) packed.map_time = [clock](ticks time) { return clock.local(time); };
  return keyed(relational::window_aggregate_node(totals, input().updates, {aggregate.window, clock}),
               {timed_input(0, aggregate.time)}, {packed}, back);
}

stream_handle lowering::lower(const plan::join& join) const {
  if (const auto remote = plan::remote_table_of(node)) return remote_join(join, *remote);
  using kind = plan::join_method::kind;
  const plan::join_method method = plan::method_of(join, input(0), input(1));
  const runtime::function_catalog& functions = known.functions;
  std::vector<packing> packed{{{}, input(0).columns()}, {{}, input(1).columns()}};
  packed[1].null_tag = 1;
  for (const plan::join_method::key& key : method.keys) {
    const sql_type type = *runtime::common_type(key.left->type, key.right->type);
    if (method.is == kind::temporal && key.rounds(key.right))
      refuse(node.at, "a temporal join of decimal keys that together need more than 38 digits");
    for (const std::size_t side : {0U, 1U}) {
      if (!key.matches_null) packed[side].strict_keys.push_back(packed[side].key.size());
      packed[side].key.push_back(
          located(node.at, [&] { return functions.cast(side == 0 ? key.left : key.right, type); }));
    }
  }

  relational::joining how{join.kind, input(0).types(), input(1).types()};
  how.is_updating = input(0).updates || input(1).updates;
  if (!method.residual.empty())
    how.condition = method.residual.size() == 1 ? method.residual[0] : functions.call("AND", method.residual);
  // An inner join leaves its condition to a filter, which tests whole batches.
  const expression_ptr afterwards =
      join.kind == plan::join_kind::inner ? std::exchange(how.condition, nullptr) : nullptr;

  const auto joined = [&] {
    switch (method.is) {
      case kind::regular:
        if (join.kind == plan::join_kind::inner && !node.retracts && lifetime(0) == 0 && lifetime(1) == 0)
          return keyed(relational::growing_join_node(node.types()), inputs, packed);
        return keyed(relational::regular_join_node(how, {lifetime(0), lifetime(1)}), inputs, packed);
      case kind::lookup:
        packed[0].announces_start = true;
        return keyed(relational::lookup_join_node(how),
                     {inputs[0], inputs[1].then(relational::hold_watermarks_node(how.right))}, packed);
      case kind::window: {
        time_by_window(packed[1], input(1), method.right_time);
        time_map back = time_by_window(packed[0], input(0), method.left_time);
        return keyed(relational::window_join_node(how), inputs, packed, std::move(back));
      }
      default:
        packed[0].time = method.left_time;
        packed[1].time = method.right_time;
    }
    if (method.is == kind::temporal) {
      // So that a row exactly at the watermark is on time, as it is in an interval join.
      packed[0].map_watermark = packed[1].map_watermark = held_back_by(1);
      packed[1].dates_deletions = true;
      return keyed(relational::temporal_join_node(how),
                   {inputs[0], inputs[1].then(relational::drop_update_before_node(how.right))}, packed);
    }
    // Both times stay attributes, and either may be this far behind when its row comes out.
    const ticks delay = std::max({method.upper, -method.lower, ticks{0}}) + 1;
    return keyed(relational::interval_join_node(how, method.lower, method.upper),
                 {timed_input(0, method.left_time), timed_input(1, method.right_time)}, packed,
                 held_back_by(delay));
  }();
  return afterwards ? joined.then(relational::filter_node(node.types(), afterwards, node.retracts)) : joined;
}

stream_handle lowering::lower(const plan::rank& rank) const {
  packing packed{rank.partition_by, {}};
  relational::ranking how{ordering_of(rank.order_by, packed.row), rank.kept, input().updates};
  packed.row = followed_by(std::move(packed.row), input().columns());
  if (rank.window_end) {
    time_map back = time_by_window(packed, input(), rank.window_end);
    return keyed(relational::window_rank_node(how), inputs, {packed}, std::move(back));
  }
  how.ends_input = ends_job;
  how.emits_unchanged = node.updates && get_changelog().feeds_expiring_state;
  const ticks expiry = rank.partition_by.empty() ? 0 : lifetime();
  const bool is_short = rank.kept.first <= rank.kept.last && rank.kept.last <= relational::longest_short_rank;
  if (is_short && node.retracts && !input().updates && !shows_every_version())
    return keyed(relational::short_rank_node(how, emission_of(known.configured), expiry, node.types()),
                 inputs, {packed});
  return keyed(relational::rank_node(how, expiry), inputs, {packed});
}

stream_handle lowering::lower(const plan::over& over) const {
  using relational::numbering;
  const bool ranks = !over.calls.empty() && plan::is_ranking(over.calls[0]);
  const numbering numbers = !ranks                               ? numbering::none
                            : over.calls[0].name == "RANK"       ? numbering::rank
                            : over.calls[0].name == "DENSE_RANK" ? numbering::dense_rank
                                                                 : numbering::row_number;
  // A row exactly at the watermark still joins its peers.
  packing packed{over.partition_by, {}, over.time, {}, held_back_by(1)};
  const relational::running_totals how{ordering_of(over.order_by, packed.row), over.frame,
                                       located(node.at,
                                               [&] {
                                                 return runtime::aggregator(
                                                     ranks ? std::vector<plan::aggregate_call>() : over.calls,
                                                     over.frame.preceding.has_value());
                                               }),
                                       numbers, get_changelog().feeds_expiring_state};
  packed.row = followed_by(followed_by(std::move(packed.row), how.totals.inputs()), input().columns());
  const ticks expiry = over.partition_by.empty() ? 0 : lifetime();
  if (node.retracts)
    return keyed(relational::updating_over_node(how, emission_of(known.configured), expiry, node.types()),
                 inputs, {packed});
  return keyed(relational::over_node(how, expiry, node.types()), {timed_input(0, over.time)}, {packed});
}

}  // namespace weir::sql
