#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/runtime/columns/session_zone.hpp"
#include "weir/runtime/columns/sql_type.hpp"
#include "weir/runtime/formats/member_matching.hpp"
#include "weir/runtime/formats/rows.hpp"

// Column batches as the cells of the text formats.

namespace weir::runtime {

struct table_layout {
  std::vector<std::string> names;
  std::vector<sql_type> types;
  /// By index, the columns that are read from the name of the input and not from its text.
  std::map<std::size_t, decltype(input_column::from_input)> from_input{};
  /// If not empty, `types` as they were before a query dropped the unread fields of rows.
  std::vector<sql_type> declared_types{};
};

/// How values are spelt.
struct cell_style {
  enum class time_form : std::uint8_t {
    /// `2026-06-25 09:15:00.25`; an instant in UTC, with a Z.
    sql,
    /// The same with a T.
    iso,
    /// `2026-06-25 09:15:00.250`, with more digits if the type has them; an instant on the session's clock.
    result,
    /// With the digits of the type; an instant on the session's clock.
    display,
  };
  enum class null_key : std::uint8_t { fail, drop, literal };

  /// Also for reading an instant that has no offset.
  session_zone zone{};
  time_form times = time_form::sql;
  /// Between the parts of an ARRAY or a ROW. None: they are JSON.
  std::optional<char> part_separator{};
  std::optional<std::string> null_literal{};
  null_key null_keys = null_key::literal;
  std::string null_key_literal = "null";
  /// Reading: a cell that does not fit its column is NULL.
  bool nulls_for_errors = false;
  /// Reading: a record must have every column.
  bool requires_all = false;
  /// Reading JSON: see `member_matching`.
  bool accepts_similar_names = false;
  /// Reading Debezium's events: a column's precision and scale stand in for a missing schema.
  bool infers_encoding_from_type = false;
  /// Reading: a cell holds the bytes of a binary value themselves, not their Base64.
  bool has_raw_bytes = false;
  /// With the prefix of the format's options.
  option_names names = option_names::for_sql();

  static bool has_empty_value(const sql_type& type) {
    return type.is_text() || type.is_binary() || type.is(type_kind::array);
  }
  bool distinguishes_empty_from_null(const sql_type& type) const {
    return null_literal == "" && has_empty_value(type);
  }
  bool reads_null_as_empty(const sql_type& type) const { return !null_literal && has_empty_value(type); }
  member_matching get_member_matching() const { return {accepts_similar_names, &names}; }
};

/// Its batches hold the table's columns in `projection`, each once, in that order. No other is converted.
std::shared_ptr<const row_reader> make_column_reader(const table_layout& table,
                                                     const std::vector<std::size_t>& projection,
                                                     cell_style style, row_check check = {});

/// With a name for `kind_column`, the first column is the row's kind, such as "+I".
std::shared_ptr<const row_writer> make_column_writer(table_layout table, cell_style style,
                                                     const std::string& kind_column = {});

}  // namespace weir::runtime
