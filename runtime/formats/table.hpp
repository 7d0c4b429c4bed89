#pragma once

#include "weir/runtime/formats/format.hpp"
#include "weir/runtime/formats/rows.hpp"

namespace weir::runtime {

/// Aligned columns for a terminal, with control characters escaped. The first rows set the widths, and
/// the heading is repeated when a later value needs more room.
output_format table_output(std::shared_ptr<const row_writer> rows);

}  // namespace weir::runtime
