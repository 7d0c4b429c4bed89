#pragma once

#include "weir/runtime/formats/format.hpp"
#include "weir/runtime/formats/rows.hpp"

namespace weir {

enum class csv_header : std::uint8_t {
  /// Reading: a line that names the columns is a header; without one, columns go by position.
  /// Writing: no header, unless the first row would be mistaken for one.
  detect,
  present,
  absent,
};

namespace runtime {

struct csv_options {
  csv_header header = csv_header::detect;
  /// None: a comma, or the semicolon, tab or bar that the header shows.
  std::optional<char> delimiter{};
  /// None: quotes are ordinary characters.
  std::optional<char> quote = '"';
  /// Within quotes, takes the meaning from the next character. A doubled quote always works.
  std::optional<char> escape{};
  /// An unquoted cell that is null in a column of any type.
  std::optional<std::string> null_literal{};
  /// Whether lines that start with `#` are skipped.
  bool comments = false;
  /// Lines at the start that are skipped unread.
  std::size_t skip_lines = 0;
};

/// Throws pipeline_error if the options contradict each other. Both formats call it.
void check_csv_options(const csv_options& options, const option_names& names = {});

input_format csv_input(std::shared_ptr<const row_reader> rows, csv_options options = {});
output_format csv_output(std::shared_ptr<const row_writer> rows, csv_options options = {},
                         option_names names = {});

}  // namespace runtime
}  // namespace weir
