#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "weir/runtime/columns/sql_type.hpp"

namespace weir::runtime {

/// One value, for literals and slow paths: NULL, or one alternative for each `storage`, in that order.
using sql_value = std::variant<std::monostate, std::int64_t, int128, double, std::string>;

inline bool is_null(const sql_value& value) { return value.index() == 0; }

}  // namespace weir::runtime
