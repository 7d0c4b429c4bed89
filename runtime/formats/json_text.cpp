#include "weir/runtime/formats/json_text.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>

#include <fmt/core.h>

#include "weir/runtime/formats/scanning.hpp"

namespace weir::runtime {
namespace {

constexpr std::size_t unicode_escape_size = 6;

/// The code unit of the `\uXXXX` at the front of `text`, or 0 if there is no such escape.
std::uint16_t parse_unicode_escape(std::string_view text) {
  if (text.size() < unicode_escape_size || !text.starts_with("\\u")) return 0;
  const char* const end = text.data() + unicode_escape_size;
  std::uint16_t unit = 0;
  return std::from_chars(text.data() + 2, end, unit, 16).ptr == end ? unit : 0;
}

bool is_high_surrogate(std::uint16_t unit) { return unit >= 0xD800 && unit < 0xDC00; }
bool is_low_surrogate(std::uint16_t unit) { return unit >= 0xDC00 && unit < 0xE000; }

}  // namespace

json_extent measure_json(std::string_view text, bool is_single_line) {
  std::size_t depth = 0;
  std::size_t deepest = 0;
  bool is_in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char byte = text[i];
    if (byte == '\n') {
      if (depth == 0 && i > 0) return {i, deepest};
      if (is_single_line) break;
      // An unclosed string must not invert the quotes of all later lines.
      is_in_string = false;
    } else if (byte == '\\') {
      if (i + 1 < text.size() && text[i + 1] != '\n') ++i;
    } else if (byte == '"') {
      is_in_string = !is_in_string;
    } else if (is_in_string) {
      continue;
    } else if (byte == '{' || byte == '[') {
      deepest = std::max(deepest, ++depth);
    } else if (depth > 0 && (byte == '}' || byte == ']')) {
      if (--depth == 0) return {i + 1, deepest};
    } else if (depth == 0 && i > 0 && (byte == ',' || byte == ']')) {
      return {i, deepest};
    }
  }
  return {npos, deepest};
}

void append_with_escaped_controls(buffer<char>& out, std::string_view text) {
  bool is_in_string = false;
  bool is_escaped = false;
  for (const char byte : text) {
    if (is_in_string && !is_escaped && static_cast<unsigned char>(byte) < ' ') {
      out.resize_for_overwrite(out.size() + unicode_escape_size);
      fmt::format_to(out.end() - unicode_escape_size, "\\u{:04x}", static_cast<int>(byte));
      continue;
    }
    out.push_back(byte);
    if (byte == '"' && !is_escaped) is_in_string = !is_in_string;
    is_escaped = byte == '\\' && !is_escaped;
  }
}

void replace_lone_surrogates(std::span<char> text) {
  const std::string_view view(text);
  for (std::size_t at = view.find('\\'); at != npos; at = view.find('\\', at + 2)) {
    const std::uint16_t unit = parse_unicode_escape(view.substr(at));
    if (is_high_surrogate(unit) &&
        is_low_surrogate(parse_unicode_escape(view.substr(at + unicode_escape_size)))) {
      at += unicode_escape_size;
    } else if (is_high_surrogate(unit) || is_low_surrogate(unit)) {
      std::string_view("\\ufffd").copy(&text[at], unicode_escape_size);
    }
  }
}

}  // namespace weir::runtime
