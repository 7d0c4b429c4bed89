#pragma once

#include "weir/runtime/formats/cell_decoder.hpp"
#include "weir/runtime/formats/json_text.hpp"
#include "weir/runtime/formats/member_matching.hpp"

// All that needs simdjson.

namespace weir::runtime {

/// Throws bad_syntax unless `record` is UTF-8.
void require_utf8(std::string_view record, const option_names& names = {});

/// Where a record has a value, and which cell it went to.
struct json_value_position {
  std::size_t offset;
  std::size_t size;
  std::optional<std::uint32_t> field_index;
};

/// Fills in one cell per field for each of the table's records, which must be objects. The cells last until
/// this thread's next call. Throws bad_syntax for the first record, whichever was at fault. `positions` stays
/// empty if a record has a raw control character.
void split_json_objects(std::span<const json_field> fields, const member_matching& matching,
                        cell_table& table, std::vector<json_value_position>* positions = nullptr);

}  // namespace weir::runtime
