#pragma once

#include <vector>

#include "weir/runtime/task/figures.hpp"

namespace weir::runtime {

/// Finds the commonest key on an edge from a few rows after each report, so that its cost does not grow with
/// the rate.
class key_sampler {
 public:
  void look_at(const batch& rows, const key_reader& key_at) {
    records_ += rows.size();
    if (wanted_ > 0) take_from(rows, key_at);
  }

  /// Fills in the records and the top key, and asks for more samples.
  void report(route_figures& to);

 private:
  void take_from(const batch& rows, const key_reader& key_at);

  /// A ring.
  std::vector<shown_key> samples_;
  std::uint64_t taken_ = 0;
  std::uint64_t records_ = 0;
  std::size_t wanted_ = 0;
};

}  // namespace weir::runtime
