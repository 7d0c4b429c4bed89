#pragma once

#include <cstdint>
#include <vector>

#include "weir/runtime/core/record.hpp"
#include "weir/runtime/time/ticks.hpp"

namespace weir::runtime {

/// How far behind the watermark the late records were, to within a sixteenth.
struct lateness_histogram {
  /// Empty while no record has been late.
  std::vector<std::uint64_t> buckets{};

  void add(ticks lateness, std::uint64_t records);
  void add(const lateness_histogram& other);

  /// At least `percent` of the records were no later than this.
  ticks covering(unsigned percent) const;
};
WEIR_RECORD(lateness_histogram, buckets)

}  // namespace weir::runtime
