#include "weir/runtime/columns/value_text.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "weir/runtime/columns/calendar.hpp"
#include "weir/runtime/columns/decimal.hpp"
#include "weir/runtime/columns/fields.hpp"
#include "weir/runtime/core/characters.hpp"

namespace weir::runtime {
namespace {

std::string interval_text(std::int64_t value, type_kind kind) {
  const char sign = value < 0 ? '-' : '+';
  const std::uint64_t size = value < 0 ? 0 - static_cast<std::uint64_t>(value) : value;
  if (kind == type_kind::interval_months) return fmt::format("{}{}-{:02}", sign, size / 12, size % 12);
  return fmt::format("{}{} {:02}:{:02}:{:02}.{:03}", sign, size / calendar::millis_per_day,
                     size / 3'600'000 % 24, size / 60'000 % 60, size / 1000 % 60, size % 1000);
}

std::string nested_text(std::string_view fields, const sql_type& type, const session_zone& zone) {
  const std::string_view brackets = type.is(type_kind::row) ? "()" : type.is(type_kind::array) ? "[]" : "{}";
  std::string text(1, brackets[0]);
  field_reader in(fields);
  for (std::size_t i = 0; !in.at_end(); ++i) {
    if (i > 0) text += brackets == "{}" && i % 2 == 1 ? "=" : ", ";
    const sql_type& part = type.parts[i % type.parts.size()];
    text += value_text(in.next().value(part.stored_as()), part, zone);
  }
  return text + brackets[1];
}

std::string temporal_text(const sql_value& value, const sql_type& type, const session_zone& zone) {
  std::array<char, max_time_text> text{};
  char* const start = text.data();
  if (type.is(type_kind::date)) return {start, write_date(start, std::get<std::int64_t>(value))};
  if (type.is(type_kind::time))
    return {start, write_time_of_day(start, std::get<std::int64_t>(value), type.precision)};
  date_time time = calendar::from_value(value);
  if (type.is(type_kind::timestamp_ltz)) time = calendar::to_local(time, zone);
  return {start, write_date_time(start, time, type.precision)};
}

std::string_view without_plus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

/// Up to three numbers of up to four digits between separators. Those that are missing keep their value.
bool read_parts(std::string_view text, char separator, std::array<int, 3>& parts) {
  for (int& part : parts) {
    const std::string_view digits = text.substr(0, text.find(separator));
    if (digits.empty() || digits.size() > 4 ||
        !std::all_of(digits.begin(), digits.end(), characters::is_digit)) {
      return false;
    }
    std::from_chars(digits.begin(), digits.end(), part);
    if (digits.size() == text.size()) return true;
    text.remove_prefix(digits.size() + 1);
  }
  return false;
}

}  // namespace

std::string real_text(double value, bool single) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  const bool plain = value == 0 || (std::abs(value) >= 1e-3 && std::abs(value) < 1e7);
  const auto form = plain ? std::chars_format::fixed : std::chars_format::scientific;
  std::array<char, 32> buffer{};
  const char* const end =
      single ? std::to_chars(buffer.begin(), buffer.end(), static_cast<float>(value), form).ptr
             : std::to_chars(buffer.begin(), buffer.end(), value, form).ptr;
  const std::string_view shortest(buffer.data(), end);
  std::string text(shortest.substr(0, shortest.find('e')));
  const std::string_view exponent = shortest.substr(text.size());
  if (!text.contains('.')) text += ".0";
  if (plain) return text;
  text += exponent[1] == '-' ? "E-" : "E";
  return text += exponent.substr(exponent[2] == '0' ? 3 : 2);
}

std::string value_text(const sql_value& value, const sql_type& type, const session_zone& zone) {
  if (is_null(value)) return "NULL";
  if (type.is_integer()) return std::to_string(std::get<std::int64_t>(value));
  if (type.is_real()) return real_text(std::get<double>(value), type.is(type_kind::float32));
  if (type.is_temporal()) return temporal_text(value, type, zone);
  if (type.is_interval()) return interval_text(std::get<std::int64_t>(value), type.kind);
  if (type.is_nested()) return nested_text(std::get<std::string>(value), type, zone);
  if (type.is(type_kind::boolean)) return std::get<std::int64_t>(value) != 0 ? "TRUE" : "FALSE";
  if (!type.is(type_kind::decimal)) return std::get<std::string>(value);
  std::string text;
  append_decimal(text, {std::get<int128>(value), type.scale});
  return text;
}

namespace from_text {

std::optional<std::int64_t> integer(std::string_view text) {
  text = without_plus(characters::stripped(text));
  std::int64_t number = 0;
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), number);
  if (fault != std::errc()) return std::nullopt;
  if (end != text.end() && (*end != '.' || !std::all_of(end + 1, text.end(), characters::is_digit)))
    return std::nullopt;
  return number;
}

std::optional<double> real(std::string_view text) {
  text = without_plus(characters::stripped(text));
  // Java's suffixes.
  if (text.size() > 1 && characters::is_digit(text.end()[-2]) &&
      std::string_view("dDfF").contains(text.back())) {
    text.remove_suffix(1);
  }
  double number = 0;
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), number);
  if (fault != std::errc() || end != text.end()) return std::nullopt;
  if (!std::isfinite(number) && text != "NaN" && !text.ends_with("Infinity")) return std::nullopt;
  return number;
}

std::optional<bool> boolean(std::string_view text) {
  const std::string word = characters::ascii_upper(text);
  if (word == "TRUE" || word == "T" || word == "YES" || word == "Y" || word == "1") return true;
  if (word == "FALSE" || word == "F" || word == "NO" || word == "N" || word == "0") return false;
  return std::nullopt;
}

std::optional<std::int64_t> date(std::string_view text) {
  text = characters::stripped(text);
  std::array parts{0, 1, 1};
  if (!read_parts(text.substr(0, text.find(' ')), '-', parts) || parts[1] > 12 || parts[2] > 31)
    return std::nullopt;
  const auto day = std::chrono::year(parts[0]) / parts[1] / parts[2];
  return day.ok() ? std::optional(calendar::day_of(day)) : std::nullopt;
}

std::optional<std::int64_t> time(std::string_view text) {
  text = characters::stripped(text);
  const std::string_view clock = text.substr(0, text.find('.'));
  std::array parts{0, 0, 0};
  if (!read_parts(clock, ':', parts) || parts[0] > 23 || parts[1] > 59 || parts[2] > 59) return std::nullopt;
  std::int64_t nanos = (3600 * parts[0] + 60 * parts[1] + parts[2]) * calendar::nanos_per_second;
  if (clock.size() == text.size()) return nanos;
  if (std::count(clock.begin(), clock.end(), ':') != 2) return std::nullopt;
  std::int64_t place = calendar::nanos_per_second;
  for (const char digit : text.substr(clock.size() + 1)) {
    if (!characters::is_digit(digit)) return std::nullopt;
    place /= 10;
    nanos += place * (digit - '0');
  }
  return nanos;
}

std::optional<date_time> timestamp(std::string_view text) {
  text = characters::stripped(text);
  const std::string_view day_text = text.substr(0, text.find(' '));
  const std::string_view clock = text.substr(day_text.size());
  if (std::count(day_text.begin(), day_text.end(), '-') != 2 || day_text.find('-') != 4) return std::nullopt;
  if (!clock.empty() && std::count(clock.begin(), clock.end(), ':') != 2) return std::nullopt;
  const auto day = date(day_text);
  const auto nanos = clock.empty() ? 0 : time(clock);
  if (!day || !nanos) return std::nullopt;
  date_time result = split_time(*nanos, calendar::nanos_per_second);
  result.seconds += *day * calendar::seconds_per_day;
  return result;
}

}  // namespace from_text
}  // namespace weir::runtime
