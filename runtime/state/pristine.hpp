#pragma once

#include <concepts>

#include "weir/runtime/codec/codec.hpp"

namespace weir::runtime {

/// Whether `state` surely is as it was made, so that a key need not keep it. False where that cannot be told.
template <class State>
bool is_pristine(const State& state, const State& fresh) {
  if constexpr (std::is_empty_v<State>) {
    return true;
  } else if constexpr (described<State> || tuple_like<State>) {
    const auto parts = tie_parts(state);
    const auto fresh_parts = tie_parts(fresh);
    const bool all_listed = [] {
      if constexpr (described<State>) return !has_unlisted_members<State>();
      return true;
    }();
    return all_listed && [&]<std::size_t... I>(std::index_sequence<I...>) {
      return (is_pristine(std::get<I>(parts), std::get<I>(fresh_parts)) && ...);
    }(std::make_index_sequence<std::tuple_size_v<decltype(parts)>>{});
  } else if constexpr (is_optional<State>) {
    return !state && !fresh;
  } else if constexpr (container<State> || std::same_as<State, std::string>) {
    return state.empty() && fresh.empty();
  } else if constexpr (std::is_trivially_copyable_v<State> && std::equality_comparable<State>) {
    return state == fresh;
  } else {
    return false;
  }
}

}  // namespace weir::runtime
