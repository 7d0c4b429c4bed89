#include "weir/api/monitor/gather.hpp"

#include <algorithm>
#include <set>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/graph/plan_text.hpp"

namespace weir::monitor {
namespace {

using runtime::printable;
using runtime::stage;
using runtime::ticks;

duration length_of(ticks count, duration tick) {
  return duration(runtime::saturating_multiply(count, tick.count()));
}

/// None at the two ends of time.
std::optional<timestamp> time_of(ticks count, duration tick) {
  const duration since_1970 = length_of(count, tick);
  const bool real = since_1970 != duration::min() && since_1970 != duration::max();
  return real ? std::optional(timestamp(since_1970)) : std::nullopt;
}

class gatherer {
 public:
  gatherer(const actors::job_details& details, timestamp now) : details_(details), now_(now) {
    for (const runtime::task_figures& task : details.tasks) {
      for (const runtime::route_figures& route : task.gauges.routes)
        routes_to_[route.consumer].push_back(&route);
    }
  }

  std::vector<operator_metrics> operators() {
    std::vector<operator_metrics> all;
    for (const stage& each : details_.planned->stages()) all.push_back(describe(each));
    for (runtime::stage_link& link : links_of(*details_.planned))
      all[link.to].inputs.push_back({link.from, std::move(link.label)});
    return all;
  }

 private:
  operator_metrics describe(const stage& of) {
    const duration tick = tick_of(of);
    operator_metrics made{.name = unique_name(of),
                          .id = printable(of.id),
                          .kind = printable(of.definition->kind.display_name),
                          .is_sink = of.is_sink(),
                          .is_sql = tick != duration(1),
                          .is_single = of.definition->single,
                          .is_async = !of.definition->replayable && !of.is_sink()};
    if (const auto& policy = of.last_node().watermarks) {
      made.makes_watermarks = true;
      // The typed API's watermark trails one tick further than its disorder bound.
      if (policy->lag) made.disorder = length_of(*policy->lag - (made.is_sql ? 0 : 1), tick);
    }
    runtime::task_figures total = sum_of(of);
    for (const runtime::route_figures* route : routes_to_[of.first_task])
      total.gauges.state.add(route->combined);
    made.total = shard_from(of, total);
    made.next_due = instant_of(of, total.gauges.state.next_due);
    made.state_expires = total.gauges.state.expires;
    made.snapshot_time = total.gauges.snapshot_time;
    made.top_key = top_key_of(of);
    if (const runtime::counters& counts = total.counts; !counts.lateness.buckets.empty()) {
      // The watermark must stay below a record's time.
      const auto needed = [&](ticks lateness) {
        return length_of(runtime::saturating_add(lateness, 1), tick);
      };
      made.lateness = {needed(std::min(counts.lateness.covering(99), counts.largest_lateness)),
                       needed(counts.largest_lateness)};
    }
    for (std::uint32_t i = 0; i < of.instances; ++i) {
      const runtime::task_figures& task = details_.tasks[of.first_task + i];
      made.shards.emplace_back(shard_from(of, task)).node = node_of(of.first_task + i);
      for (const runtime::split_figures& split : task.gauges.splits)
        made.splits.push_back(
            {printable(split.id), i, split.state, time_of(split.watermark, tick), split.records});
    }
    return made;
  }

  /// A sink's watermark is in the ticks of its input.
  duration tick_of(const stage& of) const {
    const auto& tasks = details_.planned->tasks();
    return of.is_sink() ? tasks[tasks[of.first_task].channels.front().producer.task].of->tick : of.tick;
  }

  std::optional<timestamp> instant_of(const stage& of, ticks watermark) const {
    const auto& to_instant = of.definition->from_local_clock;
    const bool is_local = to_instant && time_of(watermark, of.tick);
    return time_of(is_local ? to_instant(watermark) : watermark, tick_of(of));
  }

  std::string unique_name(const stage& of) {
    std::string name = printable(of.name);
    while (!names_.insert(name).second) name += '\'';
    return name;
  }

  std::string node_of(runtime::task_id task) const {
    const runtime::attempt_share& share = details_.share;
    return share.addresses.empty() ? "" : printable(share.addresses[share.process_of_task[task]]);
  }

  runtime::task_figures sum_of(const stage& of) const {
    runtime::task_figures total;
    ticks least_active = runtime::max_time;
    std::optional<ticks> furthest_idle;
    for (const runtime::task_figures& task : std::span(details_.tasks).subspan(of.first_task, of.instances)) {
      total.counts.add(task.counts);
      total.time = {total.time.busy + task.time.busy, total.time.blocked + task.time.blocked,
                    total.time.free + task.time.free};
      const runtime::task_gauges& gauges = task.gauges;
      total.gauges.batches_out += gauges.batches_out;
      total.gauges.messages_in += gauges.messages_in;
      total.gauges.state.add(gauges.state);
      total.gauges.snapshot_bytes += gauges.snapshot_bytes;
      total.gauges.snapshot_time = std::max(total.gauges.snapshot_time, gauges.snapshot_time);
      gauges.idle ? void(furthest_idle = std::max(furthest_idle.value_or(gauges.watermark), gauges.watermark))
                  : void(least_active = std::min(least_active, gauges.watermark));
    }
    total.gauges.idle = least_active == runtime::max_time && furthest_idle;
    total.gauges.watermark = total.gauges.idle ? *furthest_idle : least_active;
    return total;
  }

  shard_metrics shard_from(const stage& of, const runtime::task_figures& task) const {
    const runtime::task_gauges& gauges = task.gauges;
    shard_metrics made{.records_in = task.counts.records_in,
                       .records_out = task.counts.records_out,
                       .batches_out = gauges.batches_out,
                       .messages_in = gauges.messages_in,
                       .watermark = instant_of(of, gauges.watermark),
                       .idle = gauges.idle,
                       .finished = gauges.watermark == runtime::max_time,
                       .busy = task.time.busy,
                       .blocked = task.time.blocked,
                       .uptime = task.time.total(),
                       .state_entries = gauges.state.entries,
                       .state_bytes = gauges.snapshot_bytes,
                       .timers = gauges.state.timers,
                       .windows = gauges.state.all_windows()};
    if (made.watermark)
      made.lag =
          duration(runtime::saturating_subtract(runtime::to_ticks(now_), runtime::to_ticks(*made.watermark)));
    for (std::size_t cause = 0; cause < left_out_labels.size(); ++cause) {
      if (const std::uint64_t records = task.counts.left_out_by_cause[cause])
        made.left_out.emplace(left_out_labels[cause], records);
    }
    for (const auto& [name, amount] : task.counts.own) made.counters[printable(name)] += amount;
    return made;
  }

  /// Each producer names its own top key, and counts by the records that it has sent.
  std::optional<key_share> top_key_of(const stage& of) {
    std::map<runtime::key_hash, key_share> keys;
    double records = 0;
    for (const runtime::route_figures* route : routes_to_[of.first_task]) {
      records += static_cast<double>(route->records);
      if (route->top_share == 0) continue;
      const key_share unseen{route->top_key, runtime::shard_of(route->top_hash, of.instances)};
      keys.try_emplace(route->top_hash, unseen).first->second.share +=
          route->top_share * static_cast<double>(route->records);
    }
    if (keys.empty() || of.definition->single) return std::nullopt;
    key_share top =
        std::ranges::max_element(keys, {}, [](const auto& entry) { return entry.second.share; })->second;
    top.share /= records;
    return top;
  }

  const actors::job_details& details_;
  timestamp now_;
  std::map<runtime::task_id, std::vector<const runtime::route_figures*>> routes_to_;
  std::set<std::string> names_;
};

/// Idle inputs count only if there are no others.
std::optional<duration> lag_of(const std::vector<operator_metrics>& operators) {
  std::optional<duration> of_active;
  std::optional<duration> of_idle;
  for (const operator_metrics& each : operators) {
    std::optional<duration>& greatest = each.total.idle ? of_idle : of_active;
    if (each.makes_watermarks) greatest = std::max(greatest, each.total.lag);
  }
  return of_active ? of_active : of_idle;
}

checkpoint_record shown(checkpoint_record record, timestamp now) {
  record.extend_to(now);
  record.last_to_commit = printable(record.last_to_commit);
  for (const auto& [id, after] : std::exchange(record.snapshot_after, {}))
    record.snapshot_after[printable(id)] = after;
  return record;
}

}  // namespace

job_metrics gather(const actors::job_report& report, const actors::job_details& details, timestamp now) {
  constexpr std::size_t longest_error = 500;
  job_metrics made{
      .status = report.status,
      .failure = report.failure ? printable(runtime::text_of(report.failure), longest_error) : "",
      .is_worker = report.is_worker,
      .between_attempts = report.status == job_status::running && !details.tasks_run,
      .at = now,
      .elapsed = report.elapsed,
      .records_in = report.counts.records_in,
      .records_out = report.counts.records_out,
      .nodes = report.nodes,
      .checkpoints = report.checkpoints,
      .actor_restarts = report.actor_restarts,
      .rollbacks = report.rollbacks};
  if (details.planned) made.operators = gatherer(details, now).operators();
  made.lag = lag_of(made.operators);
  for (const checkpoint_record& each : details.checkpoints)
    made.recent_checkpoints.push_back(shown(each, now));
  for (const restart_record& each : details.restarts) {
    made.recent_restarts.push_back(
        {each.at, each.alone, printable(each.operator_name), printable(each.cause, longest_error)});
  }
  return made;
}

}  // namespace weir::monitor
