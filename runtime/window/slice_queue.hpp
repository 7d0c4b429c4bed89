#pragma once

#include <vector>

#include "weir/runtime/core/record.hpp"
#include "weir/runtime/window/aggregate.hpp"

namespace weir::runtime {

/// One key's slices in the current window, as two stacks: a window's total then costs about three merges
/// however many slices it has, and the aggregate needs no inverse.
template <class Accumulator>
struct slice_queue {
  struct item {
    /// The end of the last window that holds it.
    ticks expiry = 0;
    Accumulator value{};
    WEIR_FIELDS(item, expiry, value)
  };

  /// From `head` up to `split`, each holds the total from itself up to `split`. Later ones hold only
  /// their own slice, and `newer` holds their total.
  std::vector<item> items;
  std::uint32_t head = 0;
  std::uint32_t split = 0;
  Accumulator newer{};
  WEIR_FIELDS(slice_queue, items, head, split, newer)

  bool empty() const { return head == items.size(); }

  void add(auto& aggregate, ticks expiry, Accumulator&& value) {
    std::size_t at = items.size();
    while (at > head && items[at - 1].expiry >= expiry) --at;
    const bool exists = at < items.size() && items[at].expiry == expiry;
    if (at >= split) {
      aggregate.merge(newer, value);
      exists ? aggregate.merge(items[at].value, value)
             : void(items.insert(items.begin() + at, {expiry, std::move(value)}));
      return;
    }
    if (!exists) {
      items.insert(items.begin() + at, {expiry, items[at].value});
      ++split;
    }
    for (std::size_t i = head; i <= at; ++i) aggregate.merge(items[i].value, value);
  }

  Accumulator total(auto& aggregate) const {
    if (head == split) return newer;
    Accumulator sum = items[head].value;
    if (split < items.size()) aggregate.merge(sum, newer);
    return sum;
  }

  /// Drops the slices that are in no window after the one that ends at `end`.
  void expire(auto& aggregate, ticks end) {
    while (!empty() && items[head].expiry <= end) ++head;
    if (head <= split || empty()) return;
    items.erase(items.begin(), items.begin() + std::exchange(head, 0));
    for (std::size_t i = items.size() - 1; i > 0; --i) aggregate.merge(items[i - 1].value, items[i].value);
    split = static_cast<std::uint32_t>(items.size());
    newer = create_accumulator(aggregate);
  }
};

}  // namespace weir::runtime
