#include "weir/runtime/expressions/date_pattern.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/columns/calendar.hpp"
#include "weir/runtime/columns/decimal.hpp"
#include "weir/runtime/core/characters.hpp"

namespace weir::runtime::functions {
namespace {

using part_kind = date_pattern_part::kind;
using presence = offset_style::presence;

constexpr std::size_t max_letter_count = 19;

struct letter_rule {
  char letter;
  date_field field;
  /// DateTimeFormatter's limit. SimpleDateFormat has none.
  std::size_t max_count;
};

constexpr letter_rule letter_rules[] = {
    {'G', date_field::era, 5},
    {'u', date_field::year, max_letter_count},
    {'y', date_field::year_of_era, max_letter_count},
    {'Y', date_field::week_year, max_letter_count},
    {'Q', date_field::quarter, 5},
    {'q', date_field::quarter, 5},
    {'M', date_field::month, 5},
    {'L', date_field::month, 5},
    {'w', date_field::week_of_year, 2},
    {'W', date_field::week_of_month, 1},
    {'F', date_field::weekday_ordinal, 1},
    {'E', date_field::weekday, 5},
    {'e', date_field::weekday, 5},
    {'c', date_field::weekday, 5},
    {'d', date_field::day_of_month, 2},
    {'D', date_field::day_of_year, 3},
    {'a', date_field::am_pm, 1},
    {'H', date_field::hour, 2},
    {'k', date_field::clock_hour, 2},
    {'K', date_field::hour_of_am_pm, 2},
    {'h', date_field::clock_hour_of_am_pm, 2},
    {'m', date_field::minute, 2},
    {'s', date_field::second, 2},
    {'S', date_field::nanosecond, 9},
    {'n', date_field::nanosecond, max_letter_count},
    {'A', date_field::millisecond_of_day, max_letter_count},
    {'N', date_field::nanosecond_of_day, max_letter_count},
};

std::optional<offset_style> find_offset_style(char letter, std::size_t count, bool is_simple) {
  if (letter == 'Z' && (is_simple || count < 4)) return offset_style{};
  if (letter == 'Z' && count == 5) return find_offset_style('X', 5, false);
  if (letter == 'Z' || letter == 'O') {
    if (count != 4 && count != 1) return std::nullopt;
    return offset_style{"GMT",
                        "GMT",
                        ":",
                        count == 4 ? presence::always : presence::if_not_zero,
                        presence::if_not_zero,
                        count == 4 ? 2U : 1U};
  }
  if (count > 5) return std::nullopt;
  const presence short_minutes = is_simple && letter == 'X' ? presence::never : presence::if_not_zero;
  return offset_style{.zero_text = letter == 'X' ? "Z" : "",
                      .separator = count == 3 || count == 5 ? ":" : "",
                      .minutes = count == 1 ? short_minutes : presence::always,
                      .seconds = count >= 4 ? presence::if_not_zero : presence::never};
}

/// A letter that SimpleDateFormat lacks has its meaning in DateTimeFormatter.
std::optional<date_pattern_part> make_letter_part(char letter, std::size_t count, bool is_simple) {
  date_pattern_part part{.type = part_kind::number, .letter = letter, .count = count};
  if (std::string_view("XxZO").contains(letter)) {
    part.type = part_kind::offset;
    return find_offset_style(letter, count, is_simple).transform([&](const offset_style& style) {
      part.offset = style;
      return part;
    });
  }
  const auto* rule = std::ranges::find(letter_rules, letter, &letter_rule::letter);
  if (rule == std::end(letter_rules) || count > (is_simple ? max_letter_count : rule->max_count))
    return std::nullopt;
  part.field = rule->field;
  if (is_simple && letter == 'u') part.field = date_field::iso_weekday;
  if (is_simple && letter == 'S') part.field = date_field::millisecond;
  if (!is_simple && letter == 'S') part.type = part_kind::fraction;
  if (!get_value_names(part.field, {}).empty() && (count >= 3 || std::string_view("GEa").contains(letter))) {
    part.type = part_kind::name;
    if (count >= 4 && !(is_simple && letter == 'G'))
      part.style = count == 5 && !is_simple ? name_style::narrow : name_style::full;
  }
  return part;
}

/// Removes the quoted text at the front of `rest`, and returns what it stands for.
std::optional<std::string> take_quoted_text(std::string_view& rest, bool is_simple) {
  if (rest.starts_with("''") && (is_simple || !rest.starts_with("'''"))) {
    rest.remove_prefix(2);
    return "'";
  }
  std::string text;
  for (std::size_t i = 1; i < rest.size(); ++i) {
    if (rest[i] == '\'' && !rest.substr(++i).starts_with('\'')) {
      rest.remove_prefix(i);
      return text;
    }
    text += rest[i];
  }
  return std::nullopt;
}

void append_padded(std::string& out, std::int64_t number, std::size_t width) {
  const fmt::format_int digits(number);
  if (digits.size() < width) out.append(width - digits.size(), '0');
  out.append(digits.data(), digits.size());
}

void append_offset(std::string& out, std::int32_t offset, const offset_style& style) {
  if (offset == 0 && !style.zero_text.empty()) {
    out += style.zero_text;
    return;
  }
  const int minutes = std::abs(offset) / 60 % 60;
  const int seconds = style.seconds == presence::never ? 0 : std::abs(offset) % 60;
  out.append(style.prefix).push_back(offset < 0 ? '-' : '+');
  append_padded(out, std::abs(offset) / 3600, style.hour_digits);
  if (style.minutes == presence::always || (style.minutes == presence::if_not_zero && minutes + seconds != 0))
    append_padded(out.append(style.separator), minutes, 2);
  if (seconds != 0) append_padded(out.append(style.separator), seconds, 2);
}

/// Returns false at an offset that `time` does not have.
bool append_parts(std::string& out, std::span<const date_pattern_part> parts, std::size_t first,
                  const date_time& time, std::chrono::year_month_day date) {
  for (std::size_t i = first; i < parts.size(); ++i) {
    switch (const date_pattern_part& part = parts[i]; part.type) {
      case part_kind::literal:
        out += part.literal;
        break;
      case part_kind::number: {
        const std::int64_t value = get_field_value(part.field, time, date);
        append_padded(out, part.is_year() && part.count == 2 ? value % 100 : value, part.count);
        break;
      }
      case part_kind::fraction:
        append_padded(out, time.nanos / static_cast<std::int64_t>(powers_of_ten[9 - part.count]), part.count);
        break;
      case part_kind::name:
        out += get_value_names(part.field, part.style)[get_field_value(part.field, time, date) - 1];
        break;
      case part_kind::offset:
        if (!time.offset) return false;
        append_offset(out, *time.offset, part.offset);
        break;
      case part_kind::optional_start:
        if (const std::size_t size = out.size(); !append_parts(out, parts, i + 1, time, date))
          out.resize(size);
        i = part.end_index;
        break;
      case part_kind::optional_end:
        return true;
    }
  }
  return true;
}

}  // namespace

void throw_date_pattern_error(std::string_view pattern, std::string_view cause) {
  throw value_error(fmt::format("the date pattern '{}' {}", printable(pattern, 60), cause));
}

std::vector<date_pattern_part> compile_date_pattern(std::string_view pattern, date_dialect dialect) {
  constexpr std::size_t max_section_depth = 32;
  const bool is_simple = dialect == date_dialect::simple_date_format;
  std::vector<date_pattern_part> parts;
  std::vector<std::size_t> open_sections;
  const auto add_literal = [&parts](std::string_view text) {
    if (parts.empty() || parts.back().type != part_kind::literal) parts.emplace_back();
    parts.back().literal += text;
  };
  const auto close_section = [&] {
    parts[open_sections.back()].end_index = parts.size();
    open_sections.pop_back();
    parts.push_back({.type = part_kind::optional_end});
  };
  for (std::string_view rest = pattern; !rest.empty();) {
    const char next = rest[0];
    if (next == '\'') {
      const auto text = take_quoted_text(rest, is_simple);
      if (!text) throw_date_pattern_error(pattern, "has a quote that is not closed");
      add_literal(*text);
      continue;
    }
    const std::string_view run =
        rest.substr(0, characters::is_letter(next) ? rest.find_first_not_of(next) : 1);
    rest.remove_prefix(run.size());
    if (!characters::is_letter(next) && (is_simple || !std::string_view("[]{}#").contains(next))) {
      add_literal(run);
    } else if (next == '[' && open_sections.size() < max_section_depth) {
      open_sections.push_back(parts.size());
      parts.push_back({.type = part_kind::optional_start});
    } else if (next == ']' && !open_sections.empty()) {
      close_section();
    } else if (const auto part = make_letter_part(next, run.size(), is_simple)) {
      parts.push_back(*part);
    } else {
      throw_date_pattern_error(
          pattern, fmt::format("has '{}', which is not supported; put plain text in single quotes", run));
    }
  }
  while (!open_sections.empty()) close_section();
  return parts;
}

bool date_formatter::shows_fraction() const {
  return std::ranges::any_of(
      parts_, [](const date_pattern_part& part) { return part.field >= date_field::millisecond; });
}

void date_formatter::append(std::string& out, const date_time& time) const {
  if (!append_parts(out, parts_, 0, time, calendar::date_of(calendar::day_of(time))))
    throw value_error("the date pattern shows a time zone, which a TIMESTAMP does not have");
}

}  // namespace weir::runtime::functions
