#include "weir/runtime/regex/pattern_scanner.hpp"

#include <boost/locale/encoding_utf.hpp>
#include <fmt/core.h>
#include <re2/re2.h>
#include <unicode/uchar.h>
#include <unicode/utf16.h>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/core/characters.hpp"
#include "weir/runtime/regex/translation.hpp"

namespace weir::runtime::regex {
namespace {

using boost::locale::conv::utf_to_utf;

std::u32string replace_quotations(std::u32string_view pattern) {
  std::u32string replaced;
  while (!pattern.empty()) {
    if (pattern.starts_with(U"\\Q")) {
      const std::u32string_view quoted = pattern.substr(2, pattern.find(U"\\E", 2) - 2);
      for (const std::uint32_t character : quoted)
        replaced.append_range(fmt::format("\\x{{{:x}}}", character));
      pattern.remove_prefix(std::min(quoted.size() + 4, pattern.size()));
    } else {
      const std::u32string_view token = pattern.substr(0, pattern[0] == '\\' ? 2 : 1);
      replaced += token;
      pattern.remove_prefix(token.size());
    }
  }
  return replaced;
}

}  // namespace

pattern_scanner::pattern_scanner(std::string_view pattern) : pattern_(pattern) {
  try {
    characters_ =
        replace_quotations(utf_to_utf<char32_t>(pattern.begin(), pattern.end(), boost::locale::conv::stop));
  } catch (const boost::locale::conv::conversion_error&) {
    fail("is not valid UTF-8");
  }
}

void pattern_scanner::fail(std::string_view cause) const { throw_pattern_error(pattern_, cause); }

UChar32 pattern_scanner::get_character(std::size_t lookahead) const {
  const std::size_t index = position_ + lookahead;
  return index < characters_.size() ? static_cast<UChar32>(characters_[index]) : end_of_pattern;
}

UChar32 pattern_scanner::peek() {
  for (bool in_comment = false; flags.comments && position_ < characters_.size(); ++position_) {
    const UChar32 next = get_character();
    in_comment = in_comment ? make_line_terminator_set(flags).contains(next) == 0 : next == '#';
    if (!in_comment && next != ' ' && (next < '\t' || next > '\r')) break;
  }
  return get_character();
}

UChar32 pattern_scanner::read() {
  const UChar32 next = peek();
  if (next != end_of_pattern) ++position_;
  return next;
}

bool pattern_scanner::skip(UChar32 expected) { return peek() == expected && read() == expected; }

UChar32 pattern_scanner::read_escaped() {
  if (position_ == characters_.size()) fail("ends with a backslash");
  return static_cast<UChar32>(characters_[position_++]);
}

std::string pattern_scanner::read_until(char closer) {
  const std::size_t end = characters_.find(closer, position_);
  if (end == std::u32string::npos) fail(fmt::format("lacks a closing '{}'", closer));
  const std::size_t start = std::exchange(position_, end + 1);
  return utf_to_utf<char>(characters_.substr(start, end - start));
}

std::optional<character_set> pattern_scanner::read_set_escape(UChar32 letter) {
  if (letter != 'p' && letter != 'P') return find_escape_set(letter, flags);
  const std::string name = skip('{') ? read_until('}') : utf_to_utf<char>(std::u32string(1, read()));
  auto set = find_property_set(name, flags);
  if (!set) {
    fail(
        fmt::format("has the unknown or unsupported property '\\p{{{}}}'; a script is written as in "
                    "'\\p{{IsGreek}}'",
                    printable(name, 40)));
  }
  if (letter == 'P') set->complement();
  return set;
}

std::optional<UChar32> pattern_scanner::read_digits(int base, int min_count, int max_count) {
  UChar32 value = 0;
  int count = 0;
  for (; count < max_count && peek() < 0x80 && u_digit(peek(), static_cast<std::int8_t>(base)) >= 0;
       ++count) {
    value = value * base + u_digit(read(), static_cast<std::int8_t>(base));
    if (value > UCHAR_MAX_VALUE) return std::nullopt;
  }
  return count >= min_count ? std::optional(value) : std::nullopt;
}

UChar32 pattern_scanner::read_unicode_escape() {
  const auto unit = read_digits(16, 4, 4);
  if (!unit) fail("has a '\\u' without four hexadecimal digits");
  const std::size_t end = position_;
  if (U16_IS_LEAD(*unit) && skip('\\') && skip('u')) {
    if (const auto trail = read_digits(16, 4, 4); trail && U16_IS_TRAIL(*trail))
      return U16_GET_SUPPLEMENTARY(*unit, *trail);
  }
  position_ = end;
  return *unit;
}

UChar32 pattern_scanner::read_literal_escape(UChar32 letter) {
  const auto byte = static_cast<char>(letter);
  if (letter >= 0x80 || !(characters::is_letter(byte) || characters::is_digit(byte))) return letter;
  if (const std::size_t index = std::string_view("aefnrt").find(byte); index != std::string_view::npos)
    return "\a\x1b\f\n\r\t"[index];
  std::optional<UChar32> character;
  if (letter == 'u') {
    character = read_unicode_escape();
  } else if (letter == '0') {
    character = read_digits(8, 1, peek() <= '3' ? 3 : 2);
  } else if (letter == 'c' && peek() != end_of_pattern) {
    character = read() ^ 0x40;
  } else if (letter == 'x') {
    const bool has_braces = skip('{');
    character = has_braces ? read_digits(16, 1, 32) : read_digits(16, 2, 2);
    if (has_braces && !skip('}')) character.reset();
  } else if (letter == 'N' && skip('{')) {
    UErrorCode status = U_ZERO_ERROR;
    character = u_charFromName(U_UNICODE_CHAR_NAME, read_until('}').c_str(), &status);
    if (U_FAILURE(status) != 0) character.reset();
  }
  if (!character) fail(fmt::format("has an invalid escape '\\{}'", byte));
  return *character;
}

character_set pattern_scanner::read_class(std::size_t depth) {
  if (depth > max_depth) fail(fmt::format("nests classes more than {} deep", max_depth));
  const bool is_negated = get_character() == '^' && read() == '^';
  character_set intersection(0, UCHAR_MAX_VALUE);
  character_set operand;
  bool is_operand_empty = true;
  bool has_intersection = false;
  for (bool is_first = true;; is_first = false) {
    if (peek() == end_of_pattern) fail("lacks a closing ']'");
    const bool is_last = !is_first && skip(']');
    if (!is_last && (peek() != '&' || get_character(1) != '&')) {
      const bool is_nested = peek() == '[';
      operand.addAll(read_class_item(depth));
      if (has_intersection && is_nested && peek() == '&' && get_character(1) != '&')
        fail(R"(has a single '&' after a class in an intersection; write '\&')");
      is_operand_empty = false;
      continue;
    }
    if (!is_last) position_ += 2;
    // What Java makes of these is an accident of its parser.
    if (is_operand_empty || (!is_last && peek() == '&')) fail("has a '&&' without a class on each side");
    intersection.retainAll(operand);
    if (is_last) return is_negated ? intersection.complement() : intersection;
    operand.clear();
    has_intersection = true;
    is_operand_empty = true;
  }
}

character_set pattern_scanner::read_class_item(std::size_t depth) {
  UChar32 first = read();
  if (first == '[') {
    reject_posix_class();
    return read_class(depth + 1);
  }
  if (first == '\\') {
    const UChar32 letter = read_escaped();
    // As a bound of a range, `\v` is the vertical tab.
    const bool is_vertical_tab = letter == 'v' && get_character() == '-';
    if (auto set = is_vertical_tab ? std::nullopt : read_set_escape(letter)) return *set;
    first = is_vertical_tab ? '\v' : read_literal_escape(letter);
  }
  if (peek() != '-' || get_character(1) == '[' || get_character(1) == ']')
    return make_literal_set(first, flags);
  read();
  UChar32 last = read();
  if (last == '\\') {
    const UChar32 letter = read_escaped();
    last = letter == 'v' ? '\v' : read_literal_escape(letter);
  }
  if (last < first) fail("has a range of characters that ends before it starts");
  return make_range_set(first, last, flags);
}

/// Java reads `[[:alpha:]]` as the characters of ":alpha", which is never what its author means.
void pattern_scanner::reject_posix_class() const {
  if (get_character() != ':') return;
  static const RE2 posix_class(R"(^:\^?([a-z]{4,6}):\])");
  if (std::string name;
      RE2::PartialMatch(utf_to_utf<char>(characters_.substr(position_, 10)), posix_class, &name))
    fail(fmt::format("has the POSIX class '[:{}:]', which Java lacks; write one like '\\p{{Alpha}}'", name));
}

}  // namespace weir::runtime::regex
