#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "weir/api/sql/syntax/location.hpp"

/// Statements as they were written: no name is resolved and no type is checked.
namespace weir::sql::ast {

struct query;
struct window;
using query_ptr = std::shared_ptr<const query>;

struct name {
  std::string text;
  location at;
};

struct type {
  location at;
  /// The main spelling, such as INT for INTEGER.
  std::string family;
  /// A length, or a precision and a scale.
  std::vector<int> sizes{};
  /// The element of an array, the key and value of a map, or the fields of a row.
  std::vector<type> parts{};
  std::vector<name> field_names{};
  bool not_null = false;
};

enum class form : std::uint8_t {
  // Literals, in `text`.
  null,
  boolean,
  number,
  text,
  bytes,
  /// Such as DATE '2024-02-29', with `target`.
  typed_text,
  /// Its arguments are its one or two units.
  interval,
  /// A word that is an argument, such as the unit of EXTRACT.
  keyword,

  /// `path` names a column, perhaps with its table before it and fields after it.
  column,
  /// All columns, or those of the table in `path`.
  star,
  /// The field `text` of the one argument.
  field,
  /// The function or operator `text`, in upper case.
  call,
  /// `text` is CAST or TRY_CAST.
  cast,

  // With `subquery`.
  scalar_query,
  exists,
  in_query,
  /// A table as a function's argument. The arguments are its PARTITION BY.
  table,
};

struct expression {
  form is = form::null;
  location at;
  std::string text{};
  std::vector<expression> arguments{};
  std::vector<name> path{};
  /// The parameter that this argument is for, if it was given as `NAME => ...`.
  std::string parameter{};
  bool distinct = false;
  std::shared_ptr<const type> target{};
  std::shared_ptr<const expression> filter{};
  std::shared_ptr<const window> over{};
  query_ptr subquery{};
  /// All its text, where `at` is just an operator or a function's name. Set for a whole expression only.
  location whole{};
  /// The levels of the tree below and including this one.
  std::size_t depth = 1;

  bool calls(std::string_view function) const { return is == form::call && text == function; }
};

struct sort_key {
  expression value;
  bool descending = false;
  std::optional<bool> nulls_first{};
};

/// What follows OVER. Every frame ends at the current row.
struct window {
  location at;
  /// A window of the WINDOW clause that this one builds on.
  std::optional<name> base{};
  std::vector<expression> partition_by{};
  std::vector<sort_key> order_by{};
  bool has_frame = false;
  bool by_rows = false;
  /// None: UNBOUNDED PRECEDING.
  std::optional<expression> preceding{};
};

struct option {
  name key;
  name value;
};

enum class join_kind : std::uint8_t { inner, left, right, full };

/// An item of FROM.
struct relation {
  enum class form : std::uint8_t { table, subquery, function, join };

  form is = form::table;
  location at;
  std::optional<name> alias{};
  std::vector<name> column_aliases{};

  name table{};
  /// From an OPTIONS hint.
  std::vector<option> options{};
  /// FOR SYSTEM_TIME AS OF.
  std::optional<expression> as_of{};
  query_ptr subquery{};
  std::optional<expression> call{};
  bool with_ordinality = false;
  bool lateral = false;

  join_kind kind = join_kind::inner;
  std::vector<relation> sides{};
  std::optional<expression> condition{};
  bool natural = false;
  std::vector<name> using_columns{};
};

struct select_item {
  expression value;
  std::optional<name> alias{};
};

struct select {
  bool distinct = false;
  std::vector<select_item> items;
  std::optional<relation> from;
  std::optional<expression> where;
  /// GROUPING SETS, ROLLUP and CUBE are calls, and a list in parentheses is a call of ROW.
  std::optional<std::vector<expression>> group_by;
  std::optional<expression> having;
  std::vector<std::pair<name, window>> windows;
  std::optional<expression> qualify;
  /// From a STATE_TTL hint: the names or aliases of tables in FROM, with durations.
  std::vector<option> state_ttls;
};

struct values {
  std::vector<expression> rows;
};

struct set_operation {
  /// UNION, INTERSECT or EXCEPT.
  std::string operation;
  bool all = false;
  std::vector<query_ptr> inputs;
};

/// A view, or an entry of WITH.
struct named_query {
  name title;
  std::vector<name> columns;
  query_ptr body;
};

struct query {
  location at;
  std::vector<named_query> with{};
  std::variant<select, values, set_operation, query_ptr> body{};
  std::vector<sort_key> order_by{};
  std::optional<std::int64_t> limit{};
  std::int64_t offset = 0;
};

struct column_definition {
  name title;
  /// Exactly one of these two is set.
  std::optional<type> declared{};
  std::optional<expression> computed{};
  /// What the connector shows in it, and whether it is only read.
  std::optional<name> metadata{};
  bool is_virtual = false;
};

struct watermark_definition {
  name column;
  expression value;
};

enum class if_exists : std::uint8_t { fail, keep, replace };

struct create_table {
  name title;
  bool temporary = false;
  if_exists on_conflict = if_exists::fail;
  std::vector<column_definition> columns{};
  std::optional<watermark_definition> watermark{};
  std::vector<name> primary_key{};
  std::vector<name> partitioned_by{};
  std::vector<option> options{};
  std::optional<name> like{};
  /// Such as "EXCLUDING OPTIONS".
  std::vector<std::string> like_clauses{};
  query_ptr as{};
};

struct create_view {
  named_query definition;
  bool temporary = false;
  if_exists on_conflict = if_exists::fail;
};

struct drop {
  name title;
  bool view = false;
  bool if_present = false;
};

struct insert {
  name table;
  std::vector<option> options{};
  std::vector<name> columns{};
  query_ptr rows{};
};

/// One INSERT or a statement set: one job.
struct inserts {
  std::vector<insert> each;
};

struct explain {
  std::variant<query_ptr, inserts> subject;
};

/// Without a key SET lists all settings and RESET restores all.
struct set {
  std::optional<name> key;
  std::optional<name> value;
  bool reset = false;
};

struct show {
  /// TABLES, VIEWS, FUNCTIONS, or CREATE with a subject.
  std::string what;
  std::optional<name> subject{};
  std::optional<std::string> like{};
  bool negated = false;
};

struct describe {
  name table;
};

struct statement {
  /// All its text, without the semicolon.
  location at;
  std::variant<query_ptr, inserts, create_table, create_view, drop, explain, set, show, describe> is;
};

}  // namespace weir::sql::ast
