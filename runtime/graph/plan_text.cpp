#include "weir/runtime/graph/plan_text.hpp"

#include <fmt/format.h>

#include "weir/runtime/codec/value_writer.hpp"

namespace weir::runtime {
namespace {

std::string label_of(const stage& producer, const route_plan& route) {
  const edge& link = *route.link;
  std::vector<std::string> parts;
  if (link.from.port > 0)
    parts.push_back("side output " + printable(producer.last_node().outputs[link.from.port].name));
  if (link.route == routing::by_key) parts.emplace_back(link.make_combiner ? "combined by key" : "by key");
  if (link.route == routing::broadcast) parts.emplace_back("broadcast");
  if (route.consumer->dealt) parts.emplace_back("in turns");
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// All that is said of a stage after its name.
std::vector<std::string> traits_of(const stage& of) {
  std::vector<std::string> traits;
  if (!of.definition->name.empty()) traits.push_back(printable(of.definition->kind.display_name));
  if (of.definition->state && !of.is_source() && !of.is_sink() && !of.definition->state->settings.empty())
    traits.push_back(printable(of.definition->state->settings, 80));
  if (of.is_source()) traits.push_back(counted(of.splits.size(), "split"));
  traits.push_back(counted(of.instances, of.is_keyed() ? "shard" : "instance"));
  for (const stage& step : of.steps) traits.push_back("then " + printable(step.name));
  return traits;
}

std::string graphviz_escaped(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') escaped += '\\';
    escaped += letter == '&' ? "&amp;" : std::string(1, letter);
  }
  return escaped;
}

}  // namespace

std::vector<stage_link> links_of(const plan& planned) {
  std::map<const stage*, std::size_t> places;
  for (const stage& each : planned.stages()) places.emplace(&each, places.size());
  std::vector<stage_link> links;
  for (const stage& each : planned.stages()) {
    for (const route_plan& route : planned.tasks()[each.first_task].routes)
      links.push_back({places[&each], places[route.consumer], label_of(each, route)});
  }
  return links;
}

std::string plan_as_text(const plan& planned) {
  const std::vector<stage_link> links = links_of(planned);
  std::string text;
  for (std::size_t i = 0; i < planned.stages().size(); ++i) {
    const stage& each = planned.stages()[i];
    text += fmt::format("{}: {}\n", printable(each.name), fmt::join(traits_of(each), ", "));
    for (const stage_link& link : links) {
      if (link.to != i) continue;
      text += fmt::format("  from {}{}{}\n", printable(planned.stages()[link.from].name),
                          link.label.empty() ? "" : ", ", link.label);
    }
  }
  return text;
}

std::string plan_as_graphviz(const plan& planned) {
  std::string text = "digraph job {\n  rankdir=LR;\n  node [shape=box, style=rounded];\n";
  for (std::size_t i = 0; i < planned.stages().size(); ++i) {
    const stage& each = planned.stages()[i];
    std::string label = graphviz_escaped(printable(each.name));
    for (const std::string& trait : traits_of(each)) label += "\\n" + graphviz_escaped(trait);
    text += fmt::format("  n{} [label=\"{}\"];\n", i, label);
  }
  for (const stage_link& link : links_of(planned))
    text += fmt::format("  n{} -> n{} [label=\"{}\"];\n", link.from, link.to, graphviz_escaped(link.label));
  return text + "}\n";
}

}  // namespace weir::runtime
