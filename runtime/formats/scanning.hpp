#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "weir/runtime/core/characters.hpp"

namespace weir::runtime {

inline constexpr std::size_t npos = std::string_view::npos;

constexpr bool is_space(char byte) {
  return byte <= ' ' && (byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n');
}
using characters::is_digit;

constexpr std::string_view trim_back(std::string_view text) {
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  return trim_back(text);
}

/// The front of `text`, through its first `newline` if it has one.
constexpr std::string_view first_line(std::string_view text, char newline = '\n') {
  const std::size_t end = text.find(newline);
  return end == std::string_view::npos ? text : text.substr(0, end + 1);
}

constexpr std::string_view without_line_ending(std::string_view line) {
  while (line.ends_with('\n') || line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

/// Several times faster than std::count, whose wide counter keeps it from vectorising well.
inline std::size_t count_bytes(std::string_view text, char target) {
  constexpr std::size_t run = 240;
  std::size_t total = 0;
  for (; text.size() >= run; text.remove_prefix(run)) {
    std::uint8_t found = 0;
    for (std::size_t i = 0; i < run; ++i) found += static_cast<std::uint8_t>(text[i] == target);
    total += found;
  }
  return total + std::ranges::count(text, target);
}

}  // namespace weir::runtime
