#pragma once

#include "weir/runtime/expressions/call.hpp"

namespace weir::runtime::functions {

/// Binds + or - where an operand is a date or a time.
expression_ptr time_arithmetic(call& c, bool subtracts);

}  // namespace weir::runtime::functions
