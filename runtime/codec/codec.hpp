#pragma once

#include <chrono>
#include <concepts>
#include <optional>
#include <string>
#include <variant>

#include "weir/runtime/codec/bytes.hpp"
#include "weir/runtime/codec/schema.hpp"
#include "weir/runtime/core/error.hpp"

namespace weir {

/// A codec has these three functions. This one is for types that cannot be stored: they may flow
/// through a job, and one that would have to save them is refused at its start because of the schema.
template <class T>
struct codec {
  static schema describe() {
    return {.type = "opaque",
            .obstacle = "type " + runtime::type_name(typeid(T)) +
                        " needs WEIR_RECORD, a default constructor, or a weir::codec of its own"};
  }
  static void write(byte_writer& /*out*/, const T& /*value*/) { throw error(describe().obstacle); }
  static void read(byte_reader& /*in*/, T& /*value*/) { throw error(describe().obstacle); }
};

namespace runtime {

template <class T>
schema schema_of(std::string field = {}) {
  return codec<T>::describe().named(std::move(field));
}

/// Reads a value of any type; those with no default constructor have been refused by their schema.
template <class T>
T read_value(byte_reader& in) {
  if constexpr (std::default_initializable<T>) {
    return in.read<T>();
  } else {
    throw error(codec<T>::describe().obstacle);
  }
}

template <class T>
concept number =
    (std::is_arithmetic_v<T> && sizeof(T) <= 8) || std::is_enum_v<T> || std::same_as<T, __int128_t>;

template <class T>
concept container = !described<T> && !tuple_like<T> && !std::same_as<T, std::string> && requires(T items) {
  typename T::value_type;
  items.size();
  items.clear();
};
template <class T>
concept map_container = container<T> && requires { typename T::mapped_type; };
template <class T>
concept list_container = container<T> && !map_container<T> &&
                         requires(T items, typename T::value_type item) { items.insert(items.end(), item); };

struct any_initializer {
  template <class T>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

/// Whether the struct has more members than its WEIR_RECORD names. Saving it would lose them.
template <described T>
constexpr bool has_unlisted_members() {
  return []<std::size_t... I>(std::index_sequence<I...>) {
    return std::is_aggregate_v<T> && requires { T{(void(I), any_initializer{})...}; };
  }(std::make_index_sequence<field_count<T> + 1>{});
}

}  // namespace runtime

template <runtime::number T>
struct codec<T> {
  static schema describe() {
    if constexpr (std::is_enum_v<T>) return codec<std::underlying_type_t<T>>::describe();
    if constexpr (std::same_as<T, bool>) return {"bool"};
    const char* family = std::is_floating_point_v<T> ? "float" : std::is_unsigned_v<T> ? "uint" : "int";
    return {family + std::to_string(8 * sizeof(T))};
  }
  static void write(byte_writer& out, const T& value) { out.write_raw(&value, sizeof value); }
  static void read(byte_reader& in, T& value) {
    if constexpr (std::same_as<T, bool>) {
      value = in.read_raw(1).front() != 0;
    } else {
      std::memcpy(&value, in.read_raw(sizeof value).data(), sizeof value);
    }
  }
};

template <>
struct codec<std::string> {
  static schema describe() { return {"string"}; }
  static void write(byte_writer& out, const std::string& text) { out.write_text(text); }
  static void read(byte_reader& in, std::string& text) { text = in.read_text(); }
};

template <class Rep, class Period>
struct codec<std::chrono::duration<Rep, Period>> {
  using type = std::chrono::duration<Rep, Period>;
  static schema describe() {
    return {"duration of " + std::to_string(Period::num) + "/" + std::to_string(Period::den) + " s",
            {codec<Rep>::describe()}};
  }
  static void write(byte_writer& out, const type& value) { out.write(value.count()); }
  static void read(byte_reader& in, type& value) { value = type(in.read<Rep>()); }
};

template <class Clock, class Duration>
struct codec<std::chrono::time_point<Clock, Duration>> {
  using type = std::chrono::time_point<Clock, Duration>;
  static schema describe() { return {"time", {codec<Duration>::describe()}}; }
  static void write(byte_writer& out, const type& value) { out.write(value.time_since_epoch()); }
  static void read(byte_reader& in, type& value) { value = type(in.read<Duration>()); }
};

template <>
struct codec<std::chrono::year_month_day> {
  using type = std::chrono::year_month_day;
  static schema describe() { return {"date"}; }
  static void write(byte_writer& out, const type& value) { out.write(std::chrono::sys_days(value)); }
  static void read(byte_reader& in, type& value) { value = in.read<std::chrono::sys_days>(); }
};

template <class T>
struct codec<std::optional<T>> {
  static schema describe() { return {"optional", {codec<T>::describe()}}; }
  static void write(byte_writer& out, const std::optional<T>& value) {
    out.write(value.has_value());
    if (value) out.write(*value);
  }
  static void read(byte_reader& in, std::optional<T>& value) {
    value.reset();
    if (in.read<bool>()) value.emplace(runtime::read_value<T>(in));
  }
};

template <class... T>
struct codec<std::variant<T...>> {
  using type = std::variant<T...>;
  static schema describe() { return {"variant", {codec<T>::describe()...}}; }
  static void write(byte_writer& out, const type& value) {
    out.write_size(value.index());
    std::visit([&](const auto& held) { out.write(held); }, value);
  }
  static void read(byte_reader& in, type& value) {
    const auto index = in.read_size();
    if (index >= sizeof...(T)) byte_reader::fail("a variant has no such alternative");
    boost::mp11::mp_with_index<sizeof...(T)>(index, [&](auto i) {
      value.template emplace<i>(runtime::read_value<std::variant_alternative_t<i, type>>(in));
    });
  }
};

template <runtime::tuple_like T>
struct codec<T> {
  static schema describe() {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return schema{"tuple", {codec<std::tuple_element_t<I, T>>::describe()...}};
    }(std::make_index_sequence<std::tuple_size_v<T>>{});
  }
  static void write(byte_writer& out, const T& value) {
    std::apply([&](const auto&... part) { out.write(part...); }, value);
  }
  static void read(byte_reader& in, T& value) {
    std::apply([&](auto&... part) { (in.read(part), ...); }, value);
  }
};

template <runtime::list_container T>
struct codec<T> {
  using item_type = typename T::value_type;
  static schema describe() { return {"list", {codec<item_type>::describe()}}; }
  static void write(byte_writer& out, const T& items) {
    out.write_size(items.size());
    for (const item_type& item : items) out.write(item);
  }
  static void read(byte_reader& in, T& items) {
    items.clear();
    for (auto left = in.read_size(); left > 0; --left) {
      items.insert(items.end(), runtime::read_value<item_type>(in));
    }
  }
};

template <runtime::map_container T>
struct codec<T> {
  using key_type = typename T::key_type;
  using mapped_type = typename T::mapped_type;
  static schema describe() { return {"map", {codec<key_type>::describe(), codec<mapped_type>::describe()}}; }
  static void write(byte_writer& out, const T& entries) {
    out.write_size(entries.size());
    for (const auto& entry : entries) out.write(entry.first, entry.second);
  }
  static void read(byte_reader& in, T& entries) {
    entries.clear();
    for (auto left = in.read_size(); left > 0; --left) {
      auto key = runtime::read_value<key_type>(in);
      entries.emplace_hint(entries.end(), std::move(key), runtime::read_value<mapped_type>(in));
    }
  }
};

template <class T>
  requires runtime::described<T> && std::default_initializable<T>
struct codec<T> {
  static schema describe() {
    thread_local bool within_itself = false;
    if (within_itself) return {"recursion"};
    within_itself = true;
    schema shape{.type = "struct", .identity = runtime::type_id_of<T>};
    runtime::for_each_field<T>([&]<class Field, class Owner>(std::string_view name, Field Owner::*) {
      shape.parts.push_back(runtime::schema_of<Field>(std::string(name)));
    });
    within_itself = false;
    if (runtime::has_unlisted_members<T>()) {
      shape.obstacle = "the WEIR_RECORD of " + runtime::type_name(typeid(T)) + " leaves out a member";
    }
    return shape;
  }
  static void write(byte_writer& out, const T& value) {
    runtime::for_each_field<T>([&](std::string_view, auto member) { out.write(value.*member); });
  }
  static void read(byte_reader& in, T& value) {
    const auto* layout = in.layout_of(runtime::type_id_of<T>);
    if (layout == nullptr) {
      return runtime::for_each_field<T>([&](std::string_view, auto member) { in.read(value.*member); });
    }
    for (const std::size_t wanted : *layout) {
      std::size_t index = 0;
      runtime::for_each_field<T>([&](std::string_view, auto member) {
        if (index++ == wanted) in.read(value.*member);
      });
    }
  }
};

/// A type with no data, such as the state of a function that keeps none.
template <class T>
  requires(std::is_empty_v<T> && !runtime::described<T> && !runtime::tuple_like<T>)
struct codec<T> {
  static schema describe() { return {.type = "struct", .identity = runtime::type_id_of<T>}; }
  static void write(byte_writer& /*out*/, const T& /*value*/) {}
  static void read(byte_reader& /*in*/, T& /*value*/) {}
};

}  // namespace weir
