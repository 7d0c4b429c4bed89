#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "weir/runtime/core/error.hpp"

namespace weir::runtime {

/// An expression or a type is wrong. Thrown while a query is planned; the caller adds the position.
class expression_error : public pipeline_error {
 public:
  using pipeline_error::pipeline_error;
};

/// A value cannot be computed or converted, as in a division by zero.
class value_error : public data_error {
 public:
  using data_error::data_error;
};

enum class type_kind : std::uint8_t {
  null,  ///< The type of a bare NULL, which converts to any other.
  boolean,
  tinyint,
  smallint,
  integer,
  bigint,
  decimal,
  float32,
  float64,
  fixed_char,
  varchar,
  binary,
  varbinary,
  date,
  time,
  timestamp,
  timestamp_ltz,
  interval_months,
  interval_millis,
  row,
  array,
  map,
  multiset,
};

using int128 = __int128_t;

/// How the values of a type are held.
enum class storage : std::uint8_t {
  /// int64: BOOLEAN as 0 or 1, integers, DATE in days since 1970, intervals in months or milliseconds,
  /// TIME in nanoseconds since midnight, and timestamps of precision 0 to 3 in milliseconds since 1970.
  integer,
  /// int128: DECIMAL without its point, and timestamps of precision 4 to 9 in nanoseconds since 1970.
  wide,
  /// double: DOUBLE and FLOAT.
  real,
  /// Text, binary, and the packed fields of a ROW, an ARRAY, a MAP (key, value, key, ...) or a MULTISET
  /// (element, count, element, ...).
  bytes,
};

inline constexpr int max_decimal_precision = 38;
inline constexpr int unlimited_length = 2147483647;
inline constexpr std::size_t max_type_depth = 64;
inline constexpr std::size_t max_type_size = 10'000;

/// A SQL type. Every type admits NULL. One without parameters is written `sql_type{type_kind::bigint}`.
struct sql_type {
  type_kind kind = type_kind::null;
  /// The digits of a DECIMAL, the fractional digits of a time, or the length of text or binary.
  int precision = 0;
  int scale = 0;
  /// A ROW's fields; an ARRAY's element; a MAP's key and value; a MULTISET's element and INT.
  std::vector<sql_type> parts{};
  /// A ROW's field names.
  std::vector<std::string> names{};

  /// These throw expression_error for a parameter that is out of range.
  static sql_type decimal(int precision = 10, int scale = 0);
  static sql_type fixed_char(int length = 1);
  static sql_type varchar(int length = unlimited_length);
  static sql_type binary(int length = 1);
  static sql_type varbinary(int length = unlimited_length);
  static sql_type time(int precision = 0);
  static sql_type timestamp(int precision = 6);
  static sql_type timestamp_ltz(int precision = 6);
  static sql_type row(std::vector<std::string> names, std::vector<sql_type> fields);
  static sql_type array(sql_type element);
  static sql_type map(sql_type key, sql_type value);
  static sql_type multiset(sql_type element);

  bool is(type_kind other) const { return kind == other; }
  bool is_integer() const { return kind >= type_kind::tinyint && kind <= type_kind::bigint; }
  bool is_exact() const { return kind >= type_kind::tinyint && kind <= type_kind::decimal; }
  bool is_real() const { return is(type_kind::float32) || is(type_kind::float64); }
  bool is_number() const { return is_exact() || is_real(); }
  bool is_text() const { return is(type_kind::fixed_char) || is(type_kind::varchar); }
  bool is_binary() const { return is(type_kind::binary) || is(type_kind::varbinary); }
  bool is_timestamp() const { return is(type_kind::timestamp) || is(type_kind::timestamp_ltz); }
  bool is_temporal() const { return kind >= type_kind::date && kind <= type_kind::timestamp_ltz; }
  bool is_interval() const { return is(type_kind::interval_months) || is(type_kind::interval_millis); }
  bool is_nested() const { return kind >= type_kind::row; }

  storage stored_as() const {
    if (is_real()) return storage::real;
    if (is(type_kind::decimal) || (is_timestamp() && precision > 3)) return storage::wide;
    return is_text() || is_binary() || is_nested() ? storage::bytes : storage::integer;
  }

  /// As Flink writes it: "DECIMAL(10, 2)", "STRING".
  std::string text() const;

  bool operator==(const sql_type& other) const;
};

/// The narrowest type that holds the values of both, as for UNION, VALUES, CASE and the keys of a join.
std::optional<sql_type> common_type(const sql_type& a, const sql_type& b);

/// Whether INSERT may put a value of one type into a column of the other without an explicit CAST.
bool is_assignable(const sql_type& from, const sql_type& to);

/// Whether a decimal in `type` loses digits in `common`, which is its common type with another.
bool is_rounded_in(const sql_type& type, const sql_type& common);

}  // namespace weir::runtime
