#pragma once

#include "weir/runtime/formats/cell_decoder.hpp"
#include "weir/runtime/formats/csv.hpp"

namespace weir::runtime {

inline constexpr std::size_t max_csv_cells = 65'536;

/// CSV's syntax: RFC 4180, except that spaces may surround a quoted cell, and that a quote within an
/// unquoted cell is an ordinary character.
class csv_scanner {
 public:
  csv_scanner(const csv_options& options, char delimiter, char newline);

  char delimiter() const { return delimiter_; }

  /// As `decoder::whole_records`. It looks only at the quotes, since it runs on one thread.
  std::size_t whole_records(std::string_view text) const;

  /// Appends the cells of the first record of `text`, and returns it with its line ending. A comment has
  /// no cells. `scratch` has been empty since the text's end last changed. Throws bad_syntax.
  std::string_view split_record(std::string_view text, buffer<cell>& cells, buffer<char>& scratch) const;

  /// Adds rows to `table`, up to `most` in all, and returns the bytes consumed. It stops at the first record
  /// that is out of the ordinary, and leaves that to `split_record`. `used` has a flag for each cell of a
  /// row; the others may keep their doubled quotes.
  std::size_t split_ordinary(std::string_view text, std::span<const bool> used, std::size_t most,
                             cell_table& table) const;

 private:
  struct quoted_cell;
  quoted_cell read_quoted(std::string_view text, std::size_t opening) const;
  std::string_view unescape(std::string_view inside, std::size_t text_size, buffer<char>& scratch) const;
  std::size_t strictly_quoted_records(std::string_view text) const;
  bool opens_cell(std::string_view text, std::size_t quote) const;

  char delimiter_;
  char newline_;
  std::optional<char> quote_;
  std::optional<char> escape_;
  bool comments_;
};

}  // namespace weir::runtime
