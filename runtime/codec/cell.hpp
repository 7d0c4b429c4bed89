#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace weir::runtime {

enum class cell_kind : std::uint8_t {
  /// A JSON null, a missing field, or CSV's null literal.
  null,
  /// Written without quotes: a number, a truth value, or any unquoted CSV cell.
  bare,
  /// Text, with its quotes and escapes removed.
  text,
  /// The JSON text of a list or an object.
  nested,
};

/// This many readable bytes follow the text of a cell and the text given to a decoder, so that readers can
/// load whole words.
inline constexpr std::size_t text_padding = 64;

/// One value as text, between a format and a type.
struct cell {
  const char* data = nullptr;
  std::uint32_t size = 0;
  cell_kind kind = cell_kind::null;

  cell() = default;
  cell(std::string_view text, cell_kind how)
      : data(text.data()), size(static_cast<std::uint32_t>(text.size())), kind(how) {}

  std::string_view text() const { return {data, size}; }
  bool is_null() const { return kind == cell_kind::null; }
};

}  // namespace weir::runtime
