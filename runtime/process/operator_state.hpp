#pragma once

#include <span>
#include <vector>

#include "weir/runtime/process/function_parts.hpp"

namespace weir {

/// The state of an unkeyed function. When the number of instances changes, all items are dealt out anew.
template <class T>
struct list_state : std::vector<T> {};

/// The same, but after any restore each instance has the items of all.
template <class T>
struct union_state : std::vector<T> {};

namespace runtime {

template <class State>
inline constexpr bool is_operator_state = !is_declared<State>;
template <class T>
inline constexpr bool is_operator_state<list_state<T>> = true;
template <class T>
inline constexpr bool is_operator_state<union_state<T>> = true;

/// Reads each part's items and keeps this instance's share.
template <class State>
void restore_operator_state(State& own, std::span<byte_reader> parts, const operator_context& context) {
  if constexpr (is_declared<State>) {
    constexpr bool takes_all = std::is_same_v<State, union_state<typename State::value_type>>;
    std::size_t dealt = 0;
    for (std::size_t part = 0; part < parts.size(); ++part) {
      for (auto& item : parts[part].read<State>()) {
        const std::size_t owner =
            parts.size() == context.job.instances ? part : dealt++ % context.job.instances;
        if (takes_all || context.restarts_alone || owner == context.job.instance)
          own.push_back(std::move(item));
      }
    }
  }
}

}  // namespace runtime
}  // namespace weir
