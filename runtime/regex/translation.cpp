#include "weir/runtime/regex/translation.hpp"

#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/core/characters.hpp"
#include "weir/runtime/regex/java_regex.hpp"
#include "weir/runtime/regex/pattern_scanner.hpp"

namespace weir::runtime::regex {
namespace {

/// Lengths and repetition counts saturate here.
constexpr std::uint64_t unbounded = std::uint64_t{1} << 31U;
constexpr std::size_t max_source_bytes = std::size_t{4} << 20U;
constexpr std::string_view any_character = R"([\x{0}-\x{10ffff}])";

/// The translation of a part of a pattern.
struct fragment {
  std::string re2{};
  std::string pcre2{};
  /// Of a match, in code points.
  std::uint64_t min_length = 0;
  std::uint64_t max_length = 0;
  /// Whether a quantifier can follow without parentheses.
  bool is_atom = false;
  bool has_variable_count = false;
  bool has_alternatives = false;
  bool has_line_break = false;

  void append_source(std::string_view source) {
    re2 += source;
    pcre2 += source;
  }

  void append_sources(const fragment& next) {
    re2 += next.re2;
    pcre2 += next.pcre2;
    has_variable_count |= next.has_variable_count;
    has_alternatives |= next.has_alternatives;
    has_line_break |= next.has_line_break;
  }

  void enclose(std::string_view opener) {
    re2.insert(0, opener);
    pcre2.insert(0, opener);
    append_source(")");
    is_atom = true;
  }
};

/// A recursive-descent parser that emits both engines' syntax.
class pattern_translator {
 public:
  pattern_translator(std::string_view pattern, bool shares_sets)
      : scanner_(pattern), shares_sets_(shares_sets), has_alternatives_(pattern.contains('|')) {}

  translated_pattern translate() && {
    fragment whole = read_alternatives(0);
    if (scanner_.skip(')')) scanner_.fail("has an unmatched ')'");
    // A reference to a group that does not exist is valid in Java, and never matches.
    std::string definitions;
    for (std::size_t i = result_.group_count; i < max_referenced_group_; ++i) definitions += "()";
    for (const auto& [source, index] : shared_sets_)
      definitions += fmt::format("(?<set{}>{})", index, source);
    result_.re2_source = std::move(whole.re2);
    result_.pcre2_source = definitions.empty() ? std::move(whole.pcre2)
                                               : fmt::format("(?:{})(?(DEFINE){})", whole.pcre2, definitions);
    return std::move(result_);
  }

 private:
  fragment read_alternatives(std::size_t depth) {
    fragment all = read_sequence(depth);
    while (scanner_.skip('|')) {
      const fragment next = read_sequence(depth);
      all.append_source("|");
      all.has_alternatives = true;
      all.append_sources(next);
      all.min_length = std::min(all.min_length, next.min_length);
      all.max_length = std::max(all.max_length, next.max_length);
      check_size(all);
    }
    return all;
  }

  fragment read_sequence(std::size_t depth) {
    fragment all;
    while (scanner_.peek() != pattern_scanner::end_of_pattern && scanner_.peek() != '|' &&
           scanner_.peek() != ')') {
      std::optional<fragment> next = read_atom(depth);
      if (!next) continue;
      read_quantifier(*next);
      all.append_sources(*next);
      all.min_length = std::min(all.min_length + next->min_length, unbounded);
      all.max_length = std::min(all.max_length + next->max_length, unbounded);
      check_size(all);
    }
    return all;
  }

  /// Nothing for a group that only sets flags.
  std::optional<fragment> read_atom(std::size_t depth) {
    // In Java, a count that follows no atom repeats the empty string.
    if (scanner_.peek() == '{') return fragment{};
    const pattern_flags& flags = scanner_.flags;
    switch (const UChar32 next = scanner_.read()) {
      case '(':
        return read_group(depth + 1);
      case '[':
        return make_set(scanner_.read_class());
      case '\\':
        return read_escape();
      case '.':
        return make_set((flags.dot_all ? character_set() : make_line_terminator_set(flags)).complement());
      case '^':
        return flags.multiline ? make_line_start() : fragment{"\\A", "\\A"};
      case '$':
        return make_line_end(flags.multiline);
      case '?':
      case '*':
      case '+':
        scanner_.fail(fmt::format("has a '{}' that repeats nothing", static_cast<char>(next)));
      default:
        return make_set(make_literal_set(next, flags));
    }
  }

  bool is_at_digit() { return scanner_.peek() >= '0' && scanner_.peek() <= '9'; }

  std::uint64_t read_count() {
    if (!is_at_digit()) scanner_.fail(R"(has a '{' that starts no repetition count; write '\{' for a brace)");
    std::uint64_t count = 0;
    while (is_at_digit()) {
      count = 10 * count + (scanner_.read() - '0');
      if (count >= unbounded) scanner_.fail("has a repetition count that is too large");
    }
    return count;
  }

  void read_quantifier(fragment& body) {
    std::uint64_t min_count = 0;
    std::uint64_t max_count = unbounded;
    if (scanner_.skip('?')) {
      max_count = 1;
    } else if (scanner_.skip('+')) {
      min_count = 1;
    } else if (scanner_.skip('{')) {
      min_count = read_count();
      max_count = !scanner_.skip(',') ? min_count : scanner_.peek() == '}' ? unbounded : read_count();
      if (!scanner_.skip('}')) scanner_.fail("lacks a closing '}'");
      if (max_count < min_count) scanner_.fail("has a repetition count whose maximum is below its minimum");
    } else if (!scanner_.skip('*')) {
      return;
    }
    const bool is_lazy = scanner_.skip('?');
    const bool is_possessive = !is_lazy && scanner_.skip('+');
    // Java does not backtrack into these iterations, so `\R{2}` does not match one CR LF.
    const bool is_line_break_loop = body.has_line_break && !body.has_alternatives && !body.has_variable_count;
    if ((is_possessive && min_count > 1) || (is_line_break_loop && (max_count > 1 || !body.is_atom)))
      make_atomic(body);
    if (!body.is_atom) body.enclose("(?:");
    body.append_source(max_count == unbounded   ? fmt::format("{{{},}}", min_count)
                       : max_count == min_count ? fmt::format("{{{}}}", min_count)
                                                : fmt::format("{{{},{}}}", min_count, max_count));
    if (is_lazy) body.append_source("?");
    if (is_possessive) make_atomic(body);
    result_.features.repeats_empty_match |= body.min_length == 0 && max_count > 1;
    body.has_variable_count |= min_count != max_count || max_count == 0;
    body.min_length = std::min(body.min_length * min_count, unbounded);
    body.max_length = std::min(body.max_length * max_count, unbounded);
  }

  void make_atomic(fragment& body) {
    body.enclose("(?>");
    result_.features.needs_backtracking = true;
  }

  std::optional<fragment> read_group(std::size_t depth) {
    if (depth > pattern_scanner::max_depth)
      scanner_.fail(fmt::format("nests groups more than {} deep", pattern_scanner::max_depth));
    const pattern_flags outer_flags = scanner_.flags;
    const std::string_view opener = read_group_opener();
    if (opener.empty()) return std::nullopt;
    fragment body = read_alternatives(depth);
    if (!scanner_.skip(')')) scanner_.fail("lacks a closing ')'");
    scanner_.flags = outer_flags;
    result_.features.needs_backtracking |= opener != "(" && opener != "(?:";
    if (opener.starts_with("(?<")) return make_look_behind(std::move(body), opener);
    body.enclose(opener);
    if (opener == "(?=" || opener == "(?!") return fragment{.pcre2 = std::move(body.pcre2)};
    return body;
  }

  /// Returns the opener in PCRE2's syntax. It is empty if the group only sets flags, and has ended.
  std::string_view read_group_opener() {
    if (scanner_.skip('?')) {
      if (scanner_.skip('=')) return "(?=";
      if (scanner_.skip('!')) return "(?!";
      if (scanner_.skip('>')) return "(?>";
      // Python's form of a named group is invalid in Java, so it cannot have another meaning.
      const bool is_python_group = scanner_.skip('P');
      if (!scanner_.skip('<')) {
        if (is_python_group) scanner_.fail("has '(?P' without '<'; write a back-reference as '\\k<name>'");
        return read_flags() == ':' ? "(?:" : "";
      }
      if (!is_python_group && scanner_.skip('=')) return "(?<=";
      if (!is_python_group && scanner_.skip('!')) return "(?<!";
      const std::string name = read_group_name(is_python_group);
      if (!result_.group_indexes.emplace(name, result_.group_count + 1).second)
        scanner_.fail(fmt::format("has two groups named '{}'", name));
    }
    ++result_.group_count;
    return "(";
  }

  std::string read_group_name(bool is_python_group = false) {
    std::string name = scanner_.read_until('>');
    const auto is_alphanumeric = [is_python_group](char byte) {
      return characters::is_letter(byte) || characters::is_digit(byte) || (is_python_group && byte == '_');
    };
    if (name.empty() || (!is_python_group && !characters::is_letter(name[0])) ||
        !std::ranges::all_of(name, is_alphanumeric)) {
      scanner_.fail(
          fmt::format("has the group name '{}', which is not a letter followed by letters and digits",
                      printable(name, 40)));
    }
    return name;
  }

  /// Returns the ':' or ')' that follows them.
  UChar32 read_flags() {
    pattern_flags& flags = scanner_.flags;
    static constexpr std::pair<UChar32, bool pattern_flags::*> flag_letters[] = {
        {'i', &pattern_flags::case_insensitive}, {'d', &pattern_flags::unix_lines},
        {'m', &pattern_flags::multiline},        {'s', &pattern_flags::dot_all},
        {'u', &pattern_flags::unicode_case},     {'x', &pattern_flags::comments},
        {'U', &pattern_flags::unicode_classes},  {'U', &pattern_flags::unicode_case},
    };
    for (bool is_enabled = true;;) {
      const UChar32 next = scanner_.read();
      if (next == ':' || next == ')') return next;
      bool is_known = next == '-' && std::exchange(is_enabled, false);
      for (const auto& [letter, flag] : flag_letters) {
        if (letter != next) continue;
        flags.*flag = is_enabled;
        is_known = true;
      }
      if (is_known) continue;
      scanner_.fail(next == 'c' ? "has the flag '(?c)' for canonical equivalence, which is not supported"
                                : "has a '(?' that starts neither a group of Java nor its flags 'idmsuxU'");
    }
  }

  fragment read_escape() {
    const UChar32 letter = scanner_.read_escaped();
    if (letter >= '1' && letter <= '9') {
      // Further digits count only while they name a group that has been opened.
      std::size_t index = letter - '0';
      while (is_at_digit() && 10 * index + (scanner_.peek() - '0') <= result_.group_count)
        index = 10 * index + (scanner_.read() - '0');
      return make_back_reference(index);
    }
    switch (letter) {
      case 'A':
        return {"\\A", "\\A"};
      case 'z':
        return {"\\z", "\\z"};
      case 'Z':
        return make_line_end(false);
      case 'b':
      case 'B':
        return make_word_boundary(letter == 'B');
      case 'G':
        result_.features.needs_backtracking = true;
        return {.pcre2 = make_callout(callout_kind::previous_match_end, 0)};
      case 'X':
        result_.features.needs_backtracking = true;
        return {.pcre2 = "\\X", .min_length = 1, .max_length = unbounded};
      case 'R': {
        const std::string source = fmt::format(R"((?:\r\n|{}))", format_set(*find_escape_set('v', {})));
        return {.re2 = source, .pcre2 = source, .min_length = 1, .max_length = 2, .has_line_break = true};
      }
      case 'k': {
        if (!scanner_.skip('<')) scanner_.fail("has a '\\k' without a group name in '<' and '>'");
        const std::string name = read_group_name();
        const auto found = result_.group_indexes.find(name);
        if (found == result_.group_indexes.end())
          scanner_.fail(fmt::format("refers to the group '{}' before it is defined", name));
        return make_back_reference(found->second);
      }
      default:
        if (const auto set = scanner_.read_set_escape(letter)) return make_set(*set);
        return make_set(make_literal_set(scanner_.read_literal_escape(letter), scanner_.flags));
    }
  }

  fragment make_set(const character_set& set) {
    constexpr std::int32_t max_inline_ranges = 16;
    const std::string source = format_set(set);
    fragment atom{source, source, 1, 1, true};
    // RE2 reads `[Kk]` as `(?i:k)`, and gets that wrong when it merges alternatives. A third member, which no
    // UTF-8 text contains, prevents that.
    if (has_alternatives_ && set.size() == 2 && source.starts_with('['))
      atom.re2.insert(source.size() - 1, R"(\x{d800})");
    if (shares_sets_ && set.getRangeCount() > max_inline_ranges)
      atom.pcre2 = fmt::format("(?&set{})", shared_sets_.emplace(source, shared_sets_.size()).first->second);
    return atom;
  }

  /// No line starts or ends between the two characters of CR LF.
  std::string_view get_crlf_guard() const { return scanner_.flags.unix_lines ? "" : R"((?!(?<=\r)\n))"; }

  fragment make_line_start() {
    result_.features.has_line_anchor = true;
    const std::string others = format_set(make_line_terminator_set(scanner_.flags).complement());
    return {"(?m:^)", fmt::format(R"((?<!{})(?!\z){})", others, get_crlf_guard())};
  }

  fragment make_line_end(bool is_multiline) {
    (is_multiline ? result_.features.has_line_anchor : result_.features.has_end_anchor) = true;
    const std::string terminator = format_set(make_line_terminator_set(scanner_.flags));
    if (is_multiline) return {"(?m:$)", fmt::format(R"((?={}|\z){})", terminator, get_crlf_guard())};
    return {"\\z", fmt::format(R"((?=(?:{}{}|)\z){})", scanner_.flags.unix_lines ? "" : R"(\r\n|)",
                               terminator, get_crlf_guard())};
  }

  fragment make_word_boundary(bool is_negated) {
    if (scanner_.peek() == '{' && scanner_.get_character(1) == 'g')
      scanner_.fail("has the grapheme boundary '\\b{g}', which is not supported");
    result_.features.has_word_boundary = true;
    return {is_negated ? "\\B" : "\\b",
            make_callout(is_negated ? callout_kind::not_word_boundary : callout_kind::word_boundary,
                         scanner_.flags.unicode_classes ? 1 : 0)};
  }

  fragment make_back_reference(std::size_t index) {
    result_.features.needs_backtracking = true;
    max_referenced_group_ = std::max(max_referenced_group_, index);
    std::string source = fmt::format("\\g{{{}}}", index);
    if (scanner_.flags.case_insensitive) {
      source = fmt::format("(?i:{})", source);
      if (!scanner_.flags.unicode_case) source += make_callout(callout_kind::ascii_back_reference, index);
    }
    return {.pcre2 = std::move(source), .max_length = unbounded};
  }

  /// PCRE2 looks behind only by a fixed length. So for each length, from the shortest as in Java, this steps
  /// back, matches `body` forwards, and checks that it ends where the look-behind started.
  fragment make_look_behind(fragment body, std::string_view opener) {
    if (body.max_length == unbounded)
      scanner_.fail(
          "has a look-behind without a maximum length; write a count such as '{1,50}' for '+' or '*'");
    if (!body.has_variable_count && body.min_length == body.max_length) {
      body.enclose(opener);
      return {.pcre2 = std::move(body.pcre2)};
    }
    const std::size_t index = result_.look_behind_count++;
    fragment whole{.pcre2 = make_callout(callout_kind::look_behind_start, index)};
    whole.pcre2 += opener == "(?<=" ? "(?=(?" : "(?!(?";
    for (std::uint64_t length = body.min_length; length <= body.max_length; ++length) {
      // `(?|` gives the groups of every copy the same numbers.
      whole.pcre2 += fmt::format("|(?<=(?=(?:{}){}){}{{{}}})", body.pcre2,
                                 make_callout(callout_kind::look_behind_end, index), any_character, length);
      check_size(whole);
    }
    whole.pcre2 += "))";
    return whole;
  }

  std::string make_callout(callout_kind kind, std::size_t number) {
    result_.has_callouts = true;
    return fmt::format("(?C{{{}{}}})", std::to_underlying(kind), number);
  }

  void check_size(const fragment& part) const {
    if (std::max(part.re2.size(), part.pcre2.size()) > max_source_bytes) scanner_.fail("is too large");
  }

  pattern_scanner scanner_;
  bool shares_sets_;
  bool has_alternatives_;
  /// From the source of a class to the number in its subroutine's name.
  std::map<std::string, std::size_t> shared_sets_;
  std::size_t max_referenced_group_ = 0;
  translated_pattern result_;
};

}  // namespace

translated_pattern translate_pattern(std::string_view pattern, bool shares_sets) {
  return pattern_translator(pattern, shares_sets).translate();
}

void throw_pattern_error(std::string_view pattern, std::string_view cause) {
  throw regex_error(fmt::format("the regular expression '{}' {}", printable(pattern, 80), cause));
}

}  // namespace weir::runtime::regex
