#pragma once

#include <map>

#include "weir/api/sql/catalog/settings.hpp"
#include "weir/runtime/columns/column_cells.hpp"
#include "weir/runtime/expressions/function_catalog.hpp"

namespace weir::sql {

using runtime::expression_ptr;
using runtime::sql_type;
using runtime::type_kind;

class connector;

struct table_column {
  ast::name title;
  /// Of a computed column, only once the table has been checked.
  sql_type type{};
  bool not_null = false;
  std::optional<ast::expression> computed{};
  std::optional<ast::name> metadata{};
  bool is_virtual = false;
};

struct table {
  ast::name title;
  std::vector<table_column> columns{};
  std::optional<ast::watermark_definition> watermark{};
  std::vector<ast::name> primary_key{};
  std::vector<ast::name> partitioned_by{};
  std::vector<ast::option> options{};
  /// Set for a table that C++ registered. Any other gets its connector from its options.
  std::shared_ptr<const connector> provided{};
  /// The column that already carries event time, in such a table.
  std::optional<std::size_t> provided_time{};

  /// Those that are read and written, in order.
  std::vector<table_column> stored_columns() const;
  runtime::table_layout stored_layout() const;
  std::vector<std::string> column_names() const;
  /// Throws sql_error if there is no such column.
  std::size_t index_of(const ast::name& column) const;
  /// With the options of a hint in place of its own.
  table with_options(const std::vector<ast::option>& overrides) const;
};

/// A table or a view. They share their names, and a temporary one hides a permanent one.
struct catalog_entry {
  std::variant<table, ast::named_query> is;
  /// The statement that made it.
  std::string definition;
};

/// All that a session has defined.
class catalog {
 public:
  settings configured;
  runtime::function_catalog functions;

  /// Null if there is none.
  const catalog_entry* find(const std::string& name) const;
  /// Throws sql_error, with a suggestion that may also be one of `others`.
  const catalog_entry& get(const ast::name& name, std::vector<std::string> others = {}) const;

  /// Returns whether it was added.
  bool add(const ast::name& name, catalog_entry entry, bool temporary, ast::if_exists on_conflict);
  void drop(const ast::drop& statement);

  std::vector<std::string> names(bool only_views) const;

  /// Resolves the types and LIKE. Expressions are checked by the binder.
  table define(const ast::create_table& statement) const;

 private:
  std::map<std::string, catalog_entry> temporary_;
  std::map<std::string, catalog_entry> permanent_;
};

sql_type resolve_type(const ast::type& written);

/// Calls `make`, and gives the place to a complaint about a type or a value.
template <class Make>
auto located(const location& at, Make make) {
  try {
    return make();
  } catch (const runtime::expression_error& problem) {
    fail(at, problem.what());
  } catch (const runtime::value_error& problem) {
    fail(at, problem.what());
  }
}

}  // namespace weir::sql
