#pragma once

#include "weir/api/job/options.hpp"

namespace weir::detail {

/// Checks the options, plans the graph and finds the state to start from. Reads no input.
actors::job_spec prepare_launch(const runtime::graph& built, const options& chosen);

/// Throws pipeline_error if there are too many.
std::uint32_t threads_for(const options& chosen);

/// Throws within `options::on_notice`, where waiting for the job would never end.
void require_outside_notice();

}  // namespace weir::detail
