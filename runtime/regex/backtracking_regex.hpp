#pragma once

#include "weir/runtime/regex/java_regex.hpp"
#include "weir/runtime/regex/translation.hpp"

namespace weir::runtime::regex {

struct search_request {
  std::string_view text;
  std::size_t start = 0;
  /// The offset at which `\G` matches.
  std::size_t previous_end = 0;
  bool is_full_match = false;
};

/// A translated pattern, compiled by PCRE2.
class backtracking_regex {
 public:
  backtracking_regex(std::string_view pattern, const translated_pattern& translation);

  /// Throws regex_error beyond the step limit or the stack limit.
  bool search(const search_request& request, java_regex::group_span groups) const;

 private:
  struct program;

  std::string pattern_;
  std::size_t look_behind_count_;
  std::shared_ptr<const program> program_;
};

}  // namespace weir::runtime::regex
