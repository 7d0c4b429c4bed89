#pragma once

#include "weir/runtime/graph/graph.hpp"

// What a job needs to know of the sinks that `stdout_sink_node` makes.

namespace weir::runtime {

/// Whether the node writes to standard output or standard error.
bool is_stdout_sink(const node& candidate);

/// Whether the graph has no sink but those that write to standard output.
bool writes_only_to_stdout(const graph& built);

/// To be called before a job starts. A sink whose pipe is closed then ends the job only if no other output
/// remains; otherwise it discards its rows, and the job goes on.
void link_stdout_sinks(const graph& built);

/// To be called before a job starts. Its sinks then print without waiting for checkpoints.
void make_stdout_sinks_immediate(const graph& built);

/// Zero for a node of another kind. Any thread may call it.
std::uint64_t get_printed_byte_count(const node& sink);

}  // namespace weir::runtime
