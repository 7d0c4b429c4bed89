#pragma once

#include <array>
#include <bit>
#include <deque>
#include <map>
#include <vector>

#include "weir/runtime/operator/gauges.hpp"
#include "weir/runtime/window/assigner.hpp"

namespace weir::runtime {

/// Data for each open slice. Slices are stored sparsely; a small direct-mapped cache finds the recent ones
/// without a division or a search, whatever their lengths.
template <class Data>
class slice_store {
 public:
  struct entry {
    /// 0 while the entry is unused, so that stale cache cells miss.
    std::uint64_t length = 0;
    slice bounds{};
    Data data{};
  };

  explicit slice_store(ticks grain)
      : shift_(std::max(0, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(grain))) - 7)) {
    cells_.fill(&entries_.emplace_back());
  }

  /// Null unless the slice is in the cache.
  entry* cached(ticks time) const {
    entry* candidate = cells_[cell_of(time)];
    const std::uint64_t offset =
        static_cast<std::uint64_t>(time) - static_cast<std::uint64_t>(candidate->bounds.start);
    return offset < candidate->length ? candidate : nullptr;
  }

  /// Some entry, which is likely the right one. For prefetching only.
  const Data& guess(ticks time) const { return cells_[cell_of(time)]->data; }

  /// Null unless the slice is open.
  entry* find(ticks time) {
    const auto after = open_.upper_bound(time);
    if (after == open_.begin() || time >= std::prev(after)->second->bounds.end) return nullptr;
    return cells_[cell_of(time)] = std::prev(after)->second;
  }

  entry& open(const slice& bounds) {
    entry*& slot = open_[bounds.start];
    if (slot != nullptr) return *slot;
    if (spares_.empty()) spares_.push_back(&entries_.emplace_back());
    slot = spares_.back();
    spares_.pop_back();
    slot->bounds = bounds;
    slot->length = static_cast<std::uint64_t>(bounds.end - bounds.start);
    return *slot;
  }

  bool empty() const { return open_.empty(); }
  std::size_t size() const { return open_.size(); }
  entry& oldest() { return *open_.begin()->second; }

  /// A few closed slices keep their memory for the next ones.
  void close_oldest() {
    constexpr std::size_t warm_spares = 2;
    entry& closed = oldest();
    closed.length = 0;
    spares_.size() < warm_spares ? closed.data.clear() : void(closed.data = Data{});
    spares_.insert(spares_.size() < warm_spares ? spares_.end() : spares_.end() - warm_spares, &closed);
    open_.erase(open_.begin());
  }

  void for_each(const auto& visit) const {
    for (const auto& each : open_) visit(*each.second);
  }

  /// Adds the slices' entries and windows.
  void measure(state_gauges& to) const {
    for_each([&](const entry& each) {
      to.entries += each.data.size();
      to.add_windows(each.bounds.first_end, each.bounds.last_end);
    });
  }

 private:
  static constexpr std::size_t cell_count = 2048;

  /// A slice spans 64 to 128 cells, so the one that it shares with its neighbour rarely misses.
  std::size_t cell_of(ticks time) const { return static_cast<std::size_t>(time >> shift_) % cell_count; }

  int shift_;
  std::array<entry*, cell_count> cells_{};
  std::map<ticks, entry*> open_;
  std::deque<entry> entries_;
  std::vector<entry*> spares_;
};

}  // namespace weir::runtime
