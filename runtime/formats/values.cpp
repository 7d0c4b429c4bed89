#include "weir/runtime/formats/values.hpp"

#include <array>
#include <charconv>

#include <fmt/core.h>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/formats/scanning.hpp"

namespace weir::runtime {
namespace {

bool all_digits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_digit); }

/// A number in plain decimal notation, taken apart.
struct plain_number {
  bool negative = false;
  std::string_view whole;
  std::string_view fraction;
};

std::optional<plain_number> split_number(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const std::size_t point = text.find('.');
  const bool has_point = point != std::string_view::npos;
  const plain_number number{negative, text.substr(0, point), has_point ? text.substr(point + 1) : ""};
  if (!all_digits(number.whole) || (has_point && !all_digits(number.fraction))) return std::nullopt;
  return number;
}

std::optional<std::uint64_t> to_unsigned(std::string_view digits) {
  std::uint64_t value = 0;
  if (std::from_chars(digits.begin(), digits.end(), value).ec != std::errc()) return std::nullopt;
  return value;
}

[[noreturn]] void refuse_number(const cell& value, std::string expected) {
  if (value.text().contains(',') &&
      value.text().find_first_not_of("+-0123456789., ") == std::string_view::npos) {
    expected +=
        "; a comma could mark decimals or thousands, so write the number with a point and no grouping";
  }
  throw bad_value(value, expected);
}

[[noreturn]] void refuse_time(const cell& value, std::string_view text, std::string expected) {
  const std::size_t digits = text.find_first_not_of("0123456789");
  if (digits > 0 && digits <= 2 && std::string_view("/.-").contains(text[digits])) {
    expected += "; the order of day and month is never guessed, so put the year first or read it as text";
  }
  throw bad_value(value, expected);
}

template <class Real>
std::optional<Real> read_real(const cell& value) {
  auto text = read_token(value);
  if (!text) return std::nullopt;
  if (text->starts_with('+') && !text->starts_with("+-")) text->remove_prefix(1);
  Real number = 0;
  const auto [end, fault] = std::from_chars(text->begin(), text->end(), number);
  if (fault == std::errc::result_out_of_range) throw bad_value(value, "within the range of its type");
  if (fault != std::errc() || end != text->end()) refuse_number(value, "a number");
  return number;
}

date_time from_epoch(const cell& value, const plain_number& number, duration unit) {
  constexpr std::int64_t billion = 1'000'000'000;
  constexpr std::int64_t year_0 = -62'167'219'200;
  constexpr std::int64_t year_10000 = 253'402'300'800;
  const std::uint64_t whole = to_unsigned(number.whole).value_or(~std::uint64_t{0});
  if (unit == std::chrono::milliseconds(1) && whole >= billion && whole < 4 * billion && !number.negative) {
    throw bad_value(value,
                    "a likely count of milliseconds: it would be in early 1970, and looks like seconds; "
                    "set epoch_unit to a second, or read it as an integer");
  }
  __int128_t nanos = __int128_t{whole} * unit.count();
  std::int64_t place = unit.count();
  for (const char digit : number.fraction) nanos += (place /= 10) * (digit - '0');
  if (number.negative) nanos = -nanos;
  if (nanos < __int128_t{year_0} * billion || nanos >= __int128_t{year_10000} * billion) {
    throw bad_value(value, "a time in the years 0 to 9999; is epoch_unit too coarse?");
  }
  const __int128_t since_year_0 = nanos - __int128_t{year_0} * billion;
  return {static_cast<std::int64_t>(since_year_0 / billion) + year_0,
          static_cast<std::uint32_t>(since_year_0 % billion), 0};
}

}  // namespace

bad_value::bad_value(const cell& value, std::string_view expected)
    : data_error(fmt::format("'{}' is not {}", printable(value.text(), 60), expected)) {}

std::optional<std::string_view> read_token(const cell& value) {
  const std::string_view text = trim(value.text());
  if (value.is_null() || text.empty()) return std::nullopt;
  if (text.size() > 4 || is_digit(text.front())) return text;
  static constexpr std::array<std::string_view, 4> nulls{"na", "n/a", "#n/a", "null"};
  const auto is_text = [&](std::string_view word) {
    return std::ranges::equal(text, word, {}, characters::ascii_lower);
  };
  return std::ranges::any_of(nulls, is_text) ? std::nullopt : std::optional(text);
}

std::optional<__int128_t> integer_text::read_any_integer(const cell& value, __int128_t least,
                                                         __int128_t most) {
  const auto text = read_token(value);
  if (!text) return std::nullopt;
  const auto number = split_number(*text);
  if (!number || number->fraction.find_first_not_of('0') != std::string_view::npos)
    refuse_number(value, "an integer");
  if (const auto size = to_unsigned(number->whole)) {
    const __int128_t result = number->negative ? -__int128_t{*size} : *size;
    if (result >= least && result <= most) return result;
  }
  throw bad_value(value, fmt::format("an integer from {} to {}", static_cast<std::int64_t>(least),
                                     static_cast<std::uint64_t>(most)));
}

std::optional<double> read_double(const cell& value) { return read_real<double>(value); }
std::optional<float> read_float(const cell& value) { return read_real<float>(value); }

std::optional<bool> read_bool(const cell& value) {
  const auto text = read_token(value);
  if (!text) return std::nullopt;
  static constexpr std::array<std::string_view, 10> words{"false", "true", "0",   "1", "f",
                                                          "t",     "no",   "yes", "n", "y"};
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (std::ranges::equal(*text, words[i], {}, characters::ascii_lower)) return i % 2 == 1;
  }
  throw bad_value(value, "true or false");
}

std::optional<std::int32_t> read_date(const cell& value) {
  constexpr std::int64_t seconds_per_day = 86'400;
  const auto text = read_token(value);
  if (!text) return std::nullopt;
  const auto time = parse_date_time(*text);
  if (!time || time->seconds % seconds_per_day != 0 || time->nanos != 0) {
    refuse_time(value, *text, "a date such as 2026-06-25");
  }
  return static_cast<std::int32_t>(time->seconds / seconds_per_day);
}

std::optional<date_time> read_date_time(const cell& value, std::optional<duration> epoch_unit) {
  const auto text = read_token(value);
  if (!text) return std::nullopt;
  if (const auto time = parse_date_time(*text)) return time;
  const auto number = split_number(*text);
  if (!number) refuse_time(value, *text, "a time such as 2026-06-25 09:15:00");
  if (!epoch_unit)
    throw bad_value(value, "a time; for a count since 1970, state its unit with the option epoch_unit");
  return from_epoch(value, *number, *epoch_unit);
}

bool similar_names(std::string_view a, std::string_view b) {
  for (; a.starts_with('_') || b.starts_with('_'); a.remove_prefix(1), b.remove_prefix(1)) {
    if (a.starts_with('_') != b.starts_with('_')) return false;
  }
  const auto skip_gaps = [](std::string_view& name) {
    while (!name.empty() && (is_space(name.front()) || name.front() == '_' || name.front() == '-'))
      name.remove_prefix(1);
  };
  for (;; a.remove_prefix(1), b.remove_prefix(1)) {
    skip_gaps(a);
    skip_gaps(b);
    if (a.empty() || b.empty()) return a.empty() && b.empty();
    if (characters::ascii_lower(a.front()) != characters::ascii_lower(b.front())) return false;
  }
}

}  // namespace weir::runtime
