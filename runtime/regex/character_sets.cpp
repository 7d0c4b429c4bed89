#include "weir/runtime/regex/character_sets.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include <boost/locale/utf.hpp>
#include <fmt/core.h>
#include <unicode/uchar.h>

#include "weir/runtime/core/characters.hpp"

namespace weir::runtime::regex {
namespace {

struct named_set {
  std::string_view name;
  /// The inside of a set in ICU's syntax.
  std::string_view members;
  /// The same under `(?i)`, if that differs.
  std::string_view case_insensitive_members{};
};

constexpr std::string_view cased_members = "[:Lowercase:][:Uppercase:][:Lt:]";

/// Case-sensitive names, with or without the prefix `Is`. General categories are looked up in ICU.
constexpr named_set java_sets[] = {
    {"Lu", "[:Lu:]", "[:LC:]"},
    {"Ll", "[:Ll:]", "[:LC:]"},
    {"Lt", "[:Lt:]", "[:LC:]"},
    {"LD", "[:L:][:Nd:]"},
    {"L1", R"(\x00-\xff)"},
    {"all", "[:Any:]"},
    {"ASCII", R"(\x00-\x7f)"},
    {"Alnum", "a-zA-Z0-9"},
    {"Alpha", "a-zA-Z"},
    {"Blank", R"(\x20\x09)"},
    {"Cntrl", R"(\x00-\x1f\x7f)"},
    {"Digit", "0-9"},
    {"Graph", R"(\x21-\x7e)"},
    {"Lower", "a-z", "a-zA-Z"},
    {"Print", R"(\x20-\x7e)"},
    {"Punct", R"([\x21-\x7e]-[a-zA-Z0-9])"},
    {"Space", R"(\x20\x09-\x0d)"},
    {"Upper", "A-Z", "a-zA-Z"},
    {"XDigit", "0-9a-fA-F"},
    {"javaAlphabetic", "[:Alphabetic:]"},
    {"javaDefined", "[:^Cn:]"},
    {"javaDigit", "[:Nd:]"},
    {"javaIdeographic", "[:Ideographic:]"},
    {"javaISOControl", "[:Cc:]"},
    {"javaLetter", "[:L:]"},
    {"javaLetterOrDigit", "[:L:][:Nd:]"},
    {"javaLowerCase", "[:Lowercase:]", cased_members},
    {"javaMirrored", "[:Bidi_Mirrored:]"},
    {"javaSpaceChar", "[:Z:]"},
    {"javaTitleCase", "[:Lt:]", cased_members},
    {"javaUpperCase", "[:Uppercase:]", cased_members},
    {"javaWhitespace", R"([[:Z:]\x09-\x0d\x1c-\x1f]-[\xa0\u2007\u202f])"},
};

/// Names in any letter case, with the prefix `Is` or under `(?U)`.
constexpr named_set unicode_posix_sets[] = {
    {"ALNUM", "[:Alphabetic:][:Nd:]"},
    {"ALPHA", "[:Alphabetic:]"},
    {"BLANK", R"([:Zs:]\x09)"},
    {"CNTRL", "[:Cc:]"},
    {"DIGIT", "[:Nd:]"},
    {"GRAPH", "^[:Z:][:Cc:][:Cs:][:Cn:]"},
    {"LOWER", "[:Lowercase:]", cased_members},
    {"PRINT", "^[:Zl:][:Zp:][:Cc:][:Cs:][:Cn:]"},
    {"PUNCT", "[:P:]"},
    {"SPACE", "[:White_Space:]"},
    {"UPPER", "[:Uppercase:]", cased_members},
    {"XDIGIT", "[:Nd:][:Hex_Digit:]"},
};

/// Names in any letter case, with the prefix `Is`.
constexpr named_set unicode_binary_sets[] = {
    {"ALPHABETIC", "[:Alphabetic:]"},
    {"ASSIGNED", "[:^Cn:]"},
    {"CONTROL", "[:Cc:]"},
    {"HEXDIGIT", "[:Nd:][:Hex_Digit:]"},
    {"IDEOGRAPHIC", "[:Ideographic:]"},
    {"JOINCONTROL", "[:Join_Control:]"},
    {"LETTER", "[:L:]"},
    {"LOWERCASE", "[:Lowercase:]", cased_members},
    {"NONCHARACTERCODEPOINT", "[:Noncharacter_Code_Point:]"},
    {"PUNCTUATION", "[:P:]"},
    {"TITLECASE", "[:Lt:]", cased_members},
    {"UPPERCASE", "[:Uppercase:]", cased_members},
    {"WHITESPACE", "[:White_Space:]"},
    {"WORD", "[:Alphabetic:][:M:][:Nd:][:Pc:][:Join_Control:]"},
};

character_set parse_icu_set(std::string_view members) {
  UErrorCode status = U_ZERO_ERROR;
  return {icu::UnicodeString::fromUTF8(fmt::format("[{}]", members)), status};
}

std::optional<character_set> find_named_set(std::span<const named_set> sets, std::string_view name,
                                            const pattern_flags& flags) {
  const auto found = std::ranges::find(sets, name, &named_set::name);
  if (found == sets.end()) return std::nullopt;
  const bool ignores_case = flags.case_insensitive && !found->case_insensitive_members.empty();
  return parse_icu_set(ignores_case ? found->case_insensitive_members : found->members);
}

std::optional<character_set> find_icu_set(UProperty property, std::string_view value_name) {
  const std::int32_t value = u_getPropertyValueEnum(property, std::string(value_name).c_str());
  if (value == UCHAR_INVALID_CODE) return std::nullopt;
  UErrorCode status = U_ZERO_ERROR;
  return character_set().applyIntPropertyValue(property, value, status);
}

std::optional<character_set> find_java_set(std::string_view name, const pattern_flags& flags) {
  return find_named_set(java_sets, name, flags).or_else([&] {
    return name.size() <= 2 ? find_icu_set(UCHAR_GENERAL_CATEGORY_MASK, name) : std::nullopt;
  });
}

struct case_mapping {
  UChar32 character;
  UChar32 upper;
  /// The lower case of `upper`, by which Java compares.
  UChar32 folded;
};

case_mapping make_case_mapping(UChar32 character) {
  return {character, u_toupper(character), u_tolower(u_toupper(character))};
}

std::span<const case_mapping> get_case_mappings() {
  static const std::vector<case_mapping> mappings = [] {
    std::vector<case_mapping> all;
    const character_set cased = parse_icu_set("[:Changes_When_Casemapped:]");
    for (std::int32_t i = 0; i < cased.getRangeCount(); ++i) {
      for (UChar32 next = cased.getRangeStart(i); next <= cased.getRangeEnd(i); ++next)
        all.push_back(make_case_mapping(next));
    }
    return all;
  }();
  return mappings;
}

std::string format_code_point(UChar32 character) {
  const auto byte = static_cast<char>(character);
  const bool is_plain = character < 0x80 && (characters::is_letter(byte) || characters::is_digit(byte));
  return is_plain ? std::string(1, byte) : fmt::format("\\x{{{:x}}}", character);
}

/// Negative for empty text, and for bytes that are not UTF-8.
UChar32 decode_first(std::string_view text) {
  const auto* next = text.begin();
  return static_cast<UChar32>(boost::locale::utf::utf_traits<char>::decode(next, text.end()));
}

/// Whether the last character of `text` belongs to a word. A non-spacing mark does if its base does.
bool ends_in_word(std::string_view text, bool unicode_classes) {
  UChar32 last = decode_first(characters::last(text));
  if (unicode_classes) {
    static const character_set word = *find_named_set(unicode_binary_sets, "WORD", {});
    return word.contains(last) != 0;
  }
  if (last == '_') return true;
  while (u_charType(last) == U_NON_SPACING_MARK) {
    text.remove_suffix(characters::last(text).size());
    last = decode_first(characters::last(text));
  }
  return u_isalnum(last) != 0;
}

}  // namespace

character_set make_literal_set(UChar32 literal, const pattern_flags& flags) {
  if (!flags.case_insensitive || !flags.unicode_case) return make_range_set(literal, literal, flags);
  character_set set(literal, literal);
  const case_mapping own = make_case_mapping(literal);
  if (own.upper == own.folded) return set;
  for (const case_mapping& other : get_case_mappings()) {
    if (other.folded == own.folded) set.add(other.character);
  }
  return set;
}

character_set make_range_set(UChar32 first, UChar32 last, const pattern_flags& flags) {
  character_set set(first, last);
  if (!flags.case_insensitive) return set;
  const auto is_in_range = [=](UChar32 character) { return character >= first && character <= last; };
  if (flags.unicode_case) {
    for (const case_mapping& other : get_case_mappings()) {
      if (is_in_range(other.upper) || is_in_range(other.folded)) set.add(other.character);
    }
  } else {
    for (UChar32 lower = 'a', upper = 'A'; lower <= 'z'; ++lower, ++upper) {
      if (is_in_range(lower) || is_in_range(upper)) set.add(lower).add(upper);
    }
  }
  return set;
}

character_set make_line_terminator_set(const pattern_flags& flags) {
  character_set set('\n', '\n');
  return flags.unix_lines ? set : set.add('\r').add(0x85).add(0x2028, 0x2029);
}

std::optional<character_set> find_escape_set(UChar32 letter, const pattern_flags& flags) {
  if (letter >= 'A' && letter <= 'Z') {
    return find_escape_set(u_tolower(letter), flags).transform([](character_set set) {
      return character_set(set.complement());
    });
  }
  switch (letter) {
    case 'd':
      return find_property_set("Digit", flags);
    case 's':
      return find_property_set("Space", flags);
    case 'w':
      return flags.unicode_classes ? find_property_set("IsWord", flags) : parse_icu_set("a-zA-Z0-9_");
    case 'h':
      return parse_icu_set(R"(\x20\x09\xa0\u1680\u180e\u2000-\u200a\u202f\u205f\u3000)");
    case 'v':
      return parse_icu_set(R"(\x0a-\x0d\x85\u2028\u2029)");
    default:
      return std::nullopt;
  }
}

std::optional<character_set> find_property_set(std::string_view name, const pattern_flags& flags) {
  if (const std::size_t equals = name.find('='); equals != std::string_view::npos) {
    const std::string key = characters::ascii_upper(name.substr(0, equals));
    const std::string_view value = name.substr(equals + 1);
    if (key == "SC" || key == "SCRIPT") return find_icu_set(UCHAR_SCRIPT, value);
    if (key == "BLK" || key == "BLOCK") return find_icu_set(UCHAR_BLOCK, value);
    return key == "GC" || key == "GENERAL_CATEGORY" ? find_java_set(value, flags) : std::nullopt;
  }
  if (name.starts_with("In")) return find_icu_set(UCHAR_BLOCK, name.substr(2));
  if (name.starts_with("Is")) {
    name.remove_prefix(2);
    std::string upper = characters::ascii_upper(name);
    std::erase(upper, '_');
    return find_named_set(unicode_binary_sets, upper, flags)
        .or_else([&] { return find_named_set(unicode_posix_sets, upper, flags); })
        .or_else([&] { return find_java_set(name, flags); })
        .or_else([&] { return find_icu_set(UCHAR_SCRIPT, name); });
  }
  if (flags.unicode_classes) {
    if (auto set = find_named_set(unicode_posix_sets, characters::ascii_upper(name), flags)) return set;
  }
  return find_java_set(name, flags);
}

std::string format_set(character_set set) {
  // UTF-8 has no surrogates, and PCRE2 rejects them as the bounds of a range.
  const bool is_negated = set.contains(UCHAR_MAX_VALUE) != 0;
  if (is_negated) set.complement();
  set.remove(0xd800, 0xdfff);
  if (set.isEmpty() != 0) return is_negated ? R"([\x{0}-\x{10ffff}])" : R"([^\x{0}-\x{10ffff}])";
  if (set.size() == 1 && !is_negated) return format_code_point(set.charAt(0));
  std::string source = is_negated ? "[^" : "[";
  for (std::int32_t i = 0; i < set.getRangeCount(); ++i) {
    source += format_code_point(set.getRangeStart(i));
    if (set.getRangeEnd(i) != set.getRangeStart(i)) source += '-' + format_code_point(set.getRangeEnd(i));
  }
  return source + ']';
}

bool is_word_boundary(std::string_view text, std::size_t offset, bool unicode_classes) {
  const std::size_t next_size = characters::first(text.substr(offset), 1).size();
  const bool precedes_word =
      next_size > 0 && ends_in_word(text.substr(0, offset + next_size), unicode_classes);
  return ends_in_word(text.substr(0, offset), unicode_classes) != precedes_word;
}

}  // namespace weir::runtime::regex
