#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "weir/runtime/core/error.hpp"

namespace weir::runtime {

/// A pattern is invalid or unsupported, or a match exceeded the backtracking limits.
class regex_error : public data_error {
 public:
  using data_error::data_error;
};

/// A regular expression of Java 17's `java.util.regex.Pattern`, for UTF-8 text. RE2 runs it in linear time
/// wherever that gives Java's result, and PCRE2 runs the rest under a step limit.
///
/// Cheap to copy, and safe to share between threads. The constructor and every search throw regex_error.
class java_regex {
 public:
  /// Index 0 is the whole match. A group that did not participate has a null `data()`.
  using group_span = std::span<std::string_view>;

  explicit java_regex(std::string_view pattern);

  std::size_t get_group_count() const;
  std::optional<std::size_t> find_group_index(std::string_view name) const;

  /// Whether all of `text` matches, as in `Matcher.matches`.
  bool matches(std::string_view text) const;

  /// Finds the first match, and fills `groups`, which may be empty.
  bool find(std::string_view text, group_span groups = {}) const;

  /// Fills `groups`, which must not be empty, and calls `visit(start, end)` with each match's byte offsets.
  void for_each_match(std::string_view text, group_span groups,
                      const std::function<void(std::size_t, std::size_t)>& visit) const;

 private:
  class engines;
  std::shared_ptr<const engines> engines_;
};

}  // namespace weir::runtime
