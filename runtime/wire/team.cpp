#include "weir/runtime/wire/team.hpp"

#include <algorithm>

namespace weir::runtime {

std::vector<std::size_t> choose_team(const std::vector<candidate>& candidates) {
  std::vector<std::size_t> best;
  std::uint64_t best_threads = 0;
  for (std::size_t first = 0; first < candidates.size() && best.size() < candidates.size(); ++first) {
    std::vector<std::size_t> team;
    std::uint64_t threads = 0;
    for (std::size_t offset = 0; offset < candidates.size(); ++offset) {
      const std::size_t index = (first + offset) % candidates.size();
      const candidate& next = candidates[index];
      const auto is_connected = [&](std::size_t member) {
        return next.linked.contains(candidates[member].token) &&
               candidates[member].linked.contains(next.token);
      };
      if (!std::ranges::all_of(team, is_connected)) continue;
      team.push_back(index);
      threads += next.threads;
    }
    if (threads <= best_threads) continue;
    best = std::move(team);
    best_threads = threads;
  }
  return best;
}

}  // namespace weir::runtime
