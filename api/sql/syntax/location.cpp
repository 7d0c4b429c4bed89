#include "weir/api/sql/syntax/location.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "weir/api/sql/syntax/secrets.hpp"
#include "weir/runtime/core/characters.hpp"

namespace weir::sql {
namespace {

/// How much of a long line is shown on each side of the place.
constexpr std::size_t shown_bytes = 100;

using runtime::characters::is_start;

std::size_t characters(std::string_view text) { return runtime::characters::length(text); }

struct line_position {
  std::size_t line;
  std::size_t column;
  std::size_t line_start;
};

line_position find_line(std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  const std::size_t line_start = before.rfind('\n') + 1;
  return {1 + static_cast<std::size_t>(std::ranges::count(before, '\n')),
          1 + characters(before.substr(line_start)), line_start};
}

}  // namespace

std::string format_position(const location& at) {
  const line_position found = find_line(at.in->text, at.offset);
  return fmt::format("{}:{}:{}", at.in->name, found.line, found.column);
}

void fail(const location& at, const std::string& message) {
  const std::string safe = without_secrets(at.in->text);
  const std::string_view text = safe;
  const auto [line, column, line_start] = find_line(text, at.offset);

  std::size_t first = std::max(line_start, at.offset - std::min(at.offset, shown_bytes));
  std::size_t last = std::min({text.find_first_of("\r\n", at.offset), at.offset + shown_bytes, text.size()});
  while (first < at.offset && !is_start(text[first])) ++first;
  while (last > at.offset && last < text.size() && !is_start(text[last])) --last;
  std::string shown(text.substr(first, last - first));
  std::replace_if(shown.begin(), shown.end(), [](unsigned char byte) { return byte < ' '; }, ' ');

  const std::size_t indent = characters(text.substr(first, at.offset - first));
  const std::size_t width = characters(text.substr(at.offset, std::min(at.length, last - at.offset)));
  throw sql_error(fmt::format("{}:{}:{}: {}\n  {}\n  {}^{}", at.in->name, line, column, message, shown,
                              std::string(indent, ' '), std::string(width > 0 ? width - 1 : 0, '~')),
                  line, column);
}

void refuse(const location& at, const std::string& feature) { fail(at, feature + " is not supported"); }

}  // namespace weir::sql
