#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "weir/runtime/state/key_table.hpp"

namespace weir::runtime {

/// The likely ids of the next rows' keys. Looking up one key is a chain of cache misses, so each link is
/// asked for some rows ahead. A hint is checked before use, so it may be stale.
class key_hints {
 public:
  /// The hint for a row, given that rows come in order. `table_of(row)` is the table that it will go to.
  /// Each of `further` takes an id, and prefetches one step further from what has arrived by then.
  [[gnu::always_inline]] key_id at(std::size_t row, std::span<const key_hash> hashes, const auto& table_of,
                                   const auto&... further) {
    if (row % run_length == 0) [[unlikely]]
      start_run(row, hashes, table_of);
    if (looks_ahead_) look_ahead(row, hashes, table_of, further...);
    return ids_[row % run_length];
  }

  /// The hint for one of the next few rows, which near the end of a run is that of an earlier row.
  key_id ahead(std::size_t row) const { return ids_[row % run_length]; }

 private:
  static constexpr std::size_t run_length = 64;
  static constexpr std::size_t lead = 24;

  /// A small table is in the cache, and a loop without branches guesses fastest there.
  template <class TableOf>
  [[gnu::noinline]] void start_run(std::size_t first, std::span<const key_hash> hashes, TableOf table_of) {
    const bool looked_ahead = std::exchange(looks_ahead_, table_of(first).is_large());
    if (looks_ahead_ && looked_ahead && first > 0) return;
    const std::size_t left = hashes.size() - first;
    if (looks_ahead_) {
      for (std::size_t i = 0; i < std::min(2 * lead, left); ++i)
        table_of(first + i).prefetch_index(hashes[first + i]);
    }
    const std::size_t count = std::min(looks_ahead_ ? lead : run_length, left);
    for (std::size_t i = 0; i < count; ++i) ids_[i] = table_of(first + i).index().guess(hashes[first + i]);
    for (std::size_t i = 0; looks_ahead_ && i < count; ++i) table_of(first + i).prefetch_id(ids_[i]);
    for (std::size_t i = 0; i < count; ++i) table_of(first + i).prefetch_text(ids_[i]);
  }

  /// One step per row keeps the memory busy while rows are worked on; bursts would make the two take turns.
  [[gnu::always_inline]] void look_ahead(std::size_t row, std::span<const key_hash> hashes,
                                         const auto& table_of, const auto&... further) {
    if (row + 2 * lead < hashes.size()) table_of(row + 2 * lead).prefetch_index(hashes[row + 2 * lead]);
    if (row + lead >= hashes.size()) return;
    const auto& table = table_of(row + lead);
    const key_id id = ids_[(row + lead) % run_length] = table.index().guess(hashes[row + lead]);
    table.prefetch_id(id);
    [[maybe_unused]] std::size_t ahead = row + lead;
    (further(ids_[(ahead -= lead / 3) % run_length]), ...);
    table_of(row + lead / 2).prefetch_text(ids_[(row + lead / 2) % run_length]);
  }

  std::array<key_id, run_length> ids_{};
  bool looks_ahead_ = false;
};

/// For rows that all go to one table.
template <class Table>
auto always(const Table& table) {
  return [&table](std::size_t /*row*/) -> const Table& { return table; };
}

}  // namespace weir::runtime
