#include "weir/runtime/graph/identity.hpp"

#include <map>
#include <set>

#include <fmt/core.h>

#include "weir/runtime/core/error.hpp"

namespace weir::runtime {

std::vector<identity> identify(const graph& built) {
  std::map<std::string, int> kind_totals;
  for (const node& each : built.nodes) kind_totals[each.kind.display_name] += each.name.empty() ? 1 : 0;

  std::vector<identity> identities;
  std::vector<std::set<std::string>> nearest_stateful;
  std::map<std::string, int> kinds_seen;
  std::map<std::string, int> twins_seen;
  std::set<std::string> taken;
  for (const node& each : built.nodes) {
    std::set<std::string> feeders;
    std::set<std::string> feeders_by_side;
    for (const edge& link : each.inputs) {
      for (const std::string& feeder : nearest_stateful[link.from.node]) {
        feeders.insert(feeder);
        feeders_by_side.insert(fmt::format("{}:{};", link.side, feeder));
      }
    }
    identity found{each.name, each.name};
    if (each.name.empty()) {
      const int number = ++kinds_seen[each.kind.display_name];
      found.name = kind_totals[each.kind.display_name] == 1
                       ? each.kind.display_name
                       : fmt::format("{} #{}", each.kind.display_name, number);
      std::string lineage = each.kind.stored_name + (each.state ? "+" : "-");
      for (const std::string& feeder : feeders_by_side) lineage += feeder;
      lineage += std::to_string(twins_seen[lineage]++);
      found.id = fmt::format("{}-{:012x}", each.kind.stored_name, hash_bytes(lineage) >> 16U);
    }
    if (!taken.insert(found.id).second) throw pipeline_error("two operators are named '" + found.id + "'");
    nearest_stateful.push_back(each.reads || (each.state && !each.is_transparent) ? std::set{found.id}
                                                                                  : feeders);
    identities.push_back(std::move(found));
  }
  return identities;
}

}  // namespace weir::runtime
