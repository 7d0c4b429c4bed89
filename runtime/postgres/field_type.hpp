#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace weir::runtime {

/// What the JSON of a field does not tell about its type.
struct postgres_field_type {
  enum class kind : std::uint8_t {
    other,
    /// In Base64.
    bytes,
    /// A timestamp in UTC, with a Z.
    instant,
    /// A timestamp without an offset.
    local_timestamp,
    array,
    row,
  };

  kind category = kind::other;
  /// The element of an array, or the fields of a row with their names.
  std::vector<postgres_field_type> children{};
  std::vector<std::string> child_names{};
};

/// By the name of the field. A field without an entry needs no conversion.
using postgres_field_types = std::map<std::string, postgres_field_type>;

}  // namespace weir::runtime
