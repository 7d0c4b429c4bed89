#include <array>

#include <fmt/core.h>
#include <re2/re2.h>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/core/characters.hpp"
#include "weir/runtime/expressions/call.hpp"
#include "weir/runtime/expressions/function_table.hpp"
#include "weir/runtime/expressions/map_builder.hpp"
#include "weir/runtime/regex/java_regex.hpp"

namespace weir::runtime::functions {
namespace {

using text = std::string_view;

using regex_groups = std::vector<text>;

/// A java_regex that throws value_error, as every function does.
class regex {
 public:
  explicit regex(text pattern) : compiled_(convert_errors([pattern] { return java_regex(pattern); })) {}

  std::int64_t get_group_count() const { return static_cast<std::int64_t>(compiled_.get_group_count()); }
  std::optional<std::size_t> find_group_index(text name) const { return compiled_.find_group_index(name); }

  bool find(text s, java_regex::group_span groups = {}) const {
    return convert_errors([&] { return compiled_.find(s, groups); });
  }
  void for_each_match(text s, regex_groups& groups,
                      const std::function<void(std::size_t, std::size_t)>& visit) const {
    convert_errors([&] { compiled_.for_each_match(s, groups, visit); });
  }

 private:
  template <class Function>
  static std::invoke_result_t<Function> convert_errors(Function function) {
    try {
      return function();
    } catch (const regex_error& failure) {
      throw value_error(failure.what());
    }
  }

  java_regex compiled_;
};

std::optional<text> group_text(text group) {
  return group.data() == nullptr ? std::nullopt : std::optional(group);
}

std::string quoted(text literal) { return RE2::QuoteMeta({literal.data(), literal.size()}); }

/// A LIKE or SIMILAR TO pattern.
class wildcard_pattern {
 public:
  wildcard_pattern(text pattern, std::optional<text> escape, bool similar) {
    if (escape && characters::length(*escape) != 1) throw value_error("an ESCAPE must be one character");
    // Flink's rule where no ESCAPE is given.
    const text marker = escape.value_or(!similar && pattern.contains('_') ? "\\" : "");
    const text original = pattern;
    std::string source = "(?s)";
    bool needs_regex = similar;
    bool in_class = false;
    while (!pattern.empty()) {
      text next = characters::take(pattern);
      const text following = characters::first(pattern, 1);
      const bool escapes = next == marker && !following.empty() &&
                           (similar || following == "%" || following == "_" || following == marker);
      if (escapes) {
        next = characters::take(pattern);
      } else if (next == marker && escape) {
        throw value_error("an ESCAPE character must come before a wildcard or itself");
      }
      if (!escapes && !in_class && (next == "%" || next == "_")) {
        source += next == "%" ? ".*" : ".";
        needs_regex = needs_regex || next == "_";
        pieces_.emplace_back();
      } else if (similar && !escapes && next != "\\" && next != "$") {
        in_class = next == "[" || (in_class && next != "]");
        source += next;
      } else {
        source += quoted(next);
        pieces_.back() += next;
      }
    }
    if (!needs_regex) return;
    regex_ = std::make_shared<const RE2>(source, RE2::Quiet);
    if (!regex_->ok()) {
      throw value_error(fmt::format("the pattern '{}' is invalid: {}", printable(original, 80),
                                    printable(regex_->error(), 80)));
    }
  }

  bool matches(text s) const {
    if (regex_) return RE2::FullMatch({s.data(), s.size()}, *regex_);
    if (pieces_.size() == 1) return s == pieces_[0];
    if (!s.starts_with(pieces_[0])) return false;
    s.remove_prefix(pieces_[0].size());
    for (std::size_t i = 1; i + 1 < pieces_.size(); ++i) {
      const std::size_t found = s.find(pieces_[i]);
      if (found == text::npos) return false;
      s.remove_prefix(found + pieces_[i].size());
    }
    return s.ends_with(pieces_.back());
  }

 private:
  /// The text between the % signs, for a pattern with no other wildcard.
  std::vector<std::string> pieces_{1};
  std::shared_ptr<const RE2> regex_;
};

expression_ptr match_wildcards(call& c) {
  c.take_all<text>();
  const bool similar = c.name() != "LIKE";
  if (const auto pattern = c.literal_text(1); pattern && (c.size() == 2 || c.literal_text(2))) {
    const wildcard_pattern compiled(*pattern, c.size() == 2 ? std::nullopt : c.literal_text(2), similar);
    return c.returns(boolean_type, lift([compiled](text s) { return compiled.matches(s); }));
  }
  return c.returns(
      boolean_type, by_row(all_arguments, [similar](const row_arguments& row, column& out) {
        const auto escape = row.size() == 2 ? std::nullopt : std::optional(row.text(2));
        out.push(std::int64_t{wildcard_pattern(row.text(1), escape, similar).matches(row.text(0))});
      }));
}

expression_ptr contains_match(call& c) {
  return c.applies(
      [regexes = cached<regex>(c, 1)](text s, text pattern) mutable { return regexes(pattern).find(s); });
}

expression_ptr extract_group(call& c) {
  c.with_default(2, integer_literal(0));
  return c.applies([regexes = cached<regex>(c, 1), found = regex_groups()](text s, text pattern,
                                                                           std::int64_t group) mutable {
    const regex& compiled = regexes(pattern);
    if (group < 0 || group > compiled.get_group_count()) return std::optional<text>();
    found.resize(group + 1);
    return compiled.find(s, found) ? group_text(found[group]) : std::nullopt;
  });
}

expression_ptr extract_all(call& c) {
  c.with_default(2, integer_literal(1));
  return c.applies(sql_type::array(string_type),
                   [regexes = cached<regex>(c, 1)](text s, text pattern, std::int64_t group) mutable {
                     const regex& compiled = regexes(pattern);
                     if (group < 0 || group > compiled.get_group_count()) return std::optional<std::string>();
                     std::string elements;
                     regex_groups found(group + 1);
                     compiled.for_each_match(s, found, [&](std::size_t, std::size_t) {
                       const auto element = group_text(found[group]);
                       element ? append_field(elements, *element) : append_nulls(elements);
                     });
                     return std::optional(elements);
                   });
}

expression_ptr count_matches(call& c) {
  return c.applies([regexes = cached<regex>(c, 1), found = regex_groups(1)](text s, text pattern) mutable {
    std::int32_t count = 0;
    regexes(pattern).for_each_match(s, found, [&count](std::size_t, std::size_t) { ++count; });
    return count;
  });
}

expression_ptr match_position(call& c) {
  return c.applies([regexes = cached<regex>(c, 1), found = regex_groups(1)](text s, text pattern) mutable {
    if (!regexes(pattern).find(s, found)) return 0;
    return s.empty() ? 1 : static_cast<std::int32_t>(characters::length({s.data(), found[0].data()})) + 1;
  });
}

/// Removes a leading `$n` or `${name}` from `replacement` if it names a group, and returns that group's
/// index.
std::optional<std::size_t> take_group_reference(text& replacement, const regex& compiled) {
  if (!replacement.starts_with('$')) return std::nullopt;
  if (replacement.starts_with("${")) {
    const std::size_t end = replacement.find_first_of("$}", 2);
    if (end == text::npos || replacement[end] != '}') return std::nullopt;
    const auto index = compiled.find_group_index(replacement.substr(2, end - 2));
    if (index) replacement.remove_prefix(end + 1);
    return index;
  }
  // As in Java, a further digit counts only if the result is still a group.
  std::optional<std::size_t> index;
  std::size_t end = 1;
  for (; end < replacement.size() && characters::is_digit(replacement[end]); ++end) {
    const std::size_t extended = 10 * index.value_or(0) + (replacement[end] - '0');
    if (std::cmp_greater(extended, compiled.get_group_count())) break;
    index = extended;
  }
  if (index) replacement.remove_prefix(end);
  return index;
}

void append_replacement(std::string& out, text replacement, const regex& compiled,
                        const regex_groups& found) {
  while (!replacement.empty()) {
    if (const auto index = take_group_reference(replacement, compiled)) {
      out += found[*index];
    } else {
      if (replacement.starts_with("\\$")) replacement.remove_prefix(1);
      out += replacement[0];
      replacement.remove_prefix(1);
    }
    check_text_size(out.size());
  }
}

expression_ptr replace_matches(call& c) {
  return c.applies([regexes = cached<regex>(c, 1), found = regex_groups()](text s, text pattern,
                                                                           text replacement) mutable {
    const regex& compiled = regexes(pattern);
    found.resize(!replacement.contains('$') ? 1 : compiled.get_group_count() + 1);
    std::string result;
    std::size_t copied = 0;
    compiled.for_each_match(s, found, [&](std::size_t start, std::size_t end) {
      append_replacement(result.append(s.substr(copied, start - copied)), replacement, compiled, found);
      copied = end;
    });
    return std::move(result.append(s.substr(copied)));
  });
}

/// As Java's `String.split`, in which an empty match at the start separates nothing.
std::vector<text> split_at_matches(text s, const regex& separator, std::size_t max_parts) {
  std::vector<text> parts;
  regex_groups found(1);
  std::size_t from = 0;
  separator.for_each_match(s, found, [&](std::size_t start, std::size_t end) {
    if (end == 0 || parts.size() + 1 == max_parts) return;
    parts.push_back(s.substr(from, start - from));
    from = end;
  });
  parts.push_back(s.substr(from));
  return parts;
}

std::string text_to_map(text s, const regex& between_pairs, const regex& within_pair) {
  std::vector<text> pairs = split_at_matches(s, between_pairs, text::npos);
  while (!pairs.empty() && pairs.back().empty()) pairs.pop_back();

  map_builder map;
  for (const text pair : pairs) {
    const std::vector<text> sides = split_at_matches(pair, within_pair, 2);
    map.set(packed_field(sides[0]), sides.size() == 2 ? packed_field(sides[1]) : packed_field());
  }
  return map.fields();
}

expression_ptr string_to_map(call& c) {
  c.with_default(1, text_literal(",")).with_default(2, text_literal("="));
  return c.applies(
      sql_type::map(string_type, string_type),
      [outer = cached<regex>(c, 1), inner = cached<regex>(c, 2)](text s, text pairs, text sides) mutable {
        return text_to_map(s, outer(pairs), inner(sides));
      });
}

std::optional<text> query_parameter(text query, text key) {
  for (std::size_t start = 0; start < query.size();) {
    const text pair = query.substr(start, query.find('&', start) - start);
    if (pair.starts_with(key) && pair.substr(key.size()).starts_with('=')) return pair.substr(key.size() + 1);
    start += pair.size() + 1;
  }
  return std::nullopt;
}

std::optional<text> url_part(text url, text part) {
  static const RE2 form(
      R"(^\s*([a-zA-Z][-+.a-zA-Z0-9]*):(?://((?:([^/?#@]*)@)?(\[[^]]*\]|[^/?#:]*)(?::\d*)?))?((/[^?#]*)?(?:\?([^#]*))?)(?:#(.*))?$)");
  static constexpr std::array<text, 8> names{"PROTOCOL", "AUTHORITY", "USERINFO", "HOST",
                                             "FILE",     "PATH",      "QUERY",    "REF"};
  const auto* const name = std::find(names.begin(), names.end(), part);
  std::array<re2::StringPiece, names.size() + 1> found;
  if (name == names.end() ||
      !form.Match({url.data(), url.size()}, 0, url.size(), RE2::UNANCHORED, found.data(), found.size()))
    return std::nullopt;
  const re2::StringPiece group = found[name - names.begin() + 1];
  const auto value = group_text({group.data(), group.size()});
  return part == "PATH" || part == "HOST" ? value.value_or("") : value;
}

std::optional<text> url_parameter(text url, text part, text key) {
  return part == "QUERY" ? query_parameter(url_part(url, part).value_or(""), key) : std::nullopt;
}

constexpr function_entry patterns_entries[] = {
    {"LIKE", 2, 3, "s [NOT] LIKE pattern [ESCAPE c]",
     "% is any text and _ any character. Without ESCAPE, a backslash escapes in a pattern that holds _.",
     match_wildcards},
    {"SIMILAR TO", 2, 3, "s [NOT] SIMILAR TO pattern [ESCAPE c]",
     "LIKE with alternatives, classes and repetition.", match_wildcards},
    {"REGEXP", 2, 2, "REGEXP(s, regex)", "Whether some part of s matches.", contains_match},
    {"REGEXP_EXTRACT,REGEXP_SUBSTR", 2, 3, "REGEXP_EXTRACT(s, regex [, group]), REGEXP_SUBSTR(s, regex)",
     "The first match or one of its groups, or NULL.", extract_group},
    {"REGEXP_EXTRACT_ALL", 2, 3, "REGEXP_EXTRACT_ALL(s, regex [, group])",
     "A group, by default 1, of every match, as an ARRAY.", extract_all},
    {"REGEXP_REPLACE", 3, 3, "REGEXP_REPLACE(s, regex, new)",
     "Replaces every match. `$1` or `${name}` inserts that group if it exists, and `\\$` a dollar sign.",
     replace_matches},
    {"REGEXP_COUNT", 2, 2, "REGEXP_COUNT(s, regex)", "The number of matches.", count_matches},
    {"REGEXP_INSTR", 2, 2, "REGEXP_INSTR(s, regex)", "Where the first match starts, or 0.", match_position},
    {"STR_TO_MAP", 1, 3, "STR_TO_MAP(s [, between_pairs, within_pair])",
     "`a=1,b=2` as a MAP. The separators are regular expressions.", string_to_map},
    {"PARSE_URL", 2, 2, "PARSE_URL(url, part)",
     "The PROTOCOL, AUTHORITY, USERINFO, HOST, FILE, PATH, QUERY or REF.", plain<url_part>},
    {"PARSE_URL", 3, 3, "PARSE_URL(url, 'QUERY', key)", "One parameter of the query.", plain<url_parameter>},
};

}  // namespace

function_section pattern_functions() { return {"Patterns", patterns_entries}; }

}  // namespace weir::runtime::functions
