#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace weir::runtime {

enum class json_layout : std::uint8_t {
  /// No value spans lines, so a damaged one ends with its line.
  lines,
  /// Values may span lines, and commas may separate them.
  indented,
  /// The same, but the input starts with an array, and an array must be closed.
  array,
};

/// Finds the records in a sequence of JSON objects and arrays of objects. It keeps no state, since decoding
/// starts at any block or checkpointed position. Such a position precedes the `[` or `,` in front of an
/// array's item, which is how an item is told from an object outside an array.
struct json_splitter {
  struct record {
    /// If it is damaged, all that is to be skipped with it. Empty if only separators are left.
    std::string_view text;
    bool is_array_item = false;
    /// Whether more input could not change it.
    bool is_complete = false;
  };

  json_layout layout = json_layout::lines;
  /// Whether `null` in place of a record is skipped.
  bool skips_nulls = false;

  /// Chooses the layout by the start of the input; none if more `text` is needed.
  static std::optional<json_layout> detect_layout(std::string_view text, bool is_all);

  /// Returns the first record of `text`.
  record find_record(std::string_view text) const;

  /// Returns what follows `found` in `text`, from the next valid position on.
  static std::string_view skip_record(std::string_view text, const record& found);

  /// How many bytes at the front of `text` are whole records. The last item of an open array is left over.
  std::size_t measure_whole_records(std::string_view text) const;

  /// Whether the input is cut off within an array if it ends in `rest`, which is no whole record.
  bool is_in_open_array(std::string_view rest) const;
};

}  // namespace weir::runtime
