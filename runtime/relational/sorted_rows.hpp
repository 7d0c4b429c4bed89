#pragma once

#include <algorithm>
#include <vector>

#include "weir/runtime/codec/codec.hpp"
#include "weir/runtime/columns/packed.hpp"

namespace weir::runtime::relational {

/// Rows in an order that the caller keeps. They lie in runs of bounded length, so that a million rows cost
/// little more to change than a few.
struct sorted_rows {
  struct place {
    std::size_t run = 0;
    std::size_t index = 0;
  };

  /// None is empty.
  std::vector<std::vector<packed_row>> runs;
  WEIR_FIELDS(sorted_rows, runs)

  /// The first row for which `precedes` is false, or the end.
  template <class Precedes>
  place find(Precedes precedes) const {
    if (runs.empty()) return {};
    const auto run = std::partition_point(runs.begin(), runs.end() - 1,
                                          [&](const auto& rows) { return precedes(rows.back()); });
    return {
        static_cast<std::size_t>(run - runs.begin()),
        static_cast<std::size_t>(std::partition_point(run->begin(), run->end(), precedes) - run->begin())};
  }

  /// How many rows precede the place, or `limit` if that is less.
  std::size_t count_before(place at, std::size_t limit) const {
    std::size_t count = at.index;
    for (std::size_t run = 0; run < at.run && count < limit; ++run) count += runs[run].size();
    return std::min(count, limit);
  }

  /// The place that many rows further on.
  place advance(place from, std::size_t count) const {
    for (from.index += count; from.run < runs.size() && from.index >= runs[from.run].size(); ++from.run) {
      from.index -= runs[from.run].size();
    }
    return from;
  }

  /// Null at the end.
  const packed_row* get(place at) const {
    return at.run < runs.size() && at.index < runs[at.run].size() ? &runs[at.run][at.index] : nullptr;
  }
  const packed_row* nth(std::size_t position) const { return get(advance({}, position)); }

  void insert(place at, const packed_row& row) {
    constexpr std::ptrdiff_t longest_run = 128;
    if (runs.empty()) runs.emplace_back();
    std::vector<packed_row>& run = runs[at.run];
    run.insert(run.begin() + static_cast<std::ptrdiff_t>(at.index), row);
    if (std::ssize(run) <= longest_run) return;
    std::vector<packed_row> rest(std::move_iterator(run.begin() + longest_run / 2),
                                 std::move_iterator(run.end()));
    run.resize(longest_run / 2);
    runs.insert(runs.begin() + static_cast<std::ptrdiff_t>(at.run) + 1, std::move(rest));
  }

  /// Does nothing at the end.
  void erase(place at) {
    if (get(at) == nullptr) return;
    runs[at.run].erase(runs[at.run].begin() + static_cast<std::ptrdiff_t>(at.index));
    if (runs[at.run].empty()) runs.erase(runs.begin() + static_cast<std::ptrdiff_t>(at.run));
  }
};

}  // namespace weir::runtime::relational
