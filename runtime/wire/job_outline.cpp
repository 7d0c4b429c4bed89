#include "weir/runtime/wire/job_outline.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "weir/runtime/codec/codec.hpp"
#include "weir/runtime/graph/identity.hpp"
#include "weir/runtime/wire/build_id.hpp"

namespace weir::runtime {
namespace {

std::string line_for(const node& each, const std::string& name) {
  byte_writer shape;
  shape.write_size(each.parallelism.value_or(0));
  for (const edge& link : each.inputs) {
    for (const std::size_t number :
         {link.from.node, link.from.port, std::size_t{link.side}, static_cast<std::size_t>(link.route)})
      shape.write_size(number);
  }
  for (const port& output : each.outputs) shape.write(output.type.describe());
  if (each.state && each.state->describe) shape.write(each.state->describe());
  if (each.reads) shape.write(each.reads->bound_to_process());
  if (each.watermarks) shape.write(each.watermarks->lag, each.watermarks->horizon);
  const std::string settings =
      each.state && !each.state->settings.empty() ? " with " + each.state->settings : "";
  return fmt::format("'{}'{} (shape {:08x})", name, settings, hash_bytes(shape.view()) >> 32U);
}

std::string excerpt(const std::string& text, std::size_t around) {
  constexpr std::size_t reach = 60;
  const std::size_t start = around - std::min(around, reach);
  return (start > 0 ? "..." : "") + text.substr(start, 2 * reach) +
         (text.size() > start + 2 * reach ? "..." : "");
}

}  // namespace

job_outline job_outline::of(const graph& built, std::string identity) {
  job_outline outline{WEIR_VERSION, get_build_id(), std::move(identity), {}};
  const auto identities = identify(built);
  for (node_id id = 0; id < built.nodes.size(); ++id)
    outline.operators.push_back(line_for(built.nodes[id], identities[id].name));
  return outline;
}

std::optional<std::string> job_outline::difference_from(const job_outline& leader) const {
  if (version != leader.version)
    return fmt::format("it runs Weir {}, and the leader {}", version, leader.version);
  if (build != leader.build)
    return "it runs another build of the program; give every node a copy of the same binary";
  if (operators != leader.operators) {
    const auto [own, leaders] = std::ranges::mismatch(operators, leader.operators);
    return fmt::format("it has another plan: {} where the leader has {}",
                       own == operators.end() ? "nothing" : *own,
                       leaders == leader.operators.end() ? "nothing" : *leaders);
  }
  if (identity != leader.identity) {
    const auto place =
        static_cast<std::size_t>(std::ranges::mismatch(identity, leader.identity).in1 - identity.begin());
    return fmt::format("it has another plan: it was started with '{}', and the leader with '{}'",
                       excerpt(identity, place), excerpt(leader.identity, place));
  }
  return std::nullopt;
}

}  // namespace weir::runtime
