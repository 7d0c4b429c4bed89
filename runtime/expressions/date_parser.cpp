#include "weir/runtime/expressions/date_parser.hpp"

#include <algorithm>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/core.h>

#include "weir/runtime/columns/calendar.hpp"
#include "weir/runtime/columns/decimal.hpp"
#include "weir/runtime/core/characters.hpp"
#include "weir/runtime/expressions/parsed_fields.hpp"

namespace weir::runtime::functions {
namespace {

/// More would overflow 64 bits.
constexpr std::size_t max_field_digits = 18;

/// SimpleDateFormat puts a two-digit year into the hundred years that start 80 years before its creation.
const date_time& get_century_start() {
  static const date_time start = calendar::add_months({std::time(nullptr)}, -80L * 12);
  return start;
}

}  // namespace

class date_parser::text_reader {
 public:
  text_reader(const date_parser& parser, std::string_view text) : parser_(parser), rest_(text) {}

  std::optional<date_time> read_time() {
    if (!read_parts(0) || (!parser_.is_simple() && !rest_.empty())) return std::nullopt;
    const auto time = fields_.resolve(parser_.dialect_);
    if (!time || !ambiguous_year_ || time->seconds >= get_century_start().seconds) return time;
    fields_.set(*ambiguous_year_, fields_.get(*ambiguous_year_) + 100);
    return fields_.resolve(parser_.dialect_);
  }

 private:
  using kind = date_pattern_part::kind;

  /// Reads up to the end of the optional section or of the pattern.
  bool read_parts(std::size_t first) {
    for (std::size_t i = first; i < parser_.parts_.size(); ++i) {
      switch (const date_pattern_part& part = parser_.parts_[i]; part.type) {
        case kind::literal:
          if (!skip(part.literal)) return false;
          break;
        case kind::number:
        case kind::fraction:
          if (!read_number(part, parser_.limits_[i])) return false;
          break;
        case kind::name:
          if (!read_name(part)) return false;
          break;
        case kind::offset:
          skip_blanks();
          fields_.offset = parser_.is_simple() && part.letter == 'Z' ? read_zone() : read_offset(part.offset);
          if (!fields_.offset) return false;
          break;
        case kind::optional_start:
          if (const auto saved = std::pair(rest_, fields_); !read_parts(i + 1))
            std::tie(rest_, fields_) = saved;
          i = part.end_index;
          break;
        case kind::optional_end:
          return true;
      }
    }
    return true;
  }

  bool skip(std::string_view expected, bool ignores_case = false) {
    if (ignores_case ? !boost::istarts_with(rest_, expected, std::locale::classic())
                     : !rest_.starts_with(expected))
      return false;
    rest_.remove_prefix(expected.size());
    return true;
  }

  /// SimpleDateFormat allows them before a number. Returns their count.
  std::size_t skip_blanks() {
    std::size_t count = 0;
    while (parser_.is_simple() && (skip(" ") || skip("\t"))) ++count;
    return count;
  }

  std::optional<std::int64_t> read_digits(const digit_limits& limits) {
    const std::string_view window = rest_.substr(0, limits.max_count + limits.reserved_count);
    const std::size_t available = std::ranges::find_if_not(window, characters::is_digit) - window.begin();
    if (available < limits.min_count) return std::nullopt;
    const std::size_t count =
        std::max(limits.min_count + limits.reserved_count, available) - limits.reserved_count;
    std::int64_t value = 0;
    for (const char digit : rest_.substr(0, count)) value = 10 * value + (digit - '0');
    rest_.remove_prefix(count);
    return value;
  }

  bool set_field(date_field field, std::int64_t value) {
    if (!parser_.is_simple() && fields_.get(field, value) != value) return false;
    fields_.set(field, value);
    return is_valid_field_value(field, value);
  }

  bool read_number(const date_pattern_part& part, digit_limits limits) {
    limits.max_count -= std::min(skip_blanks(), limits.max_count);
    const std::size_t size_before = rest_.size();
    auto value = read_digits(limits);
    if (!value) return false;
    if (part.type == kind::fraction) *value *= static_cast<std::int64_t>(powers_of_ten[9 - part.count]);
    if (part.is_year() && !parser_.is_simple() && part.count == 2) *value += 2000;
    if (part.is_year() && parser_.is_simple() && part.count <= 2 && size_before - rest_.size() == 2) {
      const int first_year = calendar::year_of(calendar::day_of(get_century_start()));
      *value = first_year + floor_mod(*value - first_year, 100);
      if (*value == first_year) ambiguous_year_ = part.field;
    }
    return set_field(part.field, *value);
  }

  bool read_name(const date_pattern_part& part) {
    const auto read_in_style = [&](name_style style) {
      const auto names = get_value_names(part.field, style);
      const auto found =
          std::ranges::find_if(names, [&](auto name) { return skip(name, parser_.is_simple()); });
      return found != names.end() && set_field(part.field, found - names.begin() + 1);
    };
    if (!parser_.is_simple()) return read_in_style(part.style);
    return read_in_style(name_style::full) || read_in_style(name_style::abbreviated);
  }

  std::optional<std::int32_t> read_offset(const offset_style& style) {
    using presence = offset_style::presence;
    if (style.prefix.empty() && !style.zero_text.empty() && skip(style.zero_text)) return 0;
    if (!skip(style.prefix)) return std::nullopt;
    const int sign = skip("+") ? 1 : skip("-") ? -1 : 0;
    if (sign == 0) return style.prefix.empty() ? std::nullopt : std::optional(0);
    const auto read_unit = [&](presence rule) -> std::optional<std::int64_t> {
      const std::string_view saved = rest_;
      if (rule != presence::never && skip(style.separator)) {
        if (const auto value = read_digits({2, 2}); value && *value < 60) return value;
      }
      rest_ = saved;
      return rule == presence::always ? std::nullopt : std::optional(0);
    };
    const auto hours = read_digits({style.hour_digits, 2});
    const auto minutes = read_unit(style.minutes);
    if (!hours || *hours > 23 || !minutes) return std::nullopt;
    return static_cast<std::int32_t>(sign * ((*hours * 60 + *minutes) * 60 + *read_unit(style.seconds)));
  }

  /// SimpleDateFormat's `Z` also reads the names of time zones. These are the ones of RFC 822.
  std::optional<std::int32_t> read_zone() {
    static constexpr std::pair<std::string_view, int> zone_hours[] = {{"UTC", 0},  {"EDT", -4}, {"EST", -5},
                                                                      {"CDT", -5}, {"CST", -6}, {"MDT", -6},
                                                                      {"MST", -7}, {"PDT", -7}, {"PST", -8}};
    if (rest_.starts_with("GMT")) return read_offset({.prefix = "GMT", .separator = ":", .hour_digits = 1});
    for (const auto& [name, hours] : zone_hours) {
      if (skip(name, true)) return 3600 * hours;
    }
    const std::string_view name(rest_.begin(), std::ranges::find_if_not(rest_, characters::is_letter));
    if (name.size() >= 3 && name.size() <= 5 && name.ends_with('T')) {
      throw value_error(
          fmt::format("the time zone name '{}' is not supported; replace it with its offset, such as "
                      "'+0100', before parsing",
                      name));
    }
    return read_offset({});
  }

  const date_parser& parser_;
  std::string_view rest_;
  parsed_fields fields_;
  /// A two-digit year whose century depends on the rest of the date.
  std::optional<date_field> ambiguous_year_;
};

date_parser::date_parser(std::string_view pattern, date_dialect dialect)
    : dialect_(dialect), parts_(compile_date_pattern(pattern, dialect)), limits_(parts_.size()) {
  check_resolvable(pattern);
  // Without AM or PM, DateTimeFormatter resolves no hour and Flink takes 0. The hour is read as written
  // instead.
  if (!is_simple() && !std::ranges::contains(parts_, 'a', &date_pattern_part::letter)) {
    for (date_pattern_part& part : parts_) {
      if (part.letter == 'h' || part.letter == 'K') part.field = date_field::hour;
    }
  }
  compute_digit_limits();
}

void date_parser::check_resolvable(std::string_view pattern) const {
  const auto has_any = [this](std::string_view letters) {
    return std::ranges::any_of(parts_,
                               [&](const date_pattern_part& part) { return letters.contains(part.letter); });
  };
  const auto reject_if = [pattern](bool condition, std::string_view cause) {
    if (condition) throw_date_pattern_error(pattern, cause);
  };
  reject_if(has_any("Y") && !has_any("w"),
            "has the week-based year 'Y' without the week 'w'; write 'y' for the calendar year");
  reject_if(has_any("Qq") && !has_any("MLDw"), "has the quarter 'Q' without a month, which is not supported");
  for (const date_pattern_part& part : parts_) {
    reject_if(part.style == name_style::narrow,
              fmt::format("has '{}', whose one-letter names cannot be parsed",
                          std::string(part.count, part.letter)));
  }
  if (is_simple()) return;
  reject_if(has_any("D") && !has_any("yu"), "has the day of the year 'D' without the year 'y'");
  if (has_any("dD")) return;
  reject_if(has_any("w") && !(has_any("Y") && has_any("Eec")),
            "has the week 'w' without both the week-based year 'Y' and the day of the week 'e'");
  reject_if(has_any("W") && !has_any("Eec"), "has the week 'W' without the day of the week 'e'");
  reject_if(has_any("F"), "has 'F' without the day of the month, which is not supported");
}

void date_parser::compute_digit_limits() {
  // The variable-width number that leaves digits to the fixed-width numbers after it.
  digit_limits* leader = nullptr;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    const date_pattern_part& part = parts_[i];
    digit_limits& limits = limits_[i];
    const std::size_t count = std::min(part.count, max_field_digits);
    if (!part.has_digits()) {
      leader = nullptr;
    } else if (is_simple()) {
      limits.max_count = i + 1 < parts_.size() && parts_[i + 1].has_digits() ? count : max_field_digits;
    } else {
      limits.min_count = count;
      limits.max_count = std::string_view("SWec").contains(part.letter)                 ? count
                         : part.letter == 'w'                                           ? 2
                         : part.letter == 'D' && count > 1                              ? 3
                         : count == 2 && !std::string_view("AnN").contains(part.letter) ? 2
                                                                                        : max_field_digits;
      if (limits.min_count == limits.max_count && leader != nullptr) {
        leader->reserved_count += count;
      } else {
        leader = &limits;
      }
      // A year with more digits than four letters or more would need a plus sign.
      if (part.is_year() && count >= 4) limits.max_count = count;
    }
  }
}

std::optional<date_time> date_parser::parse(std::string_view text) const {
  return text_reader(*this, text).read_time();
}

}  // namespace weir::runtime::functions
