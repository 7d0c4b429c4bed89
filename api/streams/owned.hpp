#pragma once

#include <functional>
#include <optional>
#include <tuple>

#include "weir/api/streams/nodes.hpp"

/// Keys and results outlive the record that they were made from, so they may not point into it.
namespace weir::detail {

template <class T>
struct owned_parts : std::type_identity<owned_t<T>> {};

/// `T` with values for its references and strings for its views, such as those that `std::tie` makes.
template <class T>
using owned_parts_t = typename owned_parts<std::remove_cvref_t<T>>::type;

template <class... Parts>
struct owned_parts<std::tuple<Parts...>> : std::type_identity<std::tuple<owned_parts_t<Parts>...>> {};
template <class First, class Second>
struct owned_parts<std::pair<First, Second>>
    : std::type_identity<std::pair<owned_parts_t<First>, owned_parts_t<Second>>> {};
template <class T>
struct owned_parts<std::optional<T>> : std::type_identity<std::optional<owned_parts_t<T>>> {};

template <class Function, class... Arguments>
using owned_result_t = owned_parts_t<result_t<Function, Arguments...>>;

/// For an output type that the user names, which cannot be changed behind their back.
template <class Out>
void require_owned() {
  static_assert(std::is_same_v<Out, owned_parts_t<Out>>,
                "a view or reference in the output type would dangle: emit std::string and values");
}

template <class Key, class KeyOf>
struct copying_key {
  KeyOf key_of;

  Key operator()(const auto& record) const { return Key(std::invoke(key_of, record)); }
};

/// Operators copy a lone view themselves, and only when its key is new.
template <class T, class KeyOf>
auto with_owned_key(KeyOf key_of) {
  using key = typename runtime::keyed_input<T, KeyOf>::key_type;
  if constexpr (std::is_same_v<key, owned_parts_t<key>>) {
    return key_of;
  } else {
    return copying_key<owned_parts_t<key>, KeyOf>{std::move(key_of)};
  }
}

}  // namespace weir::detail
