#pragma once

#include <map>
#include <span>

#include "weir/runtime/columns/column_cells.hpp"
#include "weir/runtime/columns/debezium_reader.hpp"
#include "weir/runtime/formats/csv.hpp"

namespace weir::runtime {

/// A table's 'format', with Flink's options for it.
class table_format {
 public:
  using option_map = std::map<std::string, std::string>;

  /// "csv", "json" and "debezium-json".
  static std::span<const std::string_view> names();
  /// The options of a format, such as "csv.null-literal". None for an unknown format.
  static std::vector<std::string> option_names(std::string_view format);

  /// Looks only at the options that start with the format's name and a dot. Throws pipeline_error for an
  /// unknown format, option or value. In messages, `key_prefix` precedes the options, as "value." does.
  table_format(std::string_view format, const option_map& options, session_zone zone,
               const std::string& key_prefix = {});

  /// Whether 'ignore-parse-errors' asks the source to skip, and count, a record that cannot be split.
  bool skips_bad_records() const { return style_.nulls_for_errors; }

  /// Its batches hold the table's columns in `projection`, each once, in that order.
  input_format input(const table_layout& table, const std::vector<std::size_t>& projection,
                     row_check check = {}) const;
  output_format output(table_layout table) const;

  /// For 'debezium-json', which also depends on the table's definition.
  debezium_options& get_debezium_options() { return debezium_; }
  const debezium_options& get_debezium_options() const { return debezium_; }

  /// One row of the table of options.
  struct option;

 private:
  static std::span<const option> known_options();

  bool is_csv_;
  bool is_debezium_;
  debezium_options debezium_;
  csv_options csv_;
  cell_style style_;
};

enum class result_form : std::uint8_t { table, csv, json };

/// How `weir sql` shows a query's result. A changelog has the row's kind first: "_op" in JSON, or else "op".
output_format result_output(result_form form, table_layout table, session_zone zone, bool changelog);

}  // namespace weir::runtime
