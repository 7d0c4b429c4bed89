#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weir/runtime/codec/cell.hpp"
#include "weir/runtime/columns/column_cells.hpp"

// Kafka Connect's schemas, and the encodings that Debezium uses for values that JSON has no type for.

namespace weir::runtime {

/// As much of a schema as decoding needs. The default describes nothing.
struct connect_schema {
  enum class encoding : std::uint8_t { unknown, decimal, date, time, timestamp };

  encoding encoded_as = encoding::unknown;
  /// A decimal's scale, or the fractional digits of the unit that a time counts: 3 for milliseconds.
  int scale = 0;
  /// Its name within a struct.
  std::string field_name{};
  /// A struct's fields, an array's items or a map's values.
  std::vector<connect_schema> parts{};

  /// Reads the `schema` member of an envelope. Throws bad_value.
  static connect_schema parse_json(const cell& json);

  /// These give a schema that describes nothing if there is no such part.
  const connect_schema& find_field(std::string_view name) const;
  const connect_schema& get_element() const;
};

/// Returns `value` in the notation of the JSON format for a column of `type`. The result may lie in
/// `storage`. Throws bad_value, also if the encoding cannot be known.
cell decode_connect_value(const cell& value, const sql_type& type, const connect_schema& schema,
                          const cell_style& style, std::string& storage);

}  // namespace weir::runtime
