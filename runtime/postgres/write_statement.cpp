#include "weir/runtime/postgres/write_statement.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/postgres/value_conversion.hpp"

namespace weir::runtime {
namespace {

using fragments = std::vector<std::string>;

std::string join_with_commas(const fragments& items) { return fmt::to_string(fmt::join(items, ", ")); }

/// The fields that a statement reads from one JSON array.
struct recordset {
  fragments declarations;
  fragments aliases;
  /// One expression for each target column.
  fragments values;

  /// Selects the values, then `deletes`, then the index of the change.
  std::string select_changes(int rows_parameter, bool deletes) const {
    return fmt::format(
        "SELECT {}, {}, ordinal FROM ROWS FROM (json_to_recordset(${}::json) AS ({}), unnest(${}::bigint[])) "
        "AS given ({}, ordinal)",
        join_with_commas(values), deletes, rows_parameter, join_with_commas(declarations), rows_parameter + 1,
        join_with_commas(aliases));
  }
};

/// The SQL fragments that have one item for each field, or for each field of the key.
struct field_lists {
  recordset written, deleted;
  fragments targets, updates;
  fragments key_targets, key_values, key_matches;
};

field_lists match_fields(const postgres_session& session, const postgres_sink_options& options,
                         const server_table& table, const std::vector<std::string>& fields) {
  field_lists lists;
  for (const std::string& field : fields) {
    const server_table::column& column = table.find_column(field);
    const std::string alias = fmt::format("c{}", lists.targets.size());
    const parameter_conversion value =
        convert_parameter(session, options.field_types, field, column, "given." + alias, column.type);
    const auto add_field = [&](recordset& to) {
      to.declarations.push_back(session.quote(field) + ' ' + value.declared_type);
      to.aliases.push_back(alias);
      to.values.push_back(value.expression);
    };
    lists.targets.push_back(column.name);
    add_field(lists.written);
    if (options.key.empty() ? column.in_primary_key : std::ranges::contains(options.key, field)) {
      add_field(lists.deleted);
      lists.key_targets.push_back(column.name);
      // With the column's type and collation, keys are equal exactly if they are for its index.
      lists.key_values.push_back(alias + column.collate_clause);
      lists.key_matches.push_back("stored." + column.name + " = given." + alias + column.collate_clause);
    } else {
      lists.deleted.values.emplace_back("NULL");
      lists.updates.push_back(column.name + " = EXCLUDED." + column.name);
    }
  }
  const auto key_size = std::ranges::count(table.columns, true, &server_table::column::in_primary_key);
  if (options.upserts && options.key.empty() &&
      (key_size == 0 || std::ssize(lists.key_targets) != key_size)) {
    throw pipeline_error(
        printable("upserts into PostgreSQL table " + table.name +
                  " need its primary key among the fields, or the fields of another unique key"));
  }
  return lists;
}

}  // namespace

write_statement plan_write(postgres_session& session, const postgres_sink_options& options,
                           const std::vector<std::string>& fields) {
  const server_table table(session, options.table);
  const field_lists lists = match_fields(session, options, table, fields);
  const std::string aliases = join_with_commas(lists.written.aliases);
  const std::string insert = fmt::format("INSERT INTO {} ({})", table.name, join_with_commas(lists.targets));
  if (!options.upserts) {
    return {table.schema,
            fmt::format("{} SELECT {} FROM ROWS FROM (json_to_recordset($1::json) AS ({})) AS given ({})",
                        insert, join_with_commas(lists.written.values),
                        join_with_commas(lists.written.declarations), aliases)};
  }
  // Only the last change to each key counts, as one statement may not touch a row twice.
  const std::string last_changes = fmt::format(
      "WITH weir_last AS (SELECT DISTINCT ON ({0}) * FROM ({1} UNION ALL {2}) AS given ({3}, deletes, "
      "ordinal) "
      "ORDER BY {0}, ordinal DESC)",
      join_with_commas(lists.key_values), lists.written.select_changes(1, false),
      lists.deleted.select_changes(3, true), aliases);
  const std::string deletion = fmt::format(
      ", weir_deleted AS (DELETE FROM {} AS stored USING weir_last AS given WHERE given.deletes AND {} "
      "RETURNING 1)",
      table.name, fmt::join(lists.key_matches, " AND "));
  // The count makes the deletions run first, so that the other rows can take their unique values.
  const std::string_view after_deletion = " AND (SELECT count(*) FROM weir_deleted) >= 0";
  return {table.schema,
          fmt::format("{}{} {} SELECT {} FROM weir_last WHERE NOT deletes{} ORDER BY ordinal "
                      "ON CONFLICT ({}) DO {}",
                      last_changes, options.deletes ? deletion : "", insert, aliases,
                      options.deletes ? after_deletion : "", join_with_commas(lists.key_targets),
                      lists.updates.empty() ? "NOTHING" : "UPDATE SET " + join_with_commas(lists.updates)),
          last_changes + " SELECT ordinal FROM weir_last"};
}

}  // namespace weir::runtime
