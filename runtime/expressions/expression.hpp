#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weir/runtime/columns/sql_value.hpp"

namespace weir::runtime {

struct expression;
struct implementation;
using expression_ptr = std::shared_ptr<const expression>;

/// Beyond these, counted as a tree and after views are inlined, making an expression throws expression_error.
inline constexpr std::size_t max_expression_depth = 500;
inline constexpr std::size_t max_expression_size = 200'000;

/// A typed, immutable expression over the columns of one row. `function_catalog` makes calls and casts.
struct expression {
  enum class form : std::uint8_t { column, literal, call };

  form is = form::literal;
  sql_type type{};
  /// Of a column.
  std::size_t index = 0;
  /// Of a literal.
  sql_value value{};
  /// A column's name, for display only, or a call's function in capitals: "AND", "=", "+", "CAST".
  std::string name{};
  /// Of a call, with the casts that it needs.
  std::vector<expression_ptr> arguments{};
  std::shared_ptr<const implementation> code{};
  /// False if any part depends on the clock, the watermark, chance or a user's function that says so.
  bool deterministic = true;
  std::size_t depth = 1;
  std::size_t size = 1;
  /// Gives the position of a call in its script, for run-time errors. May be empty.
  std::function<std::string()> format_position{};

  bool is_column() const { return is == form::column; }
  bool is_literal() const { return is == form::literal; }
  bool is_call() const { return is == form::call; }
  bool is_call(std::string_view function) const { return is_call() && name == function; }
};

expression_ptr make_column(std::size_t index, sql_type type, std::string name = {});

/// `value` must be in the storage of `type`.
expression_ptr make_literal(sql_value value, sql_type type);
expression_ptr null_literal(sql_type type = {});
expression_ptr boolean_literal(bool value);
/// INT if it fits, or else BIGINT.
expression_ptr integer_literal(std::int64_t value);
/// "12" is INT or BIGINT, "-1.50" DECIMAL(3, 2) and "1e3" DOUBLE.
expression_ptr number_literal(std::string_view text);
/// CHAR of its length.
expression_ptr text_literal(std::string text);
/// X'CAFE', given the digits.
expression_ptr binary_literal(std::string_view hex);
/// DATE '...', TIME '...' or TIMESTAMP '...', with the precision that is written.
expression_ptr temporal_literal(type_kind kind, std::string_view text);
/// INTERVAL '1 02:30' DAY TO MINUTE is ("1 02:30", "DAY", "MINUTE"). Units may be plural, in any case.
expression_ptr interval_literal(std::string_view text, std::string_view unit, std::string_view to_unit = {});

/// Structural equality. Column names do not count.
bool same_expression(const expression& a, const expression& b);

/// As a literal, shortened and with control characters escaped, for messages.
std::string format_value(const sql_value& value, const sql_type& type);

/// SQL text, for EXPLAIN and messages.
std::string expression_text(const expression& root);

/// Calls `visit` for every node, parents first.
void visit_expression(const expression& root, const std::function<void(const expression&)>& visit);

/// Rebuilds a tree from the top. Where `replace` returns an expression, which must have the node's type,
/// that takes the place of the node and all below it; where it returns null, the search goes on.
expression_ptr rewrite_expression(const expression_ptr& root,
                                  const std::function<expression_ptr(const expression_ptr&)>& replace);

/// Puts `columns[i]` in the place of column i.
expression_ptr substitute_columns(const expression_ptr& root, std::span<const expression_ptr> columns);

}  // namespace weir::runtime
