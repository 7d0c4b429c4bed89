#pragma once

#include <memory>

#include "weir/runtime/operator/stream_operator.hpp"
#include "weir/runtime/source/watermark_policy.hpp"

namespace weir::runtime {

/// Wraps an operator that gives rows their timestamps, and adds watermarks to its output. This is for
/// event time assigned in mid-stream; within a source, each split has a generator of its own.
std::unique_ptr<stream_operator> add_watermarks(operator_context& context,
                                                std::unique_ptr<stream_operator> stamps,
                                                const watermark_policy& policy);

}  // namespace weir::runtime
