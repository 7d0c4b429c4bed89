#include "weir/runtime/columns/sql_type.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "weir/runtime/columns/decimal.hpp"

namespace weir::runtime {
namespace {

using enum type_kind;

sql_type with_precision(type_kind kind, int precision, int least, int most) {
  sql_type type{kind, precision};
  if (precision < least || precision > most) {
    throw expression_error(fmt::format("{} is not a type: the {} must be from {} to {}", type.text(),
                                       most == unlimited_length ? "length" : "precision", least, most));
  }
  return type;
}

std::size_t count_parts(const sql_type& type, std::size_t depth) {
  if (depth > max_type_depth)
    throw expression_error(fmt::format("a type is nested more than {} deep", max_type_depth));
  std::size_t count = 1;
  for (const sql_type& part : type.parts) count += count_parts(part, depth + 1);
  return count;
}

/// Views can double a type at every level, though no expression in them is large.
sql_type within_limits(sql_type type) {
  if (count_parts(type, 0) > max_type_size)
    throw expression_error(fmt::format("a type has more than {} parts", max_type_size));
  return type;
}

sql_type common_number(const sql_type& a, const sql_type& b) {
  if (a.is_real() || b.is_real()) {
    const auto needs_double = [](const sql_type& type) { return type.is(float64) || type.is(decimal); };
    return {needs_double(a) || needs_double(b) ? float64 : float32};
  }
  if (a.is_integer() && b.is_integer()) return {std::max(a.kind, b.kind)};
  const sql_type left = as_decimal(a);
  const sql_type right = as_decimal(b);
  const int whole = std::max(left.precision - left.scale, right.precision - right.scale);
  const int scale = std::min(std::max(left.scale, right.scale), max_decimal_precision - whole);
  return sql_type::decimal(whole + scale, scale);
}

}  // namespace

sql_type sql_type::decimal(int precision, int scale) {
  if (precision < 1 || precision > max_decimal_precision || scale < 0 || scale > precision) {
    throw expression_error(fmt::format(
        "DECIMAL({}, {}) is not a type: the precision must be from 1 to 38, and the scale no more than that",
        precision, scale));
  }
  return {type_kind::decimal, precision, scale};
}

sql_type sql_type::fixed_char(int length) {
  return with_precision(type_kind::fixed_char, length, 1, unlimited_length);
}
sql_type sql_type::varchar(int length) {
  return with_precision(type_kind::varchar, length, 1, unlimited_length);
}
sql_type sql_type::binary(int length) {
  return with_precision(type_kind::binary, length, 1, unlimited_length);
}
sql_type sql_type::varbinary(int length) {
  return with_precision(type_kind::varbinary, length, 1, unlimited_length);
}
sql_type sql_type::time(int precision) { return with_precision(type_kind::time, precision, 0, 9); }
sql_type sql_type::timestamp(int precision) { return with_precision(type_kind::timestamp, precision, 0, 9); }
sql_type sql_type::timestamp_ltz(int precision) {
  return with_precision(type_kind::timestamp_ltz, precision, 0, 9);
}

sql_type sql_type::row(std::vector<std::string> names, std::vector<sql_type> fields) {
  std::vector<std::string_view> sorted(names.begin(), names.end());
  std::sort(sorted.begin(), sorted.end());
  if (const auto twice = std::adjacent_find(sorted.begin(), sorted.end()); twice != sorted.end()) {
    throw expression_error(fmt::format("a ROW has two fields named '{}'", *twice));
  }
  return within_limits({type_kind::row, 0, 0, std::move(fields), std::move(names)});
}
sql_type sql_type::array(sql_type element) {
  return within_limits({type_kind::array, 0, 0, {std::move(element)}});
}
sql_type sql_type::map(sql_type key, sql_type value) {
  return within_limits({type_kind::map, 0, 0, {std::move(key), std::move(value)}});
}
sql_type sql_type::multiset(sql_type element) {
  return within_limits({type_kind::multiset, 0, 0, {std::move(element), sql_type{integer}}});
}

std::string sql_type::text() const {
  const auto sized = [this](std::string_view name) { return fmt::format("{}({})", name, precision); };
  switch (kind) {
    case null:
      return "NULL";
    case boolean:
      return "BOOLEAN";
    case tinyint:
      return "TINYINT";
    case smallint:
      return "SMALLINT";
    case integer:
      return "INT";
    case bigint:
      return "BIGINT";
    case type_kind::decimal:
      return fmt::format("DECIMAL({}, {})", precision, scale);
    case float32:
      return "FLOAT";
    case float64:
      return "DOUBLE";
    case type_kind::fixed_char:
      return sized("CHAR");
    case type_kind::varchar:
      return precision == unlimited_length ? "STRING" : sized("VARCHAR");
    case type_kind::binary:
      return sized("BINARY");
    case type_kind::varbinary:
      return precision == unlimited_length ? "BYTES" : sized("VARBINARY");
    case date:
      return "DATE";
    case type_kind::time:
      return sized("TIME");
    case type_kind::timestamp:
      return sized("TIMESTAMP");
    case type_kind::timestamp_ltz:
      return sized("TIMESTAMP_LTZ");
    case interval_months:
      return "INTERVAL MONTH";
    case interval_millis:
      return "INTERVAL SECOND(3)";
    case type_kind::array:
      return fmt::format("ARRAY<{}>", parts[0].text());
    case type_kind::map:
      return fmt::format("MAP<{}, {}>", parts[0].text(), parts[1].text());
    case type_kind::multiset:
      return fmt::format("MULTISET<{}>", parts[0].text());
    case type_kind::row:
      break;
  }
  std::string fields;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    fields += fmt::format("{}`{}` {}", i == 0 ? "" : ", ", names[i], parts[i].text());
  }
  return fmt::format("ROW<{}>", fields);
}

bool sql_type::operator==(const sql_type& other) const {
  return kind == other.kind && precision == other.precision && scale == other.scale && parts == other.parts &&
         names == other.names;
}

std::optional<sql_type> common_type(const sql_type& a, const sql_type& b) {
  if (a == b || b.is(null)) return a;
  if (a.is(null)) return b;
  const int precision = std::max(a.precision, b.precision);
  if (a.is_number() && b.is_number()) return common_number(a, b);
  if (a.is_text() && b.is_text()) return sql_type{varchar, precision};
  if (a.is_binary() && b.is_binary()) return sql_type{varbinary, precision};
  if (a.is_temporal() && b.is_temporal() && a.is(type_kind::time) == b.is(type_kind::time)) {
    return sql_type{std::max(a.kind, b.kind), precision};
  }
  if (a.kind != b.kind || a.parts.size() != b.parts.size()) return std::nullopt;
  sql_type nested = a;
  for (std::size_t i = 0; i < a.parts.size(); ++i) {
    auto part = common_type(a.parts[i], b.parts[i]);
    if (!part) return std::nullopt;
    nested.parts[i] = std::move(*part);
  }
  return nested;
}

bool is_rounded_in(const sql_type& type, const sql_type& common) {
  for (std::size_t i = 0; i < type.parts.size(); ++i) {
    if (is_rounded_in(type.parts[i], common.parts[i])) return true;
  }
  return common.is(decimal) && type.scale > common.scale;
}

bool is_assignable(const sql_type& from, const sql_type& to) {
  if (from.is(null)) return true;
  if (from.is_nested()) {
    return from.kind == to.kind &&
           std::equal(from.parts.begin(), from.parts.end(), to.parts.begin(), to.parts.end(), is_assignable);
  }
  if (from.is_number() && to.is_number()) return from.kind <= to.kind || to.is(decimal);
  return from.kind == to.kind || (from.is_text() && to.is_text()) || (from.is_binary() && to.is_binary()) ||
         (from.is_timestamp() && to.is_timestamp());
}

}  // namespace weir::runtime
