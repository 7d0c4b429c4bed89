#include "weir/runtime/graph/plan.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "weir/runtime/core/error.hpp"
#include "weir/runtime/graph/identity.hpp"
#include "weir/runtime/operator/pass_through.hpp"

namespace weir::runtime {

class planner {
 public:
  planner(plan& target, const split_lists& known)
      : plan_(target),
        known_splits_(known),
        nodes_(target.graph_.nodes),
        identities_(identify(target.graph_)),
        readers_(nodes_.size()),
        stage_of_(nodes_.size()) {
    for (node_id id = 0; id < nodes_.size(); ++id) {
      for (const edge& link : nodes_[id].inputs) readers_[link.from.node].push_back(id);
    }
  }

  void run() {
    if (std::ranges::none_of(nodes_, [](const node& each) { return each.outputs.empty(); })) {
      throw pipeline_error("the job writes nothing: end a stream with write(...)");
    }
    for (node_id id = 0; id < identities_.size(); ++id) {
      if (!nodes_[id].mistake.empty()) {
        throw pipeline_error("operator '" + identities_[id].name + "': " + nodes_[id].mistake);
      }
      if (stage_of_[id] != nullptr) continue;
      nodes_[id].reads ? add_source(id) : add_operator(id);
    }
    group_sources();
  }

 private:
  stage describe(node_id id) const {
    return {.definition = &nodes_[id],
            .name = identities_[id].name,
            .id = identities_[id].id,
            .tick = plan_.graph_.tick_of(id)};
  }

  stage& place(stage laid_out) {
    stage& placed = plan_.stages_.emplace_back(std::move(laid_out));
    placed.first_task = static_cast<task_id>(plan_.tasks_.size());
    for (std::uint32_t i = 0; i < placed.instances; ++i) plan_.tasks_.push_back({&placed, i});
    return placed;
  }

  /// The unbranched stateless path from a source to the node that gives it event time, if there is one.
  std::vector<node_id> steps_to_watermarks(node_id source) const {
    std::vector<node_id> path;
    for (node_id at = source; readers_[at].size() == 1;) {
      at = readers_[at].front();
      const node& next = nodes_[at];
      if (next.inputs.size() != 1 || next.outputs.size() != 1 || next.parallelism) break;
      path.push_back(at);
      if (next.watermarks) return path;
      if (!next.stateless) break;
    }
    return {};
  }

  bool leads_to_watermarks(node_id from) const {
    return std::ranges::any_of(readers_[from], [&](node_id reader) {
      return nodes_[reader].watermarks ||
             (nodes_[reader].inputs.front().route == routing::forward && leads_to_watermarks(reader));
    });
  }

  void add_source(node_id id) {
    stage source = describe(id);
    const std::vector<node_id> steps = steps_to_watermarks(id);
    for (const node_id step : steps) {
      source.steps.push_back(describe(step));
      source.steps.back().within_source = true;
      source.tick = source.steps.back().tick;
    }
    const auto known = known_splits_.find(source.id);
    source.splits = known != known_splits_.end() ? known->second : nodes_[id].reads->splits();
    const auto splits = static_cast<std::uint32_t>(std::max<std::size_t>(source.splits.size(), 1));
    // Watermarks made further down are per instance, so there each split needs an instance of its own.
    const bool one_per_split = steps.empty() && leads_to_watermarks(id);
    source.instances =
        one_per_split ? splits : std::min(splits, nodes_[id].parallelism.value_or(plan_.threads_));
    stage_of_[id] = &place(std::move(source));
    for (const node_id step : steps) stage_of_[step] = stage_of_[id];
  }

  void add_operator(node_id id) {
    const node& defined = nodes_[id];
    stage laid_out = describe(id);
    if (defined.watermarks && (defined.watermarks->idle_timeout || defined.watermarks->quiet_timeout)) {
      throw pipeline_error("operator '" + laid_out.name +
                           "': timeouts for quiet sources need event_time on the source itself, with at most "
                           "map, filter or flat_map between them");
    }
    std::uint32_t widest = 1;
    const bool keyed = laid_out.is_keyed();
    for (const edge& link : defined.inputs) {
      if (link.route == routing::forward) widest = std::max(widest, producer_of(link).instances);
    }
    laid_out.instances = defined.single ? 1 : defined.parallelism.value_or(keyed ? plan_.threads_ : widest);
    if (keyed) {
      laid_out.instances = std::min(laid_out.instances, key_group_count);
    } else if (laid_out.instances > widest) {
      // Turns need one feed, and an operator whose output follows its input at once.
      laid_out.dealt = defined.inputs.size() == 1 && !defined.watermarks &&
                       (defined.replayable || defined.outputs.empty());
      laid_out.instances = laid_out.dealt ? (laid_out.instances + widest - 1) / widest * widest : widest;
    }
    stage& placed = place(std::move(laid_out));
    stage_of_[id] = &placed;
    for (const edge& link : defined.inputs) connect(link, placed);
    if (placed.dealt) restore_order(id, widest);
  }

  /// Puts a stage behind each port of a dealt one, and makes the port's readers read that.
  void restore_order(node_id dealt, std::uint32_t instances) {
    for (std::size_t port = 0; port < nodes_[dealt].outputs.size(); ++port) {
      const node_id id = plan_.graph_.add({.kind = "order",
                                           .inputs = {{.from = {dealt, port}}},
                                           .outputs = {{"", nodes_[dealt].outputs[port].type}},
                                           .make = make_pass_through});
      const stage& workers = *stage_of_[dealt];
      stage_of_.push_back(&place({.definition = &nodes_[id],
                                  .name = workers.name + " (in order)",
                                  .id = workers.id + "/order-" + std::to_string(port),
                                  .instances = instances,
                                  .tick = workers.tick,
                                  .restores_order = true}));
      connect(nodes_[id].inputs.front(), *stage_of_[id]);
      for (const node_id reader : readers_[dealt]) {
        for (edge& link : nodes_[reader].inputs) {
          if (link.from.node == dealt && link.from.port == port) link.from = {id, 0};
        }
      }
    }
  }

  const stage& producer_of(const edge& link) const { return *stage_of_[link.from.node]; }

  void connect(const edge& link, const stage& consumer) {
    const stage& producer = producer_of(link);
    const batch_type& carried =
        link.make_combiner ? link.combined_type : nodes_[link.from.node].outputs[link.from.port].type;
    const bool sole_channel = producer.instances == 1 && consumer.definition->inputs.size() == 1;
    for (std::uint32_t from = 0; from < producer.instances; ++from) {
      task_plan& sender = plan_.tasks_[producer.first_task + from];
      std::uint32_t lane = 0;
      for (const route_plan& earlier : sender.routes)
        lane += static_cast<std::uint32_t>(earlier.lanes.size());
      route_plan route{&link, &consumer, {}, sole_channel && consumer.definition->shows_watermarks};
      for (std::uint32_t to = 0; to < consumer.instances; ++to) {
        const bool paired =
            consumer.dealt ? to % producer.instances == from : from % consumer.instances == to;
        if (link.route == routing::forward && !paired) continue;
        auto& channels = plan_.tasks_[consumer.first_task + to].channels;
        route.lanes.push_back({consumer.first_task + to, static_cast<std::uint32_t>(channels.size())});
        channels.push_back({{producer.first_task + from, lane++}, link.side, &carried});
      }
      sender.routes.push_back(std::move(route));
    }
  }

  /// Sources whose watermarks reach the same waiting operator share an alignment group.
  void group_sources() {
    std::map<const stage*, std::set<stage*>> feeding;
    std::size_t groups = 0;
    for (stage& each : plan_.stages_) {
      std::set<stage*>& sources = feeding[&each];
      const auto& policy = each.last_node().watermarks;
      if (each.is_source() && policy && policy->aligned && each.definition->reads->can_wait())
        sources.insert(&each);
      for (const edge& link : each.definition->inputs) {
        if (link.route == routing::broadcast || policy) continue;
        const std::set<stage*>& upstream = feeding[&producer_of(link)];
        sources.insert(upstream.begin(), upstream.end());
      }
      if (!each.definition->waits_for_watermarks) continue;
      const std::size_t group = groups++;
      for (stage* source : sources) {
        const auto former = std::exchange(source->alignment_group, group);
        for (stage& other : plan_.stages_) {
          if (former && other.alignment_group == former) other.alignment_group = group;
        }
      }
    }
  }

  plan& plan_;
  const split_lists& known_splits_;
  std::deque<node>& nodes_;
  std::vector<identity> identities_;
  std::vector<std::vector<node_id>> readers_;
  std::vector<stage*> stage_of_;
};

bool stage::is_keyed() const {
  return std::ranges::any_of(definition->inputs,
                             [](const edge& link) { return link.route == routing::by_key; });
}

plan::plan(graph built, std::uint32_t threads, const split_lists& known)
    : graph_(std::move(built)), threads_(threads) {
  planner(*this, known).run();
}

std::vector<task_id> plan::sources_feeding_only(task_id consumer) const {
  std::set<const stage*> upstream{tasks_[consumer].of};
  std::vector<task_id> sources;
  // A task comes after all that feed it.
  for (task_id id = consumer; id-- > 0;) {
    const auto leads_there = [&](const route_plan& route) { return upstream.contains(route.consumer); };
    if (tasks_[id].routes.empty() || !std::ranges::all_of(tasks_[id].routes, leads_there)) continue;
    upstream.insert(tasks_[id].of);
    if (tasks_[id].of->is_source()) sources.push_back(id);
  }
  return sources;
}

split_lists plan::splits() const {
  split_lists lists;
  for (const stage& each : stages_) {
    if (each.is_source()) lists[each.id] = each.splits;
  }
  return lists;
}

}  // namespace weir::runtime
