#pragma once

#include <compare>
#include <string_view>
#include <vector>

#include "weir/runtime/columns/fields.hpp"

namespace weir::runtime {

/// SQL's order of two values of one type. NULL comes first, and NaN after every number.
std::weak_ordering compare_fields(packed_field a, packed_field b, const sql_type& type);

struct sort_key {
  /// Which field of the packed row.
  std::size_t field = 0;
  sql_type type;
  bool descending = false;
  /// In the final order. Flink's default is `!descending`.
  bool nulls_first = true;
};

/// ORDER BY over packed rows.
class row_order {
 public:
  row_order() = default;
  explicit row_order(std::vector<sort_key> keys) : keys_(std::move(keys)) {}

  std::weak_ordering compare(std::string_view a, std::string_view b) const;
  bool operator()(std::string_view a, std::string_view b) const { return std::is_lt(compare(a, b)); }

 private:
  std::vector<sort_key> keys_;
};

}  // namespace weir::runtime
