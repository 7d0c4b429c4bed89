#pragma once

#include "weir/runtime/formats/csv_scanner.hpp"

namespace weir::runtime {

/// A record of a CSV file, seen as a header.
struct header_line {
  /// With its line ending.
  std::string_view text;
  char delimiter = ',';
  std::vector<std::string> names{};
  /// How many of the expected columns it names.
  std::size_t matches = 0;

  /// The index of the cell that has this name or, failing that, a similar name that is not exactly one of
  /// `column_names`. Throws if there are two.
  std::optional<std::size_t> find_cell(std::string_view name,
                                       std::span<const std::string_view> column_names) const;
};

struct header_search {
  const csv_options& options;
  /// The columns that the file should have.
  std::vector<std::string_view> column_names;
  char newline;
  /// Whether a record is valid in all columns, used or not, when they are taken by position.
  std::function<bool(std::string_view)> is_data{};
  option_names names{};

  struct result {
    /// False if that takes more of the file.
    bool decided = true;
    std::optional<header_line> header{};
    /// The first record, if it is not data. It may be a header that names none of the columns.
    std::string_view invalid_first_record{};
    /// The number of records above the header, without blank lines and comments, and the first of them.
    std::size_t title_line_count = 0;
    std::string_view first_title_line{};
  };

  /// Looks for the header among the first records of `text`; any above it are a title. Throws if the
  /// file could be read in two ways.
  result run(std::string_view text, bool is_all) const;

  /// Splits the first record at whichever delimiter shows the most column names.
  header_line read_line(std::string_view text) const;

  /// Whether a valid record may also be a title that a spreadsheet has padded with empty cells.
  bool is_padded_title(const header_line& line) const;
};

/// The character that ends the lines of a file that starts with `text`. None if that takes more text.
std::optional<char> find_newline(std::string_view text, bool is_all, std::optional<char> quote);

}  // namespace weir::runtime
