#pragma once

#include <memory>

#include "weir/runtime/operator/stream_operator.hpp"

namespace weir::runtime {

/// Puts all rows and watermarks of `in` on the main port, without a copy if the batch is owned.
void pass_on(input& in, outbox& out);

/// An operator that changes nothing.
std::unique_ptr<stream_operator> make_pass_through(operator_context& context);

}  // namespace weir::runtime
