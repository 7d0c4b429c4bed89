#pragma once

#include "weir/runtime/expressions/date_pattern.hpp"

namespace weir::runtime::functions {

/// Reads times by a pattern.
class date_parser {
 public:
  /// Also throws value_error for a pattern with a field that Java reads and then ignores.
  date_parser(std::string_view pattern, date_dialect dialect);

  /// Nothing if `text` does not match, or names a time that does not exist. SimpleDateFormat ignores text
  /// after the match. Throws value_error for the name of a time zone that only Java knows.
  std::optional<date_time> parse(std::string_view text) const;

 private:
  /// How many digits a number may have, and how many it must leave to the numbers that follow it directly.
  struct digit_limits {
    std::size_t min_count = 1;
    std::size_t max_count = 0;
    std::size_t reserved_count = 0;
  };
  class text_reader;

  void check_resolvable(std::string_view pattern) const;
  void compute_digit_limits();

  bool is_simple() const { return dialect_ == date_dialect::simple_date_format; }

  date_dialect dialect_;
  std::vector<date_pattern_part> parts_;
  /// For each part.
  std::vector<digit_limits> limits_;
};

}  // namespace weir::runtime::functions
