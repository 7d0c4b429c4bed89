#pragma once

#include <string>
#include <vector>

#include "weir/runtime/expressions/date_fields.hpp"

namespace weir::runtime::functions {

/// The Java class whose rules a pattern follows. Flink uses one or the other, depending on the function.
enum class date_dialect : std::uint8_t { date_time_formatter, simple_date_format };

/// How an offset from UTC is spelled.
struct offset_style {
  enum class presence : std::uint8_t { never, if_not_zero, always };

  std::string_view prefix{};
  /// Replaces an offset of zero, unless it is empty.
  std::string_view zero_text{};
  std::string_view separator{};
  presence minutes = presence::always;
  presence seconds = presence::never;
  std::size_t hour_digits = 2;
};

/// A run of one letter, literal text, or a bracket.
struct date_pattern_part {
  enum class kind : std::uint8_t { literal, number, fraction, name, offset, optional_start, optional_end };

  kind type = kind::literal;
  char letter = 0;
  std::size_t count = 0;
  date_field field = date_field::year;
  name_style style = name_style::abbreviated;
  offset_style offset{};
  std::string literal{};
  /// For `optional_start`, the index of its `optional_end`.
  std::size_t end_index = 0;

  bool has_digits() const { return type == kind::number || type == kind::fraction; }
  bool has_field() const { return has_digits() || type == kind::name; }
  bool is_year() const { return has_field() && field >= date_field::year && field <= date_field::week_year; }
};

/// Splits a pattern such as "yyyy-MM-dd HH:mm:ss". Throws value_error, naming what is invalid or unsupported.
std::vector<date_pattern_part> compile_date_pattern(std::string_view pattern, date_dialect dialect);

[[noreturn]] void throw_date_pattern_error(std::string_view pattern, std::string_view cause);

/// Writes times by a pattern.
class date_formatter {
 public:
  date_formatter(std::string_view pattern, date_dialect dialect)
      : parts_(compile_date_pattern(pattern, dialect)) {}

  /// Throws value_error if the pattern requires an offset and `time` has none.
  void append(std::string& out, const date_time& time) const;

  bool shows_fraction() const;

 private:
  std::vector<date_pattern_part> parts_;
};

}  // namespace weir::runtime::functions
