#pragma once

#include <span>
#include <string_view>

#include "weir/runtime/core/buffer.hpp"

// Passes over JSON text that follow only its brackets, quotes and escapes.

namespace weir::runtime {

struct json_extent {
  /// `npos` if the text ends first.
  std::size_t size;
  std::size_t depth;
};

/// Finds the end of the value at the front of `text`. With `is_single_line`, a line break within brackets
/// ends the text.
json_extent measure_json(std::string_view text, bool is_single_line = false);

/// Appends `text` to `out`, with an escape in place of each raw control character within a string.
void append_with_escaped_controls(buffer<char>& out, std::string_view text);

/// Turns the escape of each unpaired surrogate, which UTF-8 cannot hold, into that of U+FFFD.
void replace_lone_surrogates(std::span<char> text);

}  // namespace weir::runtime
