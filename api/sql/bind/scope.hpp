#pragma once

#include "weir/api/sql/plan/plan.hpp"

namespace weir::sql {

/// A column of the enclosing query has this added to its index until the subquery becomes a join.
inline constexpr std::size_t outer_base = std::size_t{1} << 20U;

struct scope_column {
  /// The alias of the FROM item that it came from; may be empty.
  std::string table;
  std::string name;
  expression_ptr value;
  /// USING has put a merged column in its place.
  bool needs_table = false;
};

/// Tells the calls of one query apart, also in copies of its syntax tree: the offset and the function.
using call_site = std::pair<std::size_t, std::string>;
inline call_site site_of(const ast::expression& call) { return {call.at.offset, call.text}; }

/// What names mean in one clause of a query.
struct scope {
  /// What expressions are over. It gains a column for each subquery and OVER; it is null where there can
  /// be none of those.
  plan::node_ptr rows{};
  std::vector<scope_column> columns{};
  /// The select list, where it hides columns: in ORDER BY and QUALIFY.
  std::vector<scope_column> aliases{};

  const scope* outer = nullptr;
  /// Whether the clause may use the columns of `outer`.
  bool correlates = false;

  /// After GROUP BY: the scope before it, and what has become a column.
  scope* ungrouped = nullptr;
  plan::expressions group_keys{};
  std::map<call_site, expression_ptr> group_results{};

  /// Set where OVER is allowed.
  const ast::select* windows = nullptr;

  /// The column that the start of `path` names, and how many names that took. Throws if it is ambiguous.
  std::pair<const scope_column*, std::size_t> find(const std::vector<ast::name>& path) const;
  const scope_column* find_alias(const ast::expression& written) const;
  [[noreturn]] void fail_not_found(const std::vector<ast::name>& path) const;

  /// `value` is over the rows before GROUP BY. Null if it reads a column that is in no key.
  expression_ptr regroup(const expression_ptr& value) const;
};

/// All columns of `rows`, as those of one table.
scope scope_of(plan::node_ptr rows, const std::string& table = {});

/// Whether `found` holds for the expression or a part of it, not counting subqueries.
bool contains(const ast::expression& written, const std::function<bool(const ast::expression&)>& found);

bool is_subquery(const ast::expression& written);

}  // namespace weir::sql
