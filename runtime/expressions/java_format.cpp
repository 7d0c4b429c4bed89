#include "weir/runtime/expressions/java_format.hpp"

#include <cmath>

#include <fmt/core.h>
#include <re2/re2.h>

#include "weir/runtime/columns/decimal.hpp"
#include "weir/runtime/columns/value_text.hpp"
#include "weir/runtime/core/characters.hpp"
#include "weir/runtime/expressions/kernel.hpp"

namespace weir::runtime::functions {
namespace {

struct specifier {
  std::string flags;
  std::int64_t width = 0;
  std::optional<int> precision;
  char conversion = 0;

  bool has(char flag) const { return flags.contains(flag); }
};

/// Adds separators, zeros and a sign to a number's digits.
std::string decorated(std::string digits, const specifier& how) {
  const bool negative = digits.starts_with('-');
  if (negative) digits.erase(0, 1);
  if (how.has(',')) {
    for (std::size_t end = std::min(digits.find('.'), digits.size()); end > 3; end -= 3)
      digits.insert(end - 3, 1, ',');
  }
  const bool bracketed = negative && how.has('(');
  const std::string sign = bracketed ? "(" : negative ? "-" : how.has('+') ? "+" : how.has(' ') ? " " : "";
  if (bracketed) digits += ')';
  const std::int64_t zeros = how.has('0') ? how.width - std::ssize(sign) - std::ssize(digits) : 0;
  return sign + std::string(std::max<std::int64_t>(zeros, 0), '0') + digits;
}

std::optional<std::string> format_integer(const format_argument& argument, const specifier& how,
                                          char conversion) {
  if (!argument.type.is_integer()) return std::nullopt;
  const auto number = std::get<std::int64_t>(argument.value);
  if (conversion == 'd') return decorated(std::to_string(number), how);
  const int unused_bits =
      64 - (8 << (static_cast<int>(argument.type.kind) - static_cast<int>(type_kind::tinyint)));
  const std::uint64_t bits = static_cast<std::uint64_t>(number) << unused_bits >> unused_bits;
  const std::string prefix = !how.has('#') ? "" : conversion == 'x' ? "0x" : "0";
  return prefix + decorated(conversion == 'x' ? fmt::format("{:x}", bits) : fmt::format("{:o}", bits), how);
}

std::optional<std::string> format_real(const format_argument& argument, const specifier& how,
                                       char conversion) {
  if (!argument.type.is_number() || argument.type.is_integer()) return std::nullopt;
  const int places = how.precision.value_or(6);
  const auto* const exact = std::get_if<int128>(&argument.value);
  const double real =
      exact != nullptr ? decimal_to_real({*exact, argument.type.scale}) : std::get<double>(argument.value);
  if (!std::isfinite(real)) return real_text(real, false);
  if (conversion == 'e') return decorated(fmt::format("{:.{}e}", real, places), how);
  // Java rounds the shortest digits, not the binary value.
  const auto digits =
      exact != nullptr ? rescale({*exact, argument.type.scale}, places) : real_to_decimal(real, places);
  if (!digits) return decorated(fmt::format("{:.{}f}", real, places), how);
  std::string text = *digits == 0 && std::signbit(real) ? "-" : "";
  append_decimal(text, {*digits, places});
  return decorated(text, how);
}

std::optional<std::string> format_value(const format_argument& argument, const specifier& how,
                                        const session_zone& zone) {
  const char conversion = characters::ascii_lower(how.conversion);
  const bool is_truth = argument.type.is(type_kind::boolean);
  const auto cut = [&how](std::string_view text) {
    return std::string(characters::first(text, how.precision.value_or(unlimited_length)));
  };
  if (is_null(argument.value)) return cut(conversion == 'b' ? "false" : "null");
  if (conversion == 'b' || (conversion == 's' && is_truth)) {
    return cut(is_truth && std::get<std::int64_t>(argument.value) == 0 ? "false" : "true");
  }
  switch (conversion) {
    case 's':
      return cut(value_text(argument.value, argument.type, zone));
    case 'd':
    case 'o':
    case 'x':
      return format_integer(argument, how, conversion);
    case 'f':
    case 'e':
      return format_real(argument, how, conversion);
    case 'a':
    case 'c':
    case 'g':
    case 'h':
    case 't':
      throw value_error(fmt::format("PRINTF does not support %{}", how.conversion));
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<std::string> java_format(std::string_view format, std::span<const format_argument> arguments,
                                       const session_zone& zone) {
  static const RE2 syntax(R"(%(?:(\d{1,4})\$)?([-#+ 0,(]*)(\d{0,6})(?:\.(\d{1,4}))?([a-zA-Z%]))");
  std::string out;
  std::size_t next_argument = 0;
  for (std::size_t start = format.find('%'); start != std::string_view::npos; start = format.find('%')) {
    out += format.substr(0, start);
    re2::StringPiece rest(format.data() + start, format.size() - start);
    specifier how;
    std::string position;
    std::string width;
    std::string precision;
    if (!RE2::Consume(&rest, syntax, &position, &how.flags, &width, &precision, &how.conversion))
      return std::nullopt;
    format = {rest.data(), rest.size()};
    if (how.conversion == '%' || how.conversion == 'n') {
      out += how.conversion == '%' ? '%' : '\n';
      continue;
    }
    if (!width.empty()) how.width = std::stoi(width);
    if (!precision.empty()) how.precision = std::stoi(precision);
    const std::size_t index = position.empty() ? next_argument++ : std::stoul(position) - 1;
    auto text = index < arguments.size() ? format_value(arguments[index], how, zone) : std::nullopt;
    if (!text) return std::nullopt;
    if (how.conversion < 'a') text = characters::ascii_upper(*text);
    const std::int64_t spaces = std::max<std::int64_t>(how.width - characters::length(*text), 0);
    check_text_size(out.append(text->insert(how.has('-') ? text->size() : 0, spaces, ' ')).size());
  }
  return out.append(format);
}

}  // namespace weir::runtime::functions
