#include "weir/runtime/columns/decimal.hpp"

#include <algorithm>
#include <charconv>
#include <limits>

#include <boost/multiprecision/cpp_int.hpp>
#include <fmt/format.h>

#include "weir/runtime/core/characters.hpp"

namespace weir::runtime {
namespace {

/// Holds 38 digits shifted by 76 places.
using huge = boost::multiprecision::int512_t;

huge shifted(int128 digits, int places) {
  huge result = digits;
  for (; places > 0; places -= max_decimal_precision) {
    result *= powers_of_ten[std::min(places, max_decimal_precision)];
  }
  return result;
}

bool shift_overflows(int128& digits, int places) {
  return places > max_decimal_precision || __builtin_mul_overflow(digits, powers_of_ten[places], &digits);
}

template <class Integer>
std::optional<int128> narrowed(const Integer& digits) {
  if (digits >= powers_of_ten.back() || digits <= -powers_of_ten.back()) return std::nullopt;
  return static_cast<int128>(digits);
}

/// Whether to add one to the magnitude of a quotient that is not exact.
bool rounds_away(rounding mode, bool negative, bool half_or_more) {
  if (mode == rounding::half_away_from_zero) return half_or_more;
  return mode == (negative ? rounding::down : rounding::up);
}

template <class Integer>
Integer rounded_quotient(const Integer& a, const Integer& b, rounding mode = rounding::half_away_from_zero) {
  const auto magnitude = [](const Integer& number) { return number < 0 ? Integer(-number) : number; };
  Integer quotient = a / b;
  const Integer rest = magnitude(a - quotient * b);
  const bool negative = (a < 0) != (b < 0);
  if (rest != 0 && rounds_away(mode, negative, rest >= magnitude(b) - rest)) quotient += negative ? -1 : 1;
  return quotient;
}

/// `combine` of both numbers' digits at the larger of their scales.
template <class Combine>
std::optional<int128> combine_huge(decimal_value a, decimal_value b, int scale, Combine combine) {
  const int common = std::max({a.scale, b.scale, scale});
  const huge exact = combine(shifted(a.digits, common - a.scale), shifted(b.digits, common - b.scale));
  return narrowed(rounded_quotient(exact, shifted(1, common - scale)));
}

/// Brings both to the larger of their scales, if 128 bits allow it.
bool align(decimal_value& a, decimal_value& b) {
  decimal_value& coarse = a.scale < b.scale ? a : b;
  const int scale = std::max(a.scale, b.scale);
  int128 digits = coarse.digits;
  if (shift_overflows(digits, scale - coarse.scale)) return false;
  coarse = {digits, scale};
  return true;
}

using characters::is_digit;

bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::find_if_not(text.begin(), text.end(), is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

}  // namespace

bool fits_type(int128 digits, const sql_type& type) {
  switch (type.kind) {
    case type_kind::tinyint:
      return digits == static_cast<std::int8_t>(digits);
    case type_kind::smallint:
      return digits == static_cast<std::int16_t>(digits);
    case type_kind::integer:
      return digits == static_cast<std::int32_t>(digits);
    case type_kind::decimal:
      return fits_precision(digits, type.precision);
    default:
      return digits == static_cast<std::int64_t>(digits);
  }
}

sql_type as_decimal(const sql_type& type) {
  switch (type.kind) {
    case type_kind::tinyint:
      return sql_type::decimal(3);
    case type_kind::smallint:
      return sql_type::decimal(5);
    case type_kind::integer:
      return sql_type::decimal(10);
    case type_kind::bigint:
      return sql_type::decimal(19);
    default:
      return type;
  }
}

sql_type bounded_decimal(int precision, int scale) {
  if (precision <= max_decimal_precision) return sql_type::decimal(precision, scale);
  const int room = max_decimal_precision - (precision - scale);
  return sql_type::decimal(max_decimal_precision, std::max(room, std::min(scale, 6)));
}

std::optional<int128> rescale(decimal_value value, int scale, rounding mode) {
  if (scale >= value.scale) {
    if (value.digits != 0 && shift_overflows(value.digits, scale - value.scale)) return std::nullopt;
    return narrowed(value.digits);
  }
  const int places = value.scale - scale;
  if (places <= max_decimal_precision) return rounded_quotient(value.digits, powers_of_ten[places], mode);
  if (value.digits == 0 || !rounds_away(mode, value.digits < 0, false)) return 0;
  return value.digits < 0 ? -1 : 1;
}

std::optional<int128> add_decimals(decimal_value a, decimal_value b, int scale) {
  int128 sum = 0;
  if (align(a, b) && !__builtin_add_overflow(a.digits, b.digits, &sum)) return rescale({sum, a.scale}, scale);
  return combine_huge(a, b, scale, std::plus<huge>());
}

std::optional<int128> multiply_decimals(decimal_value a, decimal_value b, int scale) {
  const int exact_scale = a.scale + b.scale;
  int128 product = 0;
  if (!__builtin_mul_overflow(a.digits, b.digits, &product)) return rescale({product, exact_scale}, scale);
  return narrowed(rounded_quotient<huge>(shifted(a.digits, scale - exact_scale) * b.digits,
                                         shifted(1, exact_scale - scale)));
}

std::optional<int128> divide_decimals(decimal_value a, decimal_value b, int scale) {
  const int places = scale + b.scale - a.scale;
  if (int128 dividend = a.digits; places >= 0 && !shift_overflows(dividend, places)) {
    return narrowed(rounded_quotient(dividend, b.digits));
  }
  return narrowed(rounded_quotient(shifted(a.digits, places), shifted(b.digits, -places)));
}

std::optional<int128> decimal_remainder(decimal_value a, decimal_value b, int scale) {
  if (align(a, b)) return rescale({a.digits % b.digits, a.scale}, scale);
  return combine_huge(a, b, scale, std::modulus<huge>());
}

std::optional<int128> parse_decimal(std::string_view text, int scale, rounding mode) {
  const bool negative = take_sign(text);
  const std::string_view whole = take_digits(text);
  std::string_view fraction;
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    fraction = take_digits(text);
  }
  if (whole.empty() && fraction.empty()) return std::nullopt;

  // How many of the digits stand before the place at which the result ends.
  std::int64_t kept = std::ssize(whole) + scale;
  if (text.starts_with('e') || text.starts_with('E')) {
    text.remove_prefix(1);
    const bool shrinks = take_sign(text);
    const std::string_view exponent = take_digits(text);
    std::int32_t places = 0;
    if (std::from_chars(exponent.begin(), exponent.end(), places).ec != std::errc()) return std::nullopt;
    kept += shrinks ? -places : places;
  }
  if (!text.empty()) return std::nullopt;

  int128 digits = 0;
  bool inexact = false;
  bool half_or_more = false;
  for (const std::string_view part : {whole, fraction}) {
    for (const char digit : part) {
      if (kept > 0) {
        if (digits >= powers_of_ten[max_decimal_precision - 1]) return std::nullopt;
        digits = 10 * digits + (digit - '0');
      } else {
        inexact |= digit != '0';
        half_or_more |= kept == 0 && digit >= '5';
      }
      --kept;
    }
  }
  if (inexact && rounds_away(mode, negative, half_or_more)) ++digits;
  const auto missing = std::clamp<std::int64_t>(kept, 0, max_decimal_precision + 1);
  return rescale({negative ? -digits : digits, 0}, static_cast<int>(missing));
}

std::optional<int128> real_to_decimal(double value, int scale, rounding mode) {
  std::array<char, 32> text{};
  const char* const end = std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific).ptr;
  return parse_decimal({text.data(), end}, scale, mode);
}

int compare_decimals(decimal_value a, decimal_value b) {
  if (align(a, b)) return a.digits < b.digits ? -1 : static_cast<int>(a.digits > b.digits);
  // The coarser number outgrew 128 bits, so its magnitude is the larger.
  return (a.scale < b.scale ? a.digits > 0 : b.digits < 0) ? 1 : -1;
}

double decimal_to_real(decimal_value value) {
  // Both operands are then exact doubles, and their quotient is correctly rounded.
  if (fits_precision(value.digits, 15) && value.scale >= 0 && value.scale <= 22) {
    return static_cast<double>(static_cast<std::int64_t>(value.digits)) /
           static_cast<double>(powers_of_ten[value.scale]);
  }
  const std::string text = fmt::format("{}e{}", value.digits, -value.scale);
  double real = 0;
  std::from_chars(text.data(), text.data() + text.size(), real);
  return real;
}

void append_decimal(std::string& out, decimal_value value) {
  if (value.digits < 0) out += '-';
  const int128 magnitude = value.digits < 0 ? -value.digits : value.digits;
  const std::size_t start = out.size();
  if (magnitude <= std::numeric_limits<std::int64_t>::max()) {
    const fmt::format_int text(static_cast<std::int64_t>(magnitude));
    out.append(text.data(), text.size());
  } else {
    out += fmt::to_string(magnitude);
  }
  const std::size_t scale = value.scale;
  if (const std::size_t size = out.size() - start; size <= scale) out.insert(start, scale + 1 - size, '0');
  if (scale > 0) out.insert(out.size() - scale, 1, '.');
}

}  // namespace weir::runtime
