#pragma once

#include "weir/runtime/formats/json_scanner.hpp"

namespace weir::runtime {

/// Lines that a program wrote mostly differ only in their values. This holds the text around the values of
/// a line that simdjson has parsed, and cuts the lines that repeat it by comparing, several times faster.
class json_shape {
 public:
  /// `line` ends in a newline, and `values` lie in it.
  json_shape(std::string_view line, std::span<const json_value_position> values, std::size_t width);

  /// Adds rows to `table`, up to `most` in all, and returns the bytes consumed. It stops at a line of another
  /// shape, or that is not plain. `text` ends in a newline.
  std::size_t split(std::string_view text, std::size_t most, cell_table& table) const;

 private:
  /// Up to eight bytes of fixed text.
  struct word {
    std::uint64_t bytes;
    std::uint64_t mask;
    std::uint32_t size;
    /// Whether a value comes next, and which cell it fills.
    bool before_value = false;
    std::optional<std::uint32_t> field_index{};
  };

  void add_fixed(std::string_view text);

  std::vector<word> words_;
  std::size_t width_;
  std::size_t ending_size_;
};

}  // namespace weir::runtime
