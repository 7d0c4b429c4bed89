#pragma once

#include "weir/runtime/task/host.hpp"

namespace weir::runtime {

/// Encodes an envelope for another process of the same program. Every bit of its rows is kept.
void write_envelope(byte_writer& out, const envelope& sent);

/// `pool` has batches of the channel's type.
envelope read_envelope(byte_reader& in, const batch_pool& pool);

}  // namespace weir::runtime
