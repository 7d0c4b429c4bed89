#pragma once

#include "weir/runtime/formats/format.hpp"
#include "weir/runtime/formats/rows.hpp"

namespace weir::runtime {

// Each line, even an empty one, is the value of the only column. Both throw pipeline_error if there are more.

input_format raw_input(std::shared_ptr<const row_reader> rows);
/// With `requires_single_lines`, a value that would not read back from a file is a data_error.
output_format raw_output(std::shared_ptr<const row_writer> rows, bool requires_single_lines = true);

/// Appends values, each with a line ending. A message can hold any value, and a file only those of one line.
class raw_line_writer {
 public:
  void begin_file() { is_file_ = is_at_file_start_ = true; }

  /// In a file, throws data_error for a value that would not read back.
  void append_line(std::string& out, std::string_view text, bool is_null);

 private:
  bool is_file_ = false;
  bool is_at_file_start_ = false;
};

}  // namespace weir::runtime
