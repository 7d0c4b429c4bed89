#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <unicode/uniset.h>

// The sets of code points that Java's literals, ranges, escapes and properties denote.

namespace weir::runtime::regex {

using character_set = icu::UnicodeSet;

/// Java's inline flags.
struct pattern_flags {
  bool case_insensitive = false;
  bool unix_lines = false;
  bool multiline = false;
  bool dot_all = false;
  bool unicode_case = false;
  bool comments = false;
  bool unicode_classes = false;
};

character_set make_literal_set(UChar32 literal, const pattern_flags& flags);
character_set make_range_set(UChar32 first, UChar32 last, const pattern_flags& flags);
character_set make_line_terminator_set(const pattern_flags& flags);

/// For the letter of `\d`, `\h`, `\s`, `\v` or `\w`, or of their complements.
std::optional<character_set> find_escape_set(UChar32 letter, const pattern_flags& flags);

/// For the name in `\p{name}`.
std::optional<character_set> find_property_set(std::string_view name, const pattern_flags& flags);

/// A literal or a class in the syntax that RE2 and PCRE2 share.
std::string format_set(character_set set);

/// Java 17's `\b`, at a byte offset.
bool is_word_boundary(std::string_view text, std::size_t offset, bool unicode_classes);

}  // namespace weir::runtime::regex
