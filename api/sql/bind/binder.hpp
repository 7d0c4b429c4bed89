#pragma once

#include "weir/api/sql/bind/scope.hpp"
#include "weir/api/sql/plan/builder.hpp"

namespace weir::sql {

/// Resolves the names of one statement, checks its types and builds its plan. Throws sql_error.
class binder {
 public:
  explicit binder(const catalog& known) : known_(known), build_(known) {}

  /// The plan of a query whose rows are the statement's result.
  plan::node_ptr result(const ast::query& query);
  plan::node_ptr insert(const ast::insert& statement);
  plan::node_ptr view(const ast::named_query& definition);
  /// A table with its computed columns and watermark, whether or not it can be read.
  plan::node_ptr columns_of(const table& defined);

  /// The tables and views that have been read, also through views.
  std::vector<std::string> get_bound_names() const;

 private:
  using node_ptr = plan::node_ptr;
  using expressions = plan::expressions;

  /// How a subquery is tied to the query around it.
  struct correlation {
    const scope* outer = nullptr;
    /// Only `inner = outer` may tie them, so that the subquery can be grouped by the inner values.
    bool by_equality = false;
    /// The terms of its WHERE that read outer columns, now over its result, which has columns for them
    /// after the first `width`.
    expressions terms{};
    std::size_t width = 0;
    /// It aggregates without GROUP BY, and this is its first column when no row matches.
    expression_ptr when_empty{};
  };

  /// Counts one level of nesting through views, and points the builder at a place, for as long as it lives.
  class level {
   public:
    level(binder& owner, const location& at);
    level(const level&) = delete;
    level& operator=(const level&) = delete;
    ~level();

   private:
    binder& owner_;
    location outer_at_;
  };

  // bind_query.cpp
  node_ptr bind_query(const ast::query& query, bool keeps_order = false, correlation* tie = nullptr);
  node_ptr bind_values(const ast::values& values);
  node_ptr bind_set_operation(const ast::set_operation& operation);
  node_ptr match_counts(const node_ptr& left, const node_ptr& right, bool intersects);
  node_ptr sort_and_limit(node_ptr rows, const ast::query& query, std::vector<plan::sort_key> order,
                          bool keeps_order);
  node_ptr renamed(const node_ptr& rows, const std::vector<ast::name>& names);

  // bind_select.cpp
  struct select_list {
    expressions values;
    std::vector<std::string> names;
  };
  node_ptr bind_select(const ast::select& select, const ast::query& query, bool keeps_order,
                       correlation* tie);
  select_list bind_items(const ast::select& select, scope& in);
  void expand_star(const ast::expression& star, scope& in, select_list& to);
  std::vector<plan::sort_key> bind_order(const ast::query& query, scope& in, const expressions& listed);

  // bind_grouping.cpp
  scope bind_grouping(const ast::select& select, const std::vector<const ast::expression*>& uses,
                      scope& before, const expressions& tied_keys);
  std::vector<std::vector<std::size_t>> bind_grouping_sets(const ast::expression& item, scope& before,
                                                           expressions& keys);
  node_ptr group_by_sets(const node_ptr& rows, const expressions& keys,
                         const std::vector<plan::aggregate_call>& calls,
                         const std::vector<std::vector<std::size_t>>& sets,
                         std::optional<plan::ticks> state_ttl);
  expression_ptr bind_grouping_call(const ast::expression& call, scope& before, const scope& after);
  plan::aggregate_call bind_aggregate(const ast::expression& call, scope& in);
  node_ptr with_row_for_nothing(const node_ptr& totals, const std::vector<plan::aggregate_call>& calls);
  bool is_aggregate(const ast::expression& written) const;

  // bind_from.cpp
  using option_list = std::span<const ast::option>;
  scope bind_from(const ast::relation& relation, option_list state_ttls = {});
  scope bind_join(const ast::relation& join, option_list state_ttls);
  static void check_state_ttls(const ast::select& select);
  static std::optional<plan::ticks> find_state_ttl(option_list state_ttls, const ast::relation& item);
  scope bind_unnest(scope left, const ast::relation& item, bool outer);
  scope aliased(node_ptr rows, const ast::relation& item);
  expressions merge_columns(const ast::relation& join, std::size_t left_count, scope& both);
  void bind_as_of(const ast::expression& as_of, scope& left, const node_ptr& right, plan::join& join);

  // bind_table.cpp
  node_ptr bind_table(const ast::relation& item);
  node_ptr with_computed_columns(const node_ptr& stored, const table& defined);

  // bind_windows.cpp
  node_ptr bind_window_function(const ast::expression& call);
  plan::assign_windows bind_window(const std::string& function,
                                   const std::vector<const ast::expression*>& arguments, scope& in);
  plan::assign_windows bind_group_window(const ast::expression& call, scope& in);
  node_ptr add_windows(const node_ptr& rows, const plan::assign_windows& windows);
  expression_ptr bind_over(const ast::expression& call, scope& in);
  expression_ptr add_over(plan::over operation, scope& in);
  plan::over bind_over_window(const ast::window& window, scope& in);
  plan::sort_key bind_sort_key(const ast::sort_key& key, expression_ptr value);

  // bind_subquery.cpp
  /// Filters `in.rows`, and returns the terms that read outer columns.
  expressions bind_where(const ast::expression& condition, scope& in);
  expression_ptr bind_subquery(const ast::expression& written, scope& in);
  expression_ptr bind_scalar_subquery(const ast::expression& written, scope& in);
  struct subquery_test {
    node_ptr rows;
    /// Both over the outer row and then the subquery's. `equal` is null for EXISTS.
    expressions terms;
    expression_ptr equal;
  };
  subquery_test bind_test(const ast::expression& written, scope& in);
  void join_test(const subquery_test& test, plan::join_kind kind, bool unknown_matches, scope& in);
  expressions tie_columns(correlation& tie, bool by_equality);
  static expressions join_terms(const correlation& tie, std::size_t outer_width);

  // bind_expression.cpp
  expression_ptr bind(const ast::expression& written, scope& in);
  expression_ptr bind_condition(const ast::expression& written, scope& in);
  expression_ptr bind_column(const ast::expression& written, const scope& in);
  expression_ptr bind_call(const ast::expression& call, scope& in);
  expression_ptr bind_case_of(const ast::expression& call, scope& in);
  expressions bind_all(const std::vector<ast::expression>& written, scope& in);
  expression_ptr field_of(expression_ptr row, const ast::name& field);
  [[noreturn]] void fail_unknown_function(const ast::expression& call) const;

  const catalog& known_;
  plan::builder build_;
  std::size_t depth_ = 0;
  /// The entries of the WITH clauses around the current query, innermost last.
  std::vector<std::pair<std::string, node_ptr>> common_tables_;
  /// Each table and view is bound once.
  std::map<std::string, node_ptr> bound_tables_;
};

/// The window function of GROUP BY that a call such as TUMBLE_START belongs to; otherwise empty.
std::string group_window_of(const ast::expression& written);
bool is_window_function(const ast::expression& written);

}  // namespace weir::sql
