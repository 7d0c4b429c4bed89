#pragma once

#include <map>
#include <set>
#include <span>

#include "weir/runtime/columns/column_cells.hpp"
#include "weir/runtime/formats/format.hpp"

namespace weir::runtime {

/// A part of the event that a METADATA column can show.
struct debezium_metadata {
  enum class location : std::uint8_t { schema, payload, source };

  /// Flink's name for it.
  std::string_view key;
  location found_in;
  /// The member that holds it, and the one to read if that is missing.
  std::string_view member{};
  std::string_view fallback_member{};
  /// Whether it counts milliseconds since 1970.
  bool is_timestamp = false;

  static std::span<const debezium_metadata> get_all();
};

struct debezium_options {
  /// Column names. Empty if the table has no primary key.
  std::set<std::string> primary_key{};
  /// By column name.
  std::map<std::string, const debezium_metadata*> metadata{};
  bool skips_truncate_events = false;
};

/// Reads Debezium's events, with or without a schema envelope, as a changelog of the `selected` columns.
input_format make_debezium_input(const table_layout& table, const std::vector<std::size_t>& selected,
                                 cell_style style, const debezium_options& options, row_check check);

}  // namespace weir::runtime
