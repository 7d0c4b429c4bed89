#pragma once

#include "weir/runtime/formats/format.hpp"
#include "weir/runtime/formats/rows.hpp"

namespace weir::runtime {

/// Lists and objects may nest this deep.
inline constexpr std::size_t max_json_depth = 64;

struct json_options {
  /// See `member_matching`.
  bool accepts_similar_names = true;
  /// Whether `null` in place of a record is skipped, and is no bad record.
  bool skips_null_records = false;
};

/// Reads a sequence of objects and arrays of objects: one per line, concatenated or indented. Members may be
/// missing, extra or in any order.
input_format json_input(std::shared_ptr<const row_reader> rows, json_options options = {});

output_format json_output(std::shared_ptr<const row_writer> rows);

}  // namespace weir::runtime
