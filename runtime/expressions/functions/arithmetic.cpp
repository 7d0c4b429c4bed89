#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "weir/runtime/columns/decimal.hpp"
#include "weir/runtime/expressions/call.hpp"
#include "weir/runtime/expressions/function_table.hpp"
#include "weir/runtime/expressions/functions/time_arithmetic.hpp"

namespace weir::runtime::functions {
namespace {

/// Lets through only results that fit their type.
class range_check {
 public:
  range_check(const call& c, sql_type type) : function_(c.name()), type_(std::move(type)) {
    while (!fits_type(most_, type_) && type_.is_integer()) most_ >>= 8U;
  }

  std::int64_t integer(std::int64_t result, bool overflowed) const {
    if (overflowed || result > most_ || result < -most_ - 1) [[unlikely]]
      fail();
    return result;
  }
  int128 exact(std::optional<int128> digits) const {
    if (!digits || !fits_type(*digits, type_)) [[unlikely]]
      fail();
    return *digits;
  }

 private:
  [[noreturn]] void fail() const {
    throw value_error(
        fmt::format("numeric overflow: the result of '{}' does not fit {}; cast to a wider type first",
                    function_, type_.text()));
  }

  std::string function_;
  sql_type type_;
  std::int64_t most_ = std::numeric_limits<std::int64_t>::max();
};

void check_divisor(int128 divisor) {
  if (divisor == 0) throw value_error("division by zero");
}

int whole_digits(const sql_type& type) { return type.precision - type.scale; }

// An operator says how it works on each kind of number. `integer` returns whether it overflowed.

struct addition {
  static bool integer(std::int64_t a, std::int64_t b, std::int64_t& out) {
    return __builtin_add_overflow(a, b, &out);
  }
  static double real(double a, double b) { return a + b; }
  static auto decimal(decimal_value a, decimal_value b, int scale) { return add_decimals(a, b, scale); }
  static sql_type decimal_type(const sql_type& a, const sql_type& b) {
    const int scale = std::max(a.scale, b.scale);
    return bounded_decimal(std::max(whole_digits(a), whole_digits(b)) + scale + 1, scale);
  }
};

struct subtraction {
  static bool integer(std::int64_t a, std::int64_t b, std::int64_t& out) {
    return __builtin_sub_overflow(a, b, &out);
  }
  static double real(double a, double b) { return a - b; }
  static auto decimal(decimal_value a, decimal_value b, int scale) {
    return add_decimals(a, {-b.digits, b.scale}, scale);
  }
  static sql_type decimal_type(const sql_type& a, const sql_type& b) { return addition::decimal_type(a, b); }
};

struct multiplication {
  static bool integer(std::int64_t a, std::int64_t b, std::int64_t& out) {
    return __builtin_mul_overflow(a, b, &out);
  }
  static double real(double a, double b) { return a * b; }
  static auto decimal(decimal_value a, decimal_value b, int scale) { return multiply_decimals(a, b, scale); }
  static sql_type decimal_type(const sql_type& a, const sql_type& b) {
    return bounded_decimal(a.precision + b.precision + 1, a.scale + b.scale);
  }
};

struct division {
  static bool integer(std::int64_t a, std::int64_t b, std::int64_t& out) {
    check_divisor(b);
    if (b == -1) return subtraction::integer(0, a, out);
    out = a / b;
    return false;
  }
  static double real(double a, double b) { return a / b; }
  static auto decimal(decimal_value a, decimal_value b, int scale) {
    check_divisor(b.digits);
    return divide_decimals(a, b, scale);
  }
  static sql_type decimal_type(const sql_type& a, const sql_type& b) {
    const int scale = std::max(6, a.scale + b.precision + 1);
    return bounded_decimal(whole_digits(a) + b.scale + scale, scale);
  }
};

struct modulo {
  static bool integer(std::int64_t a, std::int64_t b, std::int64_t& out) {
    check_divisor(b);
    out = b == -1 ? 0 : a % b;
    return false;
  }
  static double real(double a, double b) { return std::fmod(a, b); }
  static auto decimal(decimal_value a, decimal_value b, int scale) {
    check_divisor(b.digits);
    return decimal_remainder(a, b, scale);
  }
  static sql_type decimal_type(const sql_type& a, const sql_type& b) {
    const int scale = std::max(a.scale, b.scale);
    return bounded_decimal(std::max(1, std::min(whole_digits(a), whole_digits(b)) + scale), scale);
  }
};

template <class Operator>
expression_ptr on_integers(call& c, const sql_type& type) {
  return c.returns(type, lift([check = range_check(c, type)](std::int64_t a, std::int64_t b) {
                     std::int64_t result = 0;
                     const bool overflowed = Operator::integer(a, b, result);
                     return check.integer(result, overflowed);
                   }));
}

/// A sum, difference or product whose type has digits to spare neither rounds nor overflows. Empty otherwise.
template <class Operator>
kernel within_precision(const call& c, const sql_type& type) {
  if (type.precision == max_decimal_precision) return {};
  if constexpr (std::is_same_v<Operator, multiplication>) {
    return lift([](int128 a, int128 b) { return a * b; });
  } else if constexpr (std::is_same_v<Operator, addition> || std::is_same_v<Operator, subtraction>) {
    const int sign = std::is_same_v<Operator, addition> ? 1 : -1;
    return lift([left = powers_of_ten[type.scale - c.type(0).scale],
                 right = sign * powers_of_ten[type.scale - c.type(1).scale]](int128 a, int128 b) {
      return a * left + b * right;
    });
  }
  return {};
}

template <class Operator>
expression_ptr on_numbers(call& c) {
  c.type_null(0, c.type(1).is(type_kind::null) ? int_type : c.type(1));
  c.type_null(1, c.type(0));
  c.expect(c.type(0).is_number() && c.type(1).is_number());
  if (c.type(0).is_real() || c.type(1).is_real()) {
    const sql_type type = c.unify();
    return c.returns(type, lift([single = type.is(type_kind::float32)](double a, double b) {
                       const double result = Operator::real(a, b);
                       return single ? double{static_cast<float>(result)} : result;
                     }));
  }
  if (c.type(0).is_integer() && c.type(1).is_integer()) {
    const bool as_divisor = std::is_same_v<Operator, modulo>;
    return on_integers<Operator>(c, {as_divisor ? c.type(1).kind : std::max(c.type(0).kind, c.type(1).kind)});
  }
  for (const std::size_t i : {0, 1}) c.cast(i, as_decimal(c.type(i)));
  const sql_type type = Operator::decimal_type(c.type(0), c.type(1));
  if (kernel run = within_precision<Operator>(c, type)) return c.returns(type, std::move(run));
  return c.returns(type, lift([check = range_check(c, type), left = c.type(0).scale, right = c.type(1).scale,
                               scale = type.scale](int128 a, int128 b) {
                     return check.exact(Operator::decimal({a, left}, {b, right}, scale));
                   }));
}

template <class Operator>
expression_ptr add_or_subtract(call& c) {
  if (c.type(0).is_temporal() || c.type(1).is_temporal())
    return time_arithmetic(c, std::is_same_v<Operator, subtraction>);
  return c.type(0).is_interval() ? on_integers<Operator>(c, c.unify()) : on_numbers<Operator>(c);
}

template <class Operator>
expression_ptr multiply_or_divide(call& c) {
  if (std::is_same_v<Operator, multiplication> && c.type(1).is_interval())
    std::swap(c.arguments[0], c.arguments[1]);
  if (!c.type(0).is_interval()) return on_numbers<Operator>(c);
  c.take<std::int64_t>(1);
  return on_integers<Operator>(c, c.type(0));
}

const sql_type& take_number(call& c) {
  c.type_null(0, int_type);
  c.expect(c.type(0).is_number());
  return c.type(0);
}

/// A function whose result has the type of its argument.
expression_ptr unary(call& c, int128 (*exact)(decimal_value), double (*real)(double)) {
  const sql_type type = c.type(0).is_interval() ? c.type(0) : take_number(c);
  if (type.is_real()) return c.returns(type, lift(real));
  const auto apply = [check = range_check(c, type), exact, scale = type.scale](int128 digits) {
    return check.exact(exact({digits, scale}));
  };
  if (type.is(type_kind::decimal)) return c.returns(type, lift(apply));
  return c.returns(type,
                   lift([apply](std::int64_t number) { return static_cast<std::int64_t>(apply(number)); }));
}

expression_ptr negate(call& c) {
  return unary(c, [](decimal_value x) { return -x.digits; }, [](double x) { return -x; });
}

expression_ptr absolute(call& c) {
  return unary(
      c, [](decimal_value x) { return x.digits < 0 ? -x.digits : x.digits; },
      [](double x) { return std::abs(x); });
}

expression_ptr sign(call& c) {
  // A fraction has no room for 1.
  if (const sql_type type = c.type(0);
      type.is(type_kind::decimal) && type.precision == type.scale && type.precision < max_decimal_precision) {
    c.cast(0, sql_type::decimal(type.precision + 1, type.scale));
  }
  return unary(
      c, [](decimal_value x) { return std::clamp<int128>(x.digits, -1, 1) * powers_of_ten[x.scale]; },
      [](double x) { return x > 0   ? 1.0
                            : x < 0 ? -1.0
                                    : x; });
}

int bounded_places(std::int64_t places) {
  return static_cast<int>(std::clamp<std::int64_t>(places, -400, 400));
}

double round_real(double number, int places, rounding mode) {
  if (places == 0) return (mode == rounding::towards_zero ? std::trunc(number) : std::round(number)) + 0.0;
  const auto digits = real_to_decimal(number, places, mode);
  return digits ? decimal_to_real({*digits, places}) : number;
}

template <rounding Mode>
expression_ptr round_to_places(call& c) {
  sql_type type = take_number(c);
  c.with_default(1, integer_literal(0)).take<std::int64_t>(1);
  if (type.is_real()) {
    return c.returns(type, lift([single = type.is(type_kind::float32)](double number, std::int64_t places) {
                       const double result = round_real(number, bounded_places(places), Mode);
                       return single ? double{static_cast<float>(result)} : result;
                     }));
  }
  const int from = type.scale;
  if (const auto places = c.literal_integer(1); places && *places < from && type.is(type_kind::decimal)) {
    const int scale = std::max(0, bounded_places(*places));
    type = sql_type::decimal(std::min(whole_digits(type) + scale + 1, max_decimal_precision), scale);
  }
  const auto apply = [check = range_check(c, type), from, to = type.scale](int128 digits,
                                                                           std::int64_t places) {
    const int kept = std::min(from, bounded_places(places));
    return check.exact(rescale({rescale({digits, from}, kept, Mode).value_or(0), kept}, to));
  };
  if (type.is(type_kind::decimal)) return c.returns(type, lift(apply));
  return c.returns(type, lift([apply](std::int64_t number, std::int64_t places) {
                     return static_cast<std::int64_t>(apply(number, places));
                   }));
}

template <rounding Mode>
expression_ptr round_to_whole(call& c) {
  const sql_type type = take_number(c);
  if (type.is_integer()) return c.arguments[0];
  if (type.is_real()) {
    return c.returns(type,
                     lift([](double x) { return Mode == rounding::down ? std::floor(x) : std::ceil(x); }));
  }
  return c.returns(sql_type::decimal(type.precision),
                   lift([scale = type.scale](int128 digits) { return rescale({digits, scale}, 0, Mode); }));
}

constexpr function_entry arithmetic_entries[] = {
    {"+", 2, 2, "number + number, time + interval",
     "The sum. Adding months stops at the end of a shorter month.", add_or_subtract<addition>},
    {"-", 2, 2, "number - number, time - interval", "The difference.", add_or_subtract<subtraction>},
    {"*", 2, 2, "number * number, interval * integer", "The product.", multiply_or_divide<multiplication>},
    {"/", 2, 2, "number / number, interval / integer",
     "Cuts towards zero for integers. An exact zero divisor is an error; DOUBLE gives Infinity or NaN.",
     multiply_or_divide<division>},
    {"%,MOD", 2, 2, "a % b, MOD(a, b)", "The remainder, with the sign of a.", on_numbers<modulo>},
    {"+", 1, 1, "+x", "x itself.",
     [](call& c) {
       if (!c.type(0).is_interval()) take_number(c);
       return c.arguments[0];
     }},
    {"-", 1, 1, "-x", "The negative.", negate},
    {"ABS", 1, 1, "ABS(x)", "The magnitude.", absolute},
    {"SIGN", 1, 1, "SIGN(x)", "-1, 0 or 1.", sign},
    {"ROUND", 1, 2, "ROUND(x [, places])", "Rounds halves away from zero. Places may be negative.",
     round_to_places<rounding::half_away_from_zero>},
    {"TRUNCATE", 1, 2, "TRUNCATE(x [, places])", "Cuts towards zero.",
     round_to_places<rounding::towards_zero>},
    {"FLOOR", 1, 1, "FLOOR(x)", "Rounds down.", round_to_whole<rounding::down>},
    {"CEIL,CEILING", 1, 1, "CEIL(x), CEILING(x)", "Rounds up.", round_to_whole<rounding::up>},
};

}  // namespace

function_section arithmetic_functions() { return {"Arithmetic", arithmetic_entries}; }

}  // namespace weir::runtime::functions
