#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "weir/runtime/columns/sql_type.hpp"

namespace weir::runtime {

/// A DECIMAL's digits, and how many of them follow the point.
struct decimal_value {
  int128 digits = 0;
  int scale = 0;
};

inline constexpr auto powers_of_ten = [] {
  std::array<int128, max_decimal_precision + 1> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

constexpr bool fits_precision(int128 digits, int precision) {
  return digits < powers_of_ten[precision] && digits > -powers_of_ten[precision];
}

/// Whether a value fits the exact number type whose scale it has.
bool fits_type(int128 digits, const sql_type& type);

/// The DECIMAL that holds every value of an exact number type.
sql_type as_decimal(const sql_type& type);

/// The type for a result that would need `precision` digits: beyond 38 it gives up scale, down to 6.
sql_type bounded_decimal(int precision, int scale);

enum class rounding : std::uint8_t { half_away_from_zero, towards_zero, down, up };

// These give the digits of the result at `scale`, or nothing if there would be more than 38.
// They round halves away from zero.

std::optional<int128> rescale(decimal_value value, int scale, rounding mode = rounding::half_away_from_zero);
std::optional<int128> add_decimals(decimal_value a, decimal_value b, int scale);
std::optional<int128> multiply_decimals(decimal_value a, decimal_value b, int scale);
/// `b` is not zero.
std::optional<int128> divide_decimals(decimal_value a, decimal_value b, int scale);
std::optional<int128> decimal_remainder(decimal_value a, decimal_value b, int scale);
/// From "-12.5" or "1e3". Nothing also for text that is no number.
std::optional<int128> parse_decimal(std::string_view text, int scale,
                                    rounding mode = rounding::half_away_from_zero);
/// From the shortest digits that identify the double, so 2.675 rounds up. Nothing also for NaN.
std::optional<int128> real_to_decimal(double value, int scale, rounding mode = rounding::half_away_from_zero);

/// Below, at or above zero.
int compare_decimals(decimal_value a, decimal_value b);
double decimal_to_real(decimal_value value);
/// With every digit of the scale, and no exponent.
void append_decimal(std::string& out, decimal_value value);

}  // namespace weir::runtime
