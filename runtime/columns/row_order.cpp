#include "weir/runtime/columns/row_order.hpp"

#include <algorithm>
#include <cmath>

namespace weir::runtime {
namespace {

std::weak_ordering compare_parts(std::string_view a, std::string_view b, const sql_type& type) {
  field_reader left(a);
  field_reader right(b);
  for (std::size_t i = 0; !left.at_end() && !right.at_end(); ++i) {
    const auto order = compare_fields(left.next(), right.next(), type.parts[i % type.parts.size()]);
    if (std::is_neq(order)) return order;
  }
  return right.at_end() <=> left.at_end();
}

/// Two maps are equal in whatever order they hold their entries.
std::string sorted_entries(std::string_view map) {
  std::vector<std::string_view> entries;
  for (field_reader in(map); !in.at_end();) {
    const char* const start = in.rest().data();
    entries.emplace_back(start, in.skip(2).rest().data());
  }
  std::sort(entries.begin(), entries.end());
  std::string sorted;
  for (const std::string_view entry : entries) sorted += entry;
  return sorted;
}

}  // namespace

std::weak_ordering compare_fields(packed_field a, packed_field b, const sql_type& type) {
  if (a.is_null() || b.is_null()) return b.is_null() <=> a.is_null();
  switch (type.stored_as()) {
    case storage::integer:
      return a.integer() <=> b.integer();
    case storage::wide:
      return a.wide() <=> b.wide();
    case storage::real: {
      const double left = a.real();
      const double right = b.real();
      if (std::isunordered(left, right)) return std::isnan(left) <=> std::isnan(right);
      return (left > right) <=> (left < right);
    }
    case storage::bytes:
      break;
  }
  if (!type.is_nested()) return a.text() <=> b.text();
  if (type.is(type_kind::row) || type.is(type_kind::array)) return compare_parts(a.text(), b.text(), type);
  return compare_parts(sorted_entries(a.text()), sorted_entries(b.text()), type);
}

std::weak_ordering row_order::compare(std::string_view a, std::string_view b) const {
  for (const sort_key& key : keys_) {
    const packed_field left = field_at(a, key.field);
    const packed_field right = field_at(b, key.field);
    const bool reversed = left.is_null() || right.is_null() ? !key.nulls_first : key.descending;
    const auto order =
        reversed ? compare_fields(right, left, key.type) : compare_fields(left, right, key.type);
    if (std::is_neq(order)) return order;
  }
  return std::weak_ordering::equivalent;
}

}  // namespace weir::runtime
