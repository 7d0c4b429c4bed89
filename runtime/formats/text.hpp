#pragma once

#include <chrono>
#include <string>
#include <variant>

#include <boost/describe/enum.hpp>
#include <boost/describe/enum_to_string.hpp>

#include "weir/runtime/codec/codec.hpp"
#include "weir/runtime/codec/value_writer.hpp"

namespace weir::runtime {

template <class T>
inline constexpr bool is_duration = false;
template <class Rep, class Period>
inline constexpr bool is_duration<std::chrono::duration<Rep, Period>> = true;

template <class T>
concept system_time =
    std::same_as<T, std::chrono::sys_time<typename T::duration>> && std::integral<typename T::rep>;

template <class T>
concept calendar_day = std::same_as<T, std::chrono::sys_days> || std::same_as<T, std::chrono::year_month_day>;

/// An enum with BOOST_DESCRIBE_ENUM, whose values go by name.
template <class T>
concept named_enum = boost::describe::has_describe_enumerators<T>::value;

template <class T>
inline constexpr bool is_variant = false;
template <class... T>
inline constexpr bool is_variant<std::variant<T...>> = true;

template <class T>
void append_text(std::string& text, const T& value);

/// Adds one value of any type. One that cannot be shown becomes its type's name in angle brackets, which
/// will do in a message. `InFull` is for a job's results, where it would lose the data, and refuses it.
template <bool InFull = false, class T>
void write_value(value_writer& out, const T& value) {
  if constexpr (std::same_as<T, bool>) {
    out.add_bool(value);
  } else if constexpr (std::same_as<T, char>) {
    out.add_text({&value, 1});
  } else if constexpr (std::is_enum_v<T>) {
    if constexpr (named_enum<T>) {
      if (const char* name = boost::describe::enum_to_string(value, nullptr)) return out.add_text(name);
    }
    write_value<InFull>(out, +static_cast<std::underlying_type_t<T>>(value));
  } else if constexpr (std::signed_integral<T> && sizeof(T) <= 8) {
    out.add_integer(value);
  } else if constexpr (std::unsigned_integral<T> && sizeof(T) <= 8) {
    out.add_unsigned(value);
  } else if constexpr (std::same_as<T, float>) {
    out.add_float(value);
  } else if constexpr (std::floating_point<T>) {
    out.add_double(static_cast<double>(value));
  } else if constexpr (std::convertible_to<const T&, std::string_view> && !std::is_null_pointer_v<T>) {
    out.add_text(value);
  } else if constexpr (calendar_day<T>) {
    out.add_date(std::chrono::sys_days(value).time_since_epoch().count());
  } else if constexpr (system_time<T>) {
    using exact = std::common_type_t<typename T::duration, std::chrono::seconds>;
    out.add_date_time(split_time(exact(value.time_since_epoch()).count(), exact::period::den));
  } else if constexpr (is_duration<T>) {
    write_value<InFull>(out, value.count());
  } else if constexpr (is_optional<T>) {
    value ? write_value<InFull>(out, *value) : out.add_null();
  } else if constexpr (is_variant<T>) {
    std::visit([&](const auto& held) { write_value<InFull>(out, held); }, value);
  } else if constexpr (described<T>) {
    out.begin_object();
    for_each_field<T>([&](std::string_view name, auto member) {
      out.add_key(name);
      write_value<InFull>(out, value.*member);
    });
    out.end_object();
  } else if constexpr (tuple_like<T>) {
    out.begin_list();
    std::apply([&](const auto&... part) { (write_value<InFull>(out, part), ...); }, value);
    out.end_list();
  } else if constexpr (map_container<T>) {
    out.begin_object();
    for (const auto& entry : value) {
      std::string key;
      append_text(key, entry.first);
      out.add_key(key);
      write_value<InFull>(out, entry.second);
    }
    out.end_object();
  } else if constexpr (list_container<T>) {
    out.begin_list();
    for (const typename T::value_type& item : value) write_value<InFull>(out, item);
    out.end_list();
  } else if constexpr (std::is_empty_v<T>) {
    out.add_null();
  } else {
    static_assert(!InFull, "this type cannot be written as text; a struct needs WEIR_RECORD");
    out.add_text("<" + type_name(typeid(T)) + ">");
  }
}

/// Appends a value of any type for people to read: a single value plainly, a compound one as JSON.
template <class T>
void append_text(std::string& text, const T& value) {
  value_writer out;
  write_value(out, value);
  text += out[0].is_null() ? "null" : out[0].text();
}

}  // namespace weir::runtime
