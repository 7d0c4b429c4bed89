#pragma once

#include "weir/api/sql/connectors/table_options.hpp"
#include "weir/runtime/columns/table_format.hpp"

namespace weir::sql {

using positions = std::vector<std::size_t>;

runtime::table_layout select_columns(const runtime::table_layout& all, const positions& chosen);

/// The layout with other types for the `chosen` columns.
runtime::table_layout with_types(runtime::table_layout all, const positions& chosen,
                                 const std::vector<sql_type>& types);

/// The format of a file, a line, a key or a value: csv, json, raw or debezium-json.
class payload_format {
 public:
  /// Its options have `prefix` before their names.
  payload_format(const ast::name& format, const std::string& prefix, table_options& options,
                 const settings& configured);

  bool is(std::string_view name) const { return name_.text == name; }
  bool has_changes() const { return is("debezium-json"); }
  bool skips_bad_records() const { return text_ && text_->skips_bad_records(); }

  /// Throws sql_error unless it can hold these columns.
  void check(const runtime::table_layout& held) const;

  /// Its batches hold the columns in `projection`, and are a changelog if it `has_changes`.
  runtime::input_format input(const runtime::table_layout& held, const positions& projection,
                              runtime::row_check check = {}) const;

  /// The same for a connector whose records hold all stored columns of the table.
  runtime::input_format make_requested_input(const runtime::table_layout& stored,
                                             const read_request& request) const;

  /// Writes the `columns` of a batch, which are described by `held`.
  runtime::output_format output(const runtime::table_layout& held, const positions& columns) const;

 private:
  ast::name name_;
  /// None for raw.
  std::optional<runtime::table_format> text_;
  bool schema_included_ = false;
  /// The key of a column that the format fills, if there is any.
  std::optional<ast::name> metadata_key_;
};

/// Null unless the METADATA `column` names a part of Debezium's events, with or without Flink's prefix
/// "value.".
const runtime::debezium_metadata* find_debezium_metadata(const table_column& column);

/// The keys that it accepts, for a message.
std::string list_debezium_metadata();

bool retracts(const runtime::batch& rows, std::size_t row);

}  // namespace weir::sql
