#include <cmath>
#include <numbers>
#include <random>

#include <fmt/core.h>

#include "weir/runtime/core/random.hpp"
#include "weir/runtime/expressions/call.hpp"
#include "weir/runtime/expressions/function_table.hpp"

namespace weir::runtime::functions {
namespace {

template <double (*Function)(double)>
expression_ptr of_one(call& c) {
  return c.applies(Function);
}

template <double (*Function)(double, double)>
expression_ptr of_two(call& c) {
  return c.applies(Function);
}

double logarithm(double base, double x) { return std::log(x) / std::log(base); }
double cotangent(double x) { return 1 / std::tan(x); }
double degrees(double x) { return x * (180 / std::numbers::pi); }
double radians(double x) { return x * (std::numbers::pi / 180); }

std::uint64_t next_random() {
  thread_local std::mt19937_64 engine(runtime::random_bits());
  return engine();
}

/// The generator that java.util.Random specifies, so that a seed gives Flink's numbers.
class java_random {
 public:
  /// Seeded by the first row, if the call has a seed.
  void start(const row_arguments& row, bool seeded) {
    if (!std::exchange(started_, true)) state_ = (seeded ? row.integer(0) : next_random()) ^ multiplier;
  }

  double real() {
    const std::int64_t high = next(26);
    return std::ldexp(static_cast<double>((high << 27U) + next(27)), -53);
  }

  std::int64_t below(std::int64_t bound) {
    if (bound <= 0 || bound > unlimited_length)
      throw value_error("the bound of RAND_INTEGER must be a positive INT");
    if (std::has_single_bit(static_cast<std::uint64_t>(bound))) return (bound * next(31)) >> 31U;
    for (;;) {
      const std::int64_t bits = next(31);
      if (bits - bits % bound + bound - 1 <= unlimited_length) return bits % bound;
    }
  }

 private:
  static constexpr std::uint64_t multiplier = 0x5DEECE66D;

  std::int64_t next(unsigned bits) {
    state_ = (state_ * multiplier + 11) & ((std::uint64_t{1} << 48U) - 1);
    return static_cast<std::int64_t>(state_ >> (48 - bits));
  }

  std::uint64_t state_ = 0;
  bool started_ = false;
};

template <bool Integer>
expression_ptr random_number(call& c) {
  c.take_all<std::int64_t>();
  c.deterministic = false;
  const bool seeded = c.size() == (Integer ? 2 : 1);
  const bool seeded_per_row = seeded && !c.arguments[0]->is_literal();
  auto draw = [=, random = java_random()](const row_arguments& row, column& out) mutable {
    if (seeded_per_row) random = {};
    random.start(row, seeded);
    Integer ? out.push(random.below(row.integer(row.size() - 1))) : out.push(random.real());
  };
  return c.returns(Integer ? int_type : double_type, by_row(all_arguments, draw));
}

std::string random_uuid() {
  const std::uint64_t high = next_random();
  const std::uint64_t low = next_random();
  return fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}", high >> 32U, (high >> 16U) & 0xFFFFU,
                     high & 0xFFFU, 0x8000U | (low >> 50U), low & 0xFFFF'FFFF'FFFFU);
}

constexpr function_entry math_entries[] = {
    {"POWER", 2, 2, "POWER(x, y)", "x to the power of y.", of_two<std::pow>},
    {"SQRT", 1, 1, "SQRT(x)", "The square root; NaN below zero.", of_one<std::sqrt>},
    {"EXP", 1, 1, "EXP(x)", "e to the power of x.", of_one<std::exp>},
    {"LN,LOG", 1, 1, "LN(x), LOG(x)", "The natural logarithm.", of_one<std::log>},
    {"LOG", 2, 2, "LOG(base, x)", "The logarithm to a base.", of_two<logarithm>},
    {"LOG2", 1, 1, "LOG2(x)", "The logarithm to base 2.", of_one<std::log2>},
    {"LOG10", 1, 1, "LOG10(x)", "The logarithm to base 10.", of_one<std::log10>},
    {"SIN", 1, 1, "SIN(x)", "The sine of radians.", of_one<std::sin>},
    {"COS", 1, 1, "COS(x)", "The cosine.", of_one<std::cos>},
    {"TAN", 1, 1, "TAN(x)", "The tangent.", of_one<std::tan>},
    {"COT", 1, 1, "COT(x)", "The cotangent.", of_one<cotangent>},
    {"ASIN", 1, 1, "ASIN(x)", "The arc sine.", of_one<std::asin>},
    {"ACOS", 1, 1, "ACOS(x)", "The arc cosine.", of_one<std::acos>},
    {"ATAN", 1, 1, "ATAN(x)", "The arc tangent.", of_one<std::atan>},
    {"ATAN2", 2, 2, "ATAN2(y, x)", "The angle of a point.", of_two<std::atan2>},
    {"SINH", 1, 1, "SINH(x)", "The hyperbolic sine.", of_one<std::sinh>},
    {"COSH", 1, 1, "COSH(x)", "The hyperbolic cosine.", of_one<std::cosh>},
    {"TANH", 1, 1, "TANH(x)", "The hyperbolic tangent.", of_one<std::tanh>},
    {"DEGREES", 1, 1, "DEGREES(x)", "Radians as degrees.", of_one<degrees>},
    {"RADIANS", 1, 1, "RADIANS(x)", "Degrees as radians.", of_one<radians>},
    {"PI", 0, 0, "PI()", "The number pi.", [](call&) { return make_literal(std::numbers::pi, double_type); }},
    {"E", 0, 0, "E()", "Euler's number.", [](call&) { return make_literal(std::numbers::e, double_type); }},
    {"RAND", 0, 1, "RAND([seed])", "A random DOUBLE from 0 up to 1.", random_number<false>},
    {"RAND_INTEGER", 1, 2, "RAND_INTEGER([seed,] bound)", "A random INT from 0 up to the bound.",
     random_number<true>},
    {"UUID", 0, 0, "UUID()", "A random version 4 UUID. It is not fit for secrets.",
     [](call& c) {
       c.deterministic = false;
       return c.applies(sql_type::fixed_char(36), random_uuid);
     }},
};

}  // namespace

function_section math_functions() { return {"Mathematics", math_entries}; }

}  // namespace weir::runtime::functions
