#pragma once

#include <map>

#include "weir/runtime/columns/session_zone.hpp"
#include "weir/runtime/expressions/expression.hpp"

namespace weir::runtime {

/// A scalar function of the user's. Each operator instance calls a copy of its own.
struct user_function {
  std::vector<sql_type> parameters;
  sql_type result;
  /// Gets NULLs too. Values are in the storage of their types.
  std::function<sql_value(std::span<const sql_value>)> call;
  /// Whether a call on literals may be computed once, when the query is planned.
  bool deterministic = true;
};

/// Makes calls and casts by Flink's rules for types, and computes those whose arguments are all literals.
/// A misuse throws expression_error.
///
/// Operators and special syntax are calls too. Keywords among their arguments are text literals.
///
///   + - (one or two arguments) * / % || = <> < <= > >=      AND OR (two or more) NOT
///   "IS NULL", "IS TRUE", "IS FALSE", "IS UNKNOWN", "IS DISTINCT FROM", each also as "IS NOT ..."
///   BETWEEN (x, low, high), "BETWEEN SYMMETRIC", IN (x, item...), LIKE and "SIMILAR TO" (x, pattern
///     [, escape]), OVERLAPS (start, end, start, end); wrap these in NOT for their negations
///   CASE (condition, result, ..., otherwise); write CASE x WHEN y as the condition x = y
///   EXTRACT (unit, x), FLOOR and CEIL (x [, unit]), TIMESTAMPADD and TIMESTAMPDIFF (unit, a, b)
///   TRIM (BOTH|LEADING|TRAILING, characters, s) or (s), POSITION (needle, s [, from]),
///     SUBSTRING (s, from [, for]), OVERLAY (s, placing, from [, for])
///   ROW (field...), ARRAY (element...), MAP (key, value, ...), ITEM (x, index) for x[index],
///     FIELD (row, name) for row.name
///   JSON_VALUE (json, path [, a NULL of the RETURNING type, NULL|ERROR|DEFAULT on empty, its default,
///     NULL|ERROR|DEFAULT on error, its default]), with a NULL for a default that is not given
///   JSON_QUERY (json, path [, WITHOUT|CONDITIONAL|UNCONDITIONAL, on empty, on error]), each of the last two
///     NULL|ERROR|"EMPTY ARRAY"|"EMPTY OBJECT";  JSON_EXISTS (json, path [, TRUE|FALSE|UNKNOWN|ERROR])
///   "IS JSON" (s, VALUE|SCALAR|ARRAY|OBJECT), JSON_OBJECT (NULL|ABSENT, key, value, ...),
///     JSON_ARRAY (NULL|ABSENT, element...)
///   CURRENT_TIMESTAMP, CURRENT_DATE, LOCALTIME and the like take no arguments
class function_catalog {
 public:
  /// Expressions keep the zone that they were made with.
  session_zone zone;

  /// It hides a built-in function of the same name. Names ignore case.
  void add(std::string_view name, user_function function);

  bool contains(std::string_view name) const;
  /// In capitals, without the operators.
  std::vector<std::string> names() const;

  expression_ptr call(std::string_view name, std::vector<expression_ptr> arguments) const;

  /// Gives `from` itself if it has that type.
  expression_ptr cast(expression_ptr from, const sql_type& to) const;
  /// As `cast`, with NULL in place of a failure.
  expression_ptr try_cast(expression_ptr from, const sql_type& to) const;

 private:
  std::map<std::string, user_function> user_functions_;
};

}  // namespace weir::runtime
