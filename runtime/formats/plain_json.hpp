#pragma once

#include <bit>
#include <cstring>

#include "weir/runtime/codec/cell.hpp"
#include "weir/runtime/core/characters.hpp"

/// Cuts JSON as programs mostly write it: on one line, and with no escapes. simdjson's fixed cost for each
/// text is several times that of a short value. These give null for anything else, and leave it and all
/// errors to simdjson. A newline, or the bracket that closes the value, must follow somewhere.
namespace weir::runtime::plain_json {

inline std::uint64_t load_word(const char* text) {
  std::uint64_t bytes = 0;
  std::memcpy(&bytes, text, sizeof bytes);
  return bytes;
}

constexpr std::uint64_t in_each_byte(unsigned char byte) { return 0x0101010101010101U * byte; }

/// Sets the top bit of the first byte that is below `limit`, and of no byte before it.
constexpr std::uint64_t bytes_below(std::uint64_t bytes, unsigned char limit) {
  return (bytes - in_each_byte(limit)) & ~bytes;
}

/// The first byte whose top bit `flag` sets.
template <class Flag>
[[gnu::always_inline]] inline const char* find_flagged(const char* text, Flag flag) {
  for (;; text += sizeof(std::uint64_t)) {
    if (const std::uint64_t found = flag(load_word(text)) & in_each_byte(0x80))
      return text + std::countr_zero(found) / 8;
  }
}

[[gnu::always_inline]] inline const char* skip_digits(const char* text) {
  return find_flagged(text, [](std::uint64_t bytes) {
    bytes ^= in_each_byte('0');
    return bytes | (bytes + in_each_byte(0x80 - 10));
  });
}

inline const char* skip_spaces(const char* text) {
  while (*text == ' ') ++text;
  return text;
}

// Each of these starts at a value's first byte, and returns its end.

[[gnu::always_inline]] inline const char* read_text(const char* text, cell& out) {
  const char* end = find_flagged(text + 1, [](std::uint64_t bytes) {
    return bytes_below(bytes ^ in_each_byte('"'), 1) | bytes_below(bytes ^ in_each_byte('\\'), 1) |
           bytes_below(bytes, ' ');
  });
  out = cell({text + 1, end}, cell_kind::text);
  return *end == '"' ? end + 1 : nullptr;
}

const char* read_word_or_nested(const char* text, cell& out, int depth);

[[gnu::always_inline]] inline const char* read_value(const char* text, cell& out, int depth = 0) {
  if (*text == '"') return read_text(text, out);
  if (!characters::is_digit(*text) && *text != '-') return read_word_or_nested(text, out, depth);
  const char* end = skip_digits(text + 1);
  if (*end == '.') end = skip_digits(end + 1);
  out = cell({text, end}, cell_kind::bare);
  return end;
}

/// Of an object or a list. Calls `visit(key, value)` for each part; an item's key is empty.
template <class Visit>
const char* read_parts(const char* text, int depth, Visit visit) {
  const bool is_object = *text == '{';
  const char closing = is_object ? '}' : ']';
  text = skip_spaces(text + 1);
  for (bool more = *text != closing; more;) {
    cell key;
    if (is_object) {
      if (*text != '"' || (text = read_text(text, key)) == nullptr || *text != ':') return nullptr;
      text = skip_spaces(text + 1);
    }
    cell value;
    if ((text = read_value(text, value, depth + 1)) == nullptr) return nullptr;
    visit(key.text(), value);
    more = *text == ',';
    text = skip_spaces(more ? text + 1 : text);
  }
  return *text == closing ? text + 1 : nullptr;
}

}  // namespace weir::runtime::plain_json
