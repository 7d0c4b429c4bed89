#pragma once

#include <cstdint>
#include <set>
#include <vector>

namespace weir::runtime {

struct candidate {
  std::uint64_t token = 0;
  std::uint32_t threads = 1;
  /// The others that it says it is connected to.
  std::set<std::uint64_t> linked;
};

/// The indices of workers that are all connected to each other, with as many threads as a greedy search
/// finds. Of equal choices it takes the earlier candidates.
std::vector<std::size_t> choose_team(const std::vector<candidate>& candidates);

}  // namespace weir::runtime
