#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "weir/runtime/columns/fields.hpp"
#include "weir/runtime/core/record.hpp"

namespace weir::sql {

/// How a C++ type looks in SQL: `type()`, `to_value(value)` and `from_value(value)`. The last is given NULL
/// only if the type is a std::optional.
template <class T>
struct sql_field {
  static_assert(
      runtime::never<T>,
      "SQL takes bool, numbers, std::string, sys_time, year_month_day, milliseconds, std::optional, "
      "std::vector and structs with WEIR_RECORD");
};

[[noreturn]] void throw_null_field(std::string_view name);
[[noreturn]] void throw_out_of_range();

/// `name` is for the message if the value is NULL and the type cannot be.
template <class T>
T from_sql(const runtime::sql_value& value, std::string_view name) {
  if (!runtime::is_optional<T> && runtime::is_null(value)) throw_null_field(name);
  return sql_field<T>::from_value(value);
}

template <>
struct sql_field<bool> {
  static runtime::sql_type type() { return {runtime::type_kind::boolean}; }
  static runtime::sql_value to_value(bool value) { return std::int64_t{value ? 1 : 0}; }
  static bool from_value(const runtime::sql_value& value) { return std::get<std::int64_t>(value) != 0; }
};

/// An unsigned number takes the next wider type, or BIGINT.
template <std::integral T>
struct sql_field<T> {
  static runtime::sql_type type() {
    using enum runtime::type_kind;
    constexpr std::size_t bytes = sizeof(T) * (std::is_signed_v<T> ? 1 : 2);
    return {bytes == 1 ? tinyint : bytes == 2 ? smallint : bytes == 4 ? integer : bigint};
  }
  static runtime::sql_value to_value(T value) {
    if (!std::in_range<std::int64_t>(+value)) throw_out_of_range();
    return static_cast<std::int64_t>(value);
  }
  static T from_value(const runtime::sql_value& value) {
    const std::int64_t number = std::get<std::int64_t>(value);
    if (std::cmp_not_equal(+static_cast<T>(number), number)) throw_out_of_range();
    return static_cast<T>(number);
  }
};

template <std::floating_point T>
struct sql_field<T> {
  static runtime::sql_type type() {
    return {sizeof(T) == 4 ? runtime::type_kind::float32 : runtime::type_kind::float64};
  }
  static runtime::sql_value to_value(T value) { return static_cast<double>(value); }
  static T from_value(const runtime::sql_value& value) { return static_cast<T>(std::get<double>(value)); }
};

template <>
struct sql_field<std::string> {
  static runtime::sql_type type() { return runtime::sql_type::varchar(); }
  static runtime::sql_value to_value(std::string_view text) { return std::string(text); }
  static std::string from_value(const runtime::sql_value& value) { return std::get<std::string>(value); }
};

template <class Unit>
  requires(std::integral<typename Unit::rep> &&
           std::ratio_less_v<typename Unit::period, std::chrono::days::period>)
struct sql_field<std::chrono::sys_time<Unit>> {
  using nanoseconds = std::chrono::duration<runtime::int128, std::nano>;
  using wide_unit = std::chrono::duration<runtime::int128, typename Unit::period>;

  static runtime::sql_type type() { return runtime::sql_type::timestamp_ltz(9); }
  static runtime::sql_value to_value(std::chrono::sys_time<Unit> time) {
    return nanoseconds(time.time_since_epoch()).count();
  }
  static std::chrono::sys_time<Unit> from_value(const runtime::sql_value& value) {
    const auto exact = std::chrono::floor<wide_unit>(nanoseconds(std::get<runtime::int128>(value)));
    const Unit narrow(static_cast<typename Unit::rep>(exact.count()));
    if (narrow.count() != exact.count()) throw_out_of_range();
    return std::chrono::sys_time<Unit>(narrow);
  }
};

template <>
struct sql_field<std::chrono::year_month_day> {
  static runtime::sql_type type() { return {runtime::type_kind::date}; }
  static runtime::sql_value to_value(std::chrono::sys_days day) {
    return std::int64_t{day.time_since_epoch().count()};
  }
  static std::chrono::year_month_day from_value(const runtime::sql_value& value) {
    return std::chrono::sys_days(std::chrono::days(std::get<std::int64_t>(value)));
  }
};

template <>
struct sql_field<std::chrono::milliseconds> {
  static runtime::sql_type type() { return {runtime::type_kind::interval_millis}; }
  static runtime::sql_value to_value(std::chrono::milliseconds length) {
    return std::int64_t{length.count()};
  }
  static std::chrono::milliseconds from_value(const runtime::sql_value& value) {
    return std::chrono::milliseconds(std::get<std::int64_t>(value));
  }
};

template <class T>
struct sql_field<std::optional<T>> {
  static runtime::sql_type type() { return sql_field<T>::type(); }
  static runtime::sql_value to_value(const std::optional<T>& value) {
    return value ? sql_field<T>::to_value(*value) : runtime::sql_value();
  }
  static std::optional<T> from_value(const runtime::sql_value& value) {
    return runtime::is_null(value) ? std::nullopt : std::optional(sql_field<T>::from_value(value));
  }
};

template <class T>
T from_packed(runtime::field_reader& fields, std::string_view name) {
  static const runtime::storage stored = sql_field<T>::type().stored_as();
  return from_sql<T>(fields.next().value(stored), name);
}

template <class T>
struct sql_field<std::vector<T>> {
  static runtime::sql_type type() { return runtime::sql_type::array(sql_field<T>::type()); }
  static runtime::sql_value to_value(const std::vector<T>& items) {
    std::string fields;
    for (const T& item : items) runtime::append_value(fields, sql_field<T>::to_value(item));
    return fields;
  }
  static std::vector<T> from_value(const runtime::sql_value& value) {
    std::vector<T> items;
    for (runtime::field_reader fields(std::get<std::string>(value)); !fields.at_end();) {
      items.push_back(from_packed<T>(fields, "an array's element"));
    }
    return items;
  }
};

template <runtime::described T>
struct sql_field<T> {
  static runtime::sql_type type() {
    std::vector<std::string> names;
    std::vector<runtime::sql_type> types;
    runtime::for_each_field<T>([&]<class Field, class Owner>(std::string_view name, Field Owner::*) {
      names.emplace_back(name);
      types.push_back(sql_field<Field>::type());
    });
    return runtime::sql_type::row(std::move(names), std::move(types));
  }
  static runtime::sql_value to_value(const T& record) {
    std::string fields;
    runtime::for_each_field<T>([&]<class Field, class Owner>(std::string_view, Field Owner::* member) {
      runtime::append_value(fields, sql_field<Field>::to_value(record.*member));
    });
    return fields;
  }
  static T from_value(const runtime::sql_value& value) {
    T record{};
    runtime::field_reader fields(std::get<std::string>(value));
    runtime::for_each_field<T>([&]<class Field, class Owner>(std::string_view name, Field Owner::* member) {
      record.*member = from_packed<Field>(fields, name);
    });
    return record;
  }
};

}  // namespace weir::sql
