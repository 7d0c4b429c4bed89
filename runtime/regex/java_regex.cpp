#include "weir/runtime/regex/java_regex.hpp"

#include <algorithm>

#include <boost/container/small_vector.hpp>
#include <re2/re2.h>

#include "weir/runtime/core/characters.hpp"
#include "weir/runtime/regex/backtracking_regex.hpp"
#include "weir/runtime/regex/translation.hpp"

namespace weir::runtime {
namespace {

/// A null `data()` would make an empty group look like one that did not participate.
std::string_view ensure_non_null(std::string_view text) { return text.empty() ? "" : text; }

}  // namespace

class java_regex::engines {
 public:
  explicit engines(std::string_view pattern) : translation(regex::translate_pattern(pattern)) {
    const regex::pattern_features& features = translation.features;
    if (!features.needs_backtracking) {
      linear_.emplace(translation.re2_source, RE2::Quiet);
      // RE2 has lower limits on repetition counts.
      if (!linear_->ok()) linear_.reset();
    }
    if (!linear_ || features != regex::pattern_features{}) backtracking_.emplace(pattern, translation);
  }

  const regex::translated_pattern translation;

  /// Whether RE2 gives Java's result on `text`.
  bool can_use_re2(std::string_view text, bool needs_groups) const {
    if (!backtracking_) return true;
    const regex::pattern_features& features = translation.features;
    if (!linear_ || (needs_groups && features.repeats_empty_match)) return false;
    static constexpr std::string_view other_terminators[] = {"\r", "\u0085", "\u2028", "\u2029"};
    if (features.has_end_anchor || features.has_line_anchor) {
      if (text.ends_with('\n') || (features.has_line_anchor && text.empty())) return false;
      for (const std::string_view terminator : other_terminators) {
        if (features.has_line_anchor ? text.contains(terminator) : text.ends_with(terminator)) return false;
      }
    }
    return !features.has_word_boundary ||
           std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
  }

  bool search(const regex::search_request& request, bool use_re2, group_span groups) const {
    if (!use_re2) return backtracking_->search(request, groups);
    const std::string_view text = request.text;
    boost::container::small_vector<re2::StringPiece, 8> pieces(groups.size());
    if (!linear_->Match({text.data(), text.size()}, request.start, text.size(),
                        request.is_full_match ? RE2::ANCHOR_BOTH : RE2::UNANCHORED, pieces.data(),
                        static_cast<int>(pieces.size()))) {
      return false;
    }
    for (std::size_t i = 0; i < groups.size(); ++i) groups[i] = {pieces[i].data(), pieces[i].size()};
    return true;
  }

 private:
  std::optional<RE2> linear_;
  /// Empty if RE2 is exact on every text.
  std::optional<regex::backtracking_regex> backtracking_;
};

java_regex::java_regex(std::string_view pattern) : engines_(std::make_shared<const engines>(pattern)) {}

std::size_t java_regex::get_group_count() const { return engines_->translation.group_count; }

std::optional<std::size_t> java_regex::find_group_index(std::string_view name) const {
  const auto& indexes = engines_->translation.group_indexes;
  const auto found = indexes.find(name);
  return found == indexes.end() ? std::nullopt : std::optional(found->second);
}

bool java_regex::matches(std::string_view text) const {
  return engines_->search({.text = ensure_non_null(text), .is_full_match = true},
                          engines_->can_use_re2(text, false), {});
}

bool java_regex::find(std::string_view text, group_span groups) const {
  return engines_->search({.text = ensure_non_null(text)}, engines_->can_use_re2(text, !groups.empty()),
                          groups);
}

void java_regex::for_each_match(std::string_view text, group_span groups,
                                const std::function<void(std::size_t, std::size_t)>& visit) const {
  const bool use_re2 = engines_->can_use_re2(text, true);
  regex::search_request request{.text = ensure_non_null(text)};
  while (request.start <= text.size() && engines_->search(request, use_re2, groups)) {
    const std::size_t start = groups[0].data() - request.text.data();
    const std::size_t end = start + groups[0].size();
    visit(start, end);
    request.previous_end = request.start = end;
    if (start == end) request.start += std::max(characters::first(text.substr(end), 1).size(), 1UZ);
  }
}

}  // namespace weir::runtime
