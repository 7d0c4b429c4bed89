#include "weir/runtime/graph/placement.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace weir::runtime {
namespace {

std::optional<std::string> travel_obstacle(const batch_type& type) {
  if (auto obstacle = find_obstacle(type.describe())) return obstacle;
  if (!type.can_unpack) return "their type needs a default constructor and assignment";
  return std::nullopt;
}

/// The stage whose instances feed those of `consumer` one to one, if there is one.
const stage* paired_producer(const plan& planned, const stage& consumer) {
  if (consumer.is_source() || consumer.is_keyed() || consumer.restores_order) return nullptr;
  for (const channel_plan& channel : planned.tasks()[consumer.first_task].channels) {
    const stage* producer = planned.tasks()[channel.producer.task].of;
    if (producer->instances == consumer.instances) return producer;
  }
  return nullptr;
}

std::vector<process_id> spread(const plan& planned, const std::vector<std::uint32_t>& threads,
                               const std::set<const stage*>& on_leader) {
  std::vector<std::uint64_t> ends(threads.size());
  std::inclusive_scan(threads.begin(), threads.end(), ends.begin());
  std::vector<process_id> of_task(planned.tasks().size());
  std::size_t sources = 0;
  for (const stage& each : planned.stages()) {
    if (on_leader.contains(&each)) continue;
    const stage* producer = paired_producer(planned, each);
    // Each source begins at another process, or those with one split would all be on the leader.
    const std::size_t first = each.is_source() ? sources++ % threads.size() : 0;
    for (std::uint32_t i = 0; i < each.instances; ++i) {
      const std::uint64_t thread =
          (ends[first] - threads[first] + i * ends.back() / each.instances) % ends.back();
      of_task[each.first_task + i] =
          producer != nullptr
              ? of_task[producer->first_task + i]
              : static_cast<process_id>(std::ranges::upper_bound(ends, thread) - ends.begin());
    }
  }
  return of_task;
}

/// Moves both ends of one edge whose records cannot travel to the leader. False if there is no such edge.
bool confine_one_edge(const plan& planned, placement& placed, std::set<const stage*>& on_leader) {
  std::set<const batch_type*> able;
  for (task_id id = 0; id < planned.tasks().size(); ++id) {
    const task_plan& consumer = planned.tasks()[id];
    for (const channel_plan& channel : consumer.channels) {
      if (placed.of_task[channel.producer.task] == placed.of_task[id] || !able.insert(channel.type).second)
        continue;
      const auto obstacle = travel_obstacle(*channel.type);
      if (!obstacle) continue;
      const stage* producer = planned.tasks()[channel.producer.task].of;
      on_leader.insert({producer, consumer.of});
      placed.remarks.push_back(
          "'" + producer->name + "' and '" + consumer.of->name +
          "' run on the leader alone, as the records between them cannot be encoded: " + *obstacle);
      return true;
    }
  }
  return false;
}

}  // namespace

placement place_tasks(const plan& planned, const std::vector<std::uint32_t>& threads) {
  std::set<const stage*> on_leader;
  for (const stage& each : planned.stages()) {
    if (each.definition->single || (each.is_source() && each.definition->reads->bound_to_process()))
      on_leader.insert(&each);
  }
  placement placed;
  do {
    placed.of_task = spread(planned, threads, on_leader);
  } while (confine_one_edge(planned, placed, on_leader));
  return placed;
}

}  // namespace weir::runtime
