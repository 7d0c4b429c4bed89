#include <algorithm>
#include <array>

#include <boost/algorithm/hex.hpp>
#include <fmt/core.h>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/columns/calendar.hpp"
#include "weir/runtime/columns/decimal.hpp"
#include "weir/runtime/columns/value_text.hpp"
#include "weir/runtime/core/characters.hpp"
#include "weir/runtime/expressions/expression.hpp"

namespace weir::runtime {
namespace {

[[noreturn]] void refuse(std::string_view text, std::string_view expected) {
  throw expression_error(fmt::format("'{}' is not {}", printable(text, 60), expected));
}

int fraction_digits(std::string_view text) {
  const std::size_t point = text.find('.');
  return point == std::string_view::npos
             ? 0
             : static_cast<int>(std::min<std::size_t>(text.size() - point - 1, 99));
}

struct interval_unit {
  std::string_view name;
  type_kind kind;
  /// In months or milliseconds.
  std::int64_t size;
  /// What stands before it where it follows the unit above.
  char separator = '\0';
};

constexpr std::array<interval_unit, 9> interval_units{{
    {"YEAR", type_kind::interval_months, 12},
    {"MONTH", type_kind::interval_months, 1, '-'},
    {"DAY", type_kind::interval_millis, calendar::millis_per_day},
    {"HOUR", type_kind::interval_millis, 3'600'000, ' '},
    {"MINUTE", type_kind::interval_millis, 60'000, ':'},
    {"SECOND", type_kind::interval_millis, 1000, ':'},
    {"QUARTER", type_kind::interval_months, 3},
    {"WEEK", type_kind::interval_millis, 7 * calendar::millis_per_day},
    {"MILLISECOND", type_kind::interval_millis, 1},
}};

const interval_unit* find_interval_unit(std::string_view name) {
  std::string upper = characters::ascii_upper(name);
  if (upper.ends_with('S')) upper.pop_back();
  const auto* unit = std::find_if(interval_units.begin(), interval_units.end(),
                                  [&](const interval_unit& known) { return known.name == upper; });
  if (unit == interval_units.end()) refuse(name, "a unit of an interval");
  return unit;
}

/// One field of an interval in months or milliseconds. Only seconds have a fraction.
std::optional<int128> interval_field(std::string_view digits, const interval_unit& unit) {
  const bool seconds = unit.name == "SECOND";
  if (digits.size() > 18 ||
      digits.find_first_not_of(seconds ? "0123456789." : "0123456789") != std::string_view::npos) {
    return std::nullopt;
  }
  const auto number = parse_decimal(digits, 3, rounding::towards_zero);
  return number ? std::optional(*number * unit.size / 1000) : std::nullopt;
}

}  // namespace

expression_ptr make_literal(sql_value value, sql_type type) {
  return std::make_shared<const expression>(expression{.type = std::move(type), .value = std::move(value)});
}

expression_ptr null_literal(sql_type type) { return make_literal({}, std::move(type)); }

expression_ptr boolean_literal(bool value) {
  return make_literal(std::int64_t{value ? 1 : 0}, {type_kind::boolean});
}

expression_ptr integer_literal(std::int64_t value) {
  return make_literal(value,
                      {fits_type(value, {type_kind::integer}) ? type_kind::integer : type_kind::bigint});
}

expression_ptr number_literal(std::string_view text) {
  if (text.find_first_of("eE") != std::string_view::npos) {
    const auto real = from_text::real(text);
    if (!real) refuse(text, "a DOUBLE");
    return make_literal(*real, {type_kind::float64});
  }
  const int scale = fraction_digits(text);
  const auto digits = parse_decimal(text, scale);
  if (!digits || scale > max_decimal_precision) refuse(text, "a number of at most 38 digits");
  if (scale == 0 && fits_type(*digits, {type_kind::bigint}))
    return integer_literal(static_cast<std::int64_t>(*digits));
  int precision = std::min(scale + 1, max_decimal_precision);
  while (!fits_precision(*digits, precision)) ++precision;
  return make_literal(*digits, sql_type::decimal(precision, scale));
}

expression_ptr text_literal(std::string text) {
  const auto length = static_cast<int>(characters::length(text));
  return make_literal(std::move(text), {type_kind::fixed_char, length});
}

expression_ptr binary_literal(std::string_view hex) {
  try {
    return make_literal(boost::algorithm::unhex(std::string(hex)),
                        {type_kind::binary, static_cast<int>(hex.size() / 2)});
  } catch (const boost::algorithm::hex_decode_error&) {
    refuse(hex, "an even number of hexadecimal digits");
  }
}

expression_ptr temporal_literal(type_kind kind, std::string_view text) {
  const sql_type type{kind, std::min(fraction_digits(characters::stripped(text)), 9)};
  if (kind == type_kind::time) {
    const auto nanos = from_text::time(text);
    if (!nanos) refuse(text, "a TIME of the form 'HH:mm:ss'");
    return make_literal(*nanos, type);
  }
  const auto time = from_text::timestamp(text);
  if (kind == type_kind::date) {
    if (!time || text.contains(':')) refuse(text, "a DATE of the form 'yyyy-MM-dd'");
    return make_literal(calendar::day_of(*time), type);
  }
  if (!time) refuse(text, "a TIMESTAMP of the form 'yyyy-MM-dd HH:mm:ss'");
  if (type.stored_as() == storage::wide) return make_literal(calendar::to_nanos(*time), type);
  return make_literal(calendar::to_millis(*time), type);
}

expression_ptr interval_literal(std::string_view text, std::string_view unit, std::string_view to_unit) {
  const interval_unit* const first = find_interval_unit(unit);
  const interval_unit* const last = to_unit.empty() ? first : find_interval_unit(to_unit);
  const std::string units =
      to_unit.empty() ? std::string(first->name) : fmt::format("{} TO {}", first->name, last->name);
  if (last < first ||
      std::any_of(first + 1, last + 1, [](const auto& next) { return next.separator == '\0'; })) {
    refuse(units, "a range of units for an interval");
  }

  std::string_view rest = characters::stripped(text);
  const bool negative = rest.starts_with('-');
  if (negative || rest.starts_with('+')) rest.remove_prefix(1);
  int128 total = 0;
  for (const interval_unit* field = first; field <= last; ++field) {
    const std::string_view digits = field == last ? rest : rest.substr(0, rest.find(field[1].separator));
    rest.remove_prefix(std::min(rest.size(), digits.size() + 1));
    const auto amount = interval_field(digits, *field);
    if (!amount || (field != first && *amount >= field[-1].size)) refuse(text, "an INTERVAL " + units);
    total += *amount;
  }
  if (!fits_precision(total, 18)) refuse(text, "within the range of an INTERVAL " + units);
  return make_literal(static_cast<std::int64_t>(negative ? -total : total), {first->kind});
}

}  // namespace weir::runtime
