#pragma once

#include <array>
#include <bitset>

#include "weir/runtime/expressions/date_pattern.hpp"

namespace weir::runtime::functions {

/// The fields that a pattern has read from a text, before they are combined.
class parsed_fields {
 public:
  std::optional<std::int32_t> offset;

  bool has(date_field field) const { return is_set_[std::to_underlying(field)]; }
  std::int64_t get(date_field field, std::int64_t default_value = 0) const {
    return has(field) ? values_[std::to_underlying(field)] : default_value;
  }
  void set(date_field field, std::int64_t value) {
    is_set_[std::to_underlying(field)] = true;
    values_[std::to_underlying(field)] = value;
  }

  /// Missing fields are those of 1970-01-01 00:00:00. Nothing for a day or time that does not exist, and, for
  /// DateTimeFormatter, if the fields contradict each other.
  std::optional<date_time> resolve(date_dialect dialect) const;

 private:
  std::optional<std::int64_t> resolve_day(bool is_simple) const;
  std::optional<std::int64_t> resolve_nanos_of_day(bool is_simple) const;
  bool agrees_with(const date_time& time, date_field first, date_field last) const;

  std::bitset<date_field_count> is_set_;
  std::array<std::int64_t, date_field_count> values_{};
};

}  // namespace weir::runtime::functions
