#pragma once

#include "weir/runtime/regex/character_sets.hpp"

namespace weir::runtime::regex {

/// Reads the characters, escapes and character classes of a Java pattern. Throws regex_error.
class pattern_scanner {
 public:
  static constexpr UChar32 end_of_pattern = -1;
  /// Of groups, and of classes.
  static constexpr std::size_t max_depth = 100;

  explicit pattern_scanner(std::string_view pattern);

  pattern_flags flags;

  // Under `(?x)`, these three first skip white space and comments.
  UChar32 peek();
  UChar32 read();
  bool skip(UChar32 expected);

  /// Skips nothing.
  UChar32 get_character(std::size_t lookahead = 0) const;
  /// The character after a backslash.
  UChar32 read_escaped();
  /// The text up to `closer`, which is consumed.
  std::string read_until(char closer);

  /// For the escape that starts with `letter`, if it denotes a class, as `\d` and `\p{L}` do.
  std::optional<character_set> read_set_escape(UChar32 letter);
  /// For the escape that starts with `letter`, which must denote one character.
  UChar32 read_literal_escape(UChar32 letter);
  /// Follows the opening bracket.
  character_set read_class(std::size_t depth = 0);

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  std::optional<UChar32> read_digits(int base, int min_count, int max_count);
  UChar32 read_unicode_escape();
  character_set read_class_item(std::size_t depth);
  void reject_posix_class() const;

  std::string_view pattern_;
  /// With each `\Q...\E` replaced by escapes.
  std::u32string characters_;
  std::size_t position_ = 0;
};

}  // namespace weir::runtime::regex
