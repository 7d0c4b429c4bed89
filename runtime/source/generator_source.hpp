#pragma once

#include <functional>

#include "weir/runtime/source/source.hpp"

namespace weir::runtime {

/// Appends the records with `count` indices from `first` on, without their times. Copied for each split.
using fill_rows = std::function<void(batch& rows, std::uint64_t first, std::size_t count)>;

/// A source of records that follow from their index. The splits take turns at blocks of 4096 indices, so
/// they move through time together.
std::shared_ptr<source> make_generator_source(batch_type type, fill_rows fill, std::uint64_t count,
                                              std::uint32_t splits);

}  // namespace weir::runtime
