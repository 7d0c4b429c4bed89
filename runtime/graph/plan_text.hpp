#pragma once

#include "weir/runtime/graph/plan.hpp"

namespace weir::runtime {

/// An edge between two stages, by their places in the plan.
struct stage_link {
  std::size_t from = 0;
  std::size_t to = 0;
  /// Such as "by key" or "side output late". Empty for a plain edge.
  std::string label{};
};

std::vector<stage_link> links_of(const plan& planned);

/// One line per stage and one per input.
std::string plan_as_text(const plan& planned);
std::string plan_as_graphviz(const plan& planned);

}  // namespace weir::runtime
