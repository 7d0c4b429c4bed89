#pragma once

#include <map>
#include <string>
#include <string_view>

namespace weir::runtime::regex {

/// The constructs of a pattern that RE2 cannot run, or runs as Java does only on some texts.
struct pattern_features {
  /// Look-around, a back-reference, an atomic group, a possessive quantifier, `\G` or `\X`.
  bool needs_backtracking = false;
  /// `$` or `\Z`, which also match before a final line terminator.
  bool has_end_anchor = false;
  /// `^` or `$` under `(?m)`. RE2's only line terminator is `\n`.
  bool has_line_anchor = false;
  /// `\b` or `\B`. RE2's only word characters are ASCII.
  bool has_word_boundary = false;
  /// A loop whose body can match the empty string. RE2 then finds a match, but maybe not the same one.
  bool repeats_empty_match = false;

  bool operator==(const pattern_features&) const = default;
};

/// The assertions that PCRE2 lacks. Each is a callout `(?C{xN})`, with this character and a number.
enum class callout_kind : char {
  /// N is 1 under `(?U)`.
  word_boundary = 'b',
  not_word_boundary = 'B',
  previous_match_end = 'G',
  /// Saves the position at which the variable-length look-behind N must end.
  look_behind_start = 's',
  look_behind_end = 'e',
  /// The preceding text equals group N except for the case of ASCII letters.
  ascii_back_reference = 'r',
};

struct translated_pattern {
  std::string re2_source;
  std::string pcre2_source;
  pattern_features features;
  std::size_t group_count = 0;
  std::map<std::string, std::size_t, std::less<>> group_indexes;
  std::size_t look_behind_count = 0;
  bool has_callouts = false;
};

/// Translates Java's syntax. Flags and character classes are resolved here, so no engine interprets them.
/// With `shares_sets`, `pcre2_source` defines each large class once: slower, but smaller. Throws regex_error.
translated_pattern translate_pattern(std::string_view pattern, bool shares_sets = false);

[[noreturn]] void throw_pattern_error(std::string_view pattern, std::string_view cause);

}  // namespace weir::runtime::regex
