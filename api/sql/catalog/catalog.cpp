#include "weir/api/sql/catalog/catalog.hpp"

#include <set>

#include "weir/api/sql/limits.hpp"
#include "weir/api/sql/syntax/suggestion.hpp"

namespace weir::sql {
namespace {

sql_type make_type(const ast::type& written, std::vector<sql_type> parts) {
  static const std::map<std::string_view, type_kind> plain{
      {"BOOLEAN", type_kind::boolean}, {"TINYINT", type_kind::tinyint}, {"SMALLINT", type_kind::smallint},
      {"INT", type_kind::integer},     {"BIGINT", type_kind::bigint},   {"FLOAT", type_kind::float32},
      {"DOUBLE", type_kind::float64},  {"DATE", type_kind::date}};
  const std::string& family = written.family;
  const auto size = [&](std::size_t i, int otherwise) {
    return i < written.sizes.size() ? written.sizes[i] : otherwise;
  };
  if (family == "DECIMAL") return sql_type::decimal(size(0, 10), size(1, 0));
  if (family == "CHAR") return sql_type::fixed_char(size(0, 1));
  if (family == "VARCHAR") return sql_type::varchar(size(0, runtime::unlimited_length));
  if (family == "BINARY") return sql_type::binary(size(0, 1));
  if (family == "VARBINARY") return sql_type::varbinary(size(0, runtime::unlimited_length));
  if (family == "TIME") return sql_type::time(size(0, 0));
  if (family == "TIMESTAMP") return sql_type::timestamp(size(0, 6));
  if (family == "TIMESTAMP_LTZ") return sql_type::timestamp_ltz(size(0, 6));
  if (family == "ARRAY") return sql_type::array(parts[0]);
  if (family == "MULTISET") return sql_type::multiset(parts[0]);
  if (family == "MAP") return sql_type::map(parts[0], parts[1]);
  if (family != "ROW") return {plain.at(family)};
  std::vector<std::string> names;
  for (const ast::name& field : written.field_names) names.push_back(field.text);
  return sql_type::row(std::move(names), std::move(parts));
}

/// What LIKE takes over. A later clause overrides an earlier one.
table inherit(table base, const std::vector<std::string>& clauses) {
  const auto excludes = [&](const std::string& feature) {
    bool excluded = false;
    for (const std::string& clause : clauses) {
      if (clause.ends_with(" ALL") || clause.ends_with(" " + feature))
        excluded = clause.starts_with("EXCLUDING");
    }
    return excluded;
  };
  if (excludes("GENERATED")) base.columns = base.stored_columns();
  if (excludes("METADATA"))
    std::erase_if(base.columns, [](const table_column& each) { return each.metadata.has_value(); });
  if (excludes("WATERMARKS")) base.watermark.reset();
  if (excludes("CONSTRAINTS")) base.primary_key.clear();
  if (excludes("PARTITIONS")) base.partitioned_by.clear();
  if (excludes("OPTIONS")) base.options.clear();
  base.provided = nullptr;
  base.provided_time.reset();
  return base;
}

void add_column(table& to, const ast::column_definition& column) {
  table_column added{column.title, {}, false, column.computed, column.metadata, column.is_virtual};
  if (column.declared) {
    added.type = resolve_type(*column.declared);
    added.not_null = column.declared->not_null;
  }
  for (const table_column& earlier : to.columns) {
    if (earlier.title.text == column.title.text)
      fail(column.title.at, "duplicate column '" + column.title.text + "'");
  }
  if (to.columns.size() == limits::columns) {
    fail(column.title.at, "a table may have at most " + std::to_string(limits::columns) + " columns");
  }
  to.columns.push_back(std::move(added));
}

}  // namespace

sql_type resolve_type(const ast::type& written) {
  std::vector<sql_type> parts;
  for (const ast::type& part : written.parts) parts.push_back(resolve_type(part));
  return located(written.at, [&] { return make_type(written, std::move(parts)); });
}

std::vector<table_column> table::stored_columns() const {
  std::vector<table_column> stored = columns;
  std::erase_if(stored, [](const table_column& column) { return column.computed.has_value(); });
  return stored;
}

runtime::table_layout table::stored_layout() const {
  runtime::table_layout layout;
  for (const table_column& column : stored_columns()) {
    layout.names.push_back(column.title.text);
    layout.types.push_back(column.type);
  }
  return layout;
}

std::vector<std::string> table::column_names() const {
  std::vector<std::string> names;
  for (const table_column& column : columns) names.push_back(column.title.text);
  return names;
}

std::size_t table::index_of(const ast::name& column) const {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].title.text == column.text) return i;
  }
  fail(column.at, "column '" + column.text + "' not found in table '" + title.text + "'" +
                      suggestion(column.text, column_names()));
}

table table::with_options(const std::vector<ast::option>& overrides) const {
  table changed = *this;
  for (const ast::option& given : overrides) {
    std::erase_if(changed.options, [&](const ast::option& old) { return old.key.text == given.key.text; });
    changed.options.push_back(given);
  }
  return changed;
}

const catalog_entry* catalog::find(const std::string& name) const {
  for (const auto* entries : {&temporary_, &permanent_}) {
    if (const auto found = entries->find(name); found != entries->end()) return &found->second;
  }
  return nullptr;
}

const catalog_entry& catalog::get(const ast::name& name, std::vector<std::string> others) const {
  if (const catalog_entry* found = find(name.text)) return *found;
  for (std::string& known : names(false)) others.push_back(std::move(known));
  fail(name.at, "table '" + name.text + "' not found" + suggestion(name.text, others));
}

bool catalog::add(const ast::name& name, catalog_entry entry, bool temporary, ast::if_exists on_conflict) {
  auto& entries = temporary ? temporary_ : permanent_;
  if (entries.contains(name.text)) {
    if (on_conflict == ast::if_exists::keep) return false;
    if (on_conflict == ast::if_exists::fail)
      fail(name.at, "a table or view '" + name.text + "' already exists");
  }
  entries.insert_or_assign(name.text, std::move(entry));
  return true;
}

void catalog::drop(const ast::drop& statement) {
  const ast::name& name = statement.title;
  if (statement.if_present && find(name.text) == nullptr) return;
  const bool is_view = std::holds_alternative<ast::named_query>(get(name).is);
  if (is_view != statement.view) {
    fail(name.at,
         "'" + name.text + (is_view ? "' is a view; use DROP VIEW" : "' is a table; use DROP TABLE"));
  }
  if (temporary_.erase(name.text) == 0) permanent_.erase(name.text);
}

std::vector<std::string> catalog::names(bool only_views) const {
  std::set<std::string> found;
  for (const auto* entries : {&temporary_, &permanent_}) {
    for (const auto& [name, entry] : *entries) {
      if (!only_views || std::holds_alternative<ast::named_query>(entry.is)) found.insert(name);
    }
  }
  return {found.begin(), found.end()};
}

table catalog::define(const ast::create_table& statement) const {
  table defined{statement.title};
  if (statement.like) {
    const auto* base = std::get_if<table>(&get(*statement.like).is);
    if (base == nullptr) fail(statement.like->at, "LIKE needs a table, and this is a view");
    defined = inherit(*base, statement.like_clauses);
    defined.title = statement.title;
  }
  for (const ast::column_definition& column : statement.columns) add_column(defined, column);
  if (statement.watermark) defined.watermark = statement.watermark;
  if (!statement.primary_key.empty()) defined.primary_key = statement.primary_key;
  if (!statement.partitioned_by.empty()) defined.partitioned_by = statement.partitioned_by;
  for (const ast::name& key : defined.primary_key) {
    table_column& column = defined.columns[defined.index_of(key)];
    if (column.computed) fail(key.at, "a computed column cannot be in the primary key");
    column.not_null = true;
  }
  return defined.with_options(statement.options);
}

}  // namespace weir::sql
