#pragma once

#include "weir/api/sql/plan/plan.hpp"
#include "weir/api/streams/handle.hpp"

namespace weir::sql {

/// Adds an optimised plan's operators to a job. For each sink it returns the column batches that reach it;
/// those of a query's result are for the caller to write.
std::vector<stream_handle> add_to_job(const stream_handle& job, const std::vector<plan::node_ptr>& sinks,
                                      const catalog& known);

/// Whether the job of these sinks may never finish: it scans an unbounded table, and no LIMIT ends its input.
bool is_unbounded(const std::vector<plan::node_ptr>& sinks);

}  // namespace weir::sql
