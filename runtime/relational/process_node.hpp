#pragma once

#include "weir/runtime/process/keyed_process.hpp"
#include "weir/runtime/relational/keyed_node.hpp"

namespace weir::runtime::relational {

using row_context = keyed_context<packed_key, change>;

inline std::optional<time_to_live> get_expiry(ticks lifetime) {
  return lifetime > 0 ? std::optional(time_to_live{lifetime}) : std::nullopt;
}

/// Runs a keyed process function on one_input or two_inputs.
template <class Function, class... Inputs>
node process_node(node_kind kind, std::tuple<Inputs...> inputs, Function function, ticks lifetime) {
  using process = keyed_process<change, Function, void, Inputs...>;
  return keyed_node<process>(std::move(kind), sizeof...(Inputs), &process::describe, inputs,
                             std::move(function), get_expiry(lifetime));
}

}  // namespace weir::runtime::relational
