#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "weir/runtime/columns/session_zone.hpp"
#include "weir/runtime/columns/sql_value.hpp"

namespace weir::runtime::functions {

struct format_argument {
  sql_value value;
  sql_type type;
};

/// Java's String.format. Nothing where Java would throw; value_error for a conversion that only Java has.
std::optional<std::string> java_format(std::string_view format, std::span<const format_argument> arguments,
                                       const session_zone& zone);

}  // namespace weir::runtime::functions
