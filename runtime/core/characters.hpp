#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

// Text counts in code points. Bytes that are not UTF-8 pass through unharmed.

namespace weir::runtime::characters {

constexpr bool is_start(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }
constexpr bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
constexpr bool is_letter(char byte) { return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z'); }
constexpr char ascii_upper(char byte) {
  return byte >= 'a' && byte <= 'z' ? static_cast<char>(byte - 32) : byte;
}
constexpr char ascii_lower(char byte) {
  return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte + 32) : byte;
}

inline std::string ascii_upper(std::string_view text) {
  std::string upper(text);
  for (char& byte : upper) byte = ascii_upper(byte);
  return upper;
}

inline std::int64_t length(std::string_view text) {
  return std::count_if(text.begin(), text.end(), is_start);
}

/// The first `count` characters, or all.
constexpr std::string_view first(std::string_view text, std::int64_t count) {
  if (count >= std::ssize(text)) return text;
  std::size_t end = 0;
  for (; count > 0 && end < text.size(); --count) {
    for (++end; end < text.size() && !is_start(text[end]);) ++end;
  }
  return text.substr(0, end);
}

constexpr std::string_view after(std::string_view text, std::int64_t count) {
  return text.substr(first(text, count).size());
}

/// Removes the first character and returns it.
constexpr std::string_view take(std::string_view& text) {
  const std::string_view character = first(text, 1);
  text.remove_prefix(character.size());
  return character;
}

constexpr std::string_view last(std::string_view text) {
  std::size_t start = text.size();
  while (start > 0 && !is_start(text[--start])) continue;
  return text.substr(start);
}

/// Without the spaces and control characters at either end.
constexpr std::string_view stripped(std::string_view text) {
  while (!text.empty() && static_cast<unsigned char>(text.front()) <= ' ') text.remove_prefix(1);
  while (!text.empty() && static_cast<unsigned char>(text.back()) <= ' ') text.remove_suffix(1);
  return text;
}

}  // namespace weir::runtime::characters
