#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>

#include <boost/describe/class.hpp>
#include <boost/describe/members.hpp>
#include <boost/mp11/algorithm.hpp>

/// Lists a struct's fields, once, for CSV, JSON, SQL, keys and snapshots. Put it in the struct's namespace.
#define WEIR_RECORD(type, ...) BOOST_DESCRIBE_STRUCT(type, (), (__VA_ARGS__))

/// The same from inside the struct, for templates and nested types.
#define WEIR_FIELDS(type, ...) BOOST_DESCRIBE_CLASS(type, (), (__VA_ARGS__), (), ())

namespace weir::runtime {

template <class T>
concept described = boost::describe::has_describe_members<T>::value;

template <described T>
using fields_of = boost::describe::describe_members<T, boost::describe::mod_public>;

template <described T>
inline constexpr std::size_t field_count = boost::mp11::mp_size<fields_of<T>>::value;

/// Calls `visit(name, member_pointer)` for each field, in declared order.
template <described T, class Visit>
constexpr void for_each_field(Visit&& visit) {
  [&]<template <class...> class List, class... Field>(List<Field...>) {
    (visit(std::string_view(Field::name), Field::pointer), ...);
  }(fields_of<T>{});
}

template <class T>
concept tuple_like = requires { std::tuple_size<T>::value; };

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

/// References to the parts of a described struct, tuple, pair or array.
template <class T>
  requires described<std::remove_const_t<T>> || tuple_like<T>
constexpr auto tie_parts(T& value) {
  if constexpr (tuple_like<T>) {
    return std::apply([](auto&... part) { return std::tie(part...); }, value);
  } else {
    return [&]<template <class...> class List, class... Field>(List<Field...>) {
      return std::tie(value.*Field::pointer...);
    }(fields_of<std::remove_const_t<T>>{});
  }
}

/// A cheap identity for a C++ type.
using type_id = const void*;
template <class T>
inline constexpr char type_anchor = 0;
template <class T>
inline constexpr type_id type_id_of = &type_anchor<T>;

template <class>
inline constexpr bool never = false;

}  // namespace weir::runtime
