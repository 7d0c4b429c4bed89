#include "weir/runtime/join/time_lists.hpp"

#include <algorithm>

namespace weir::runtime {

void time_lists::insert_behind_first(time_list& list, item added) {
  if (list.rest == no_id) {
    if (unused_.empty()) {
      unused_.push_back(static_cast<std::uint32_t>(rests_.size()));
      rests_.emplace_back().last.reserve(3);
    }
    list.rest = unused_.back();
    unused_.pop_back();
  }
  chunks& rest = rests_[list.rest];
  std::size_t index = 0;
  if (added.time < list.first_time) {
    const item former{std::exchange(list.first_time, added.time), std::exchange(list.first_id, added.id)};
    rest[0].insert(rest[0].begin(), former);
  } else {
    index = std::ranges::partition_point(rest.earlier,
                                         [&](const chunk& each) { return each.back().time <= added.time; }) -
            rest.earlier.begin();
    chunk& target = rest[index];
    target.insert(std::ranges::upper_bound(target, added.time, {}, &item::time), added);
  }
  constexpr std::size_t longest_chunk = 128;
  if (chunk& grown = rest[index]; grown.size() > longest_chunk) {
    chunk lower(grown.begin(), grown.begin() + longest_chunk / 2);
    grown.erase(grown.begin(), grown.begin() + longest_chunk / 2);
    rest.earlier.insert(rest.earlier.begin() + static_cast<std::ptrdiff_t>(index), std::move(lower));
  }
}

void time_lists::refill_first(time_list& list) {
  chunks& rest = rests_[list.rest];
  chunk& oldest = rest[0];
  list.first_time = oldest.front().time;
  list.first_id = oldest.front().id;
  oldest.erase(oldest.begin());
  if (!oldest.empty()) return;
  if (rest.earlier.empty()) {
    unused_.push_back(std::exchange(list.rest, no_id));
  } else {
    rest.earlier.erase(rest.earlier.begin());
  }
}

time_lists::cursor time_lists::seek_in_rest(const time_list& list, ticks time) const {
  const chunks& rest = rests_[list.rest];
  const auto index =
      std::ranges::partition_point(rest.earlier, [&](const chunk& each) { return each.back().time < time; }) -
      rest.earlier.begin();
  const chunk& target = rest[index];
  return {
      static_cast<std::uint32_t>(index + 1),
      static_cast<std::uint32_t>(std::ranges::lower_bound(target, time, {}, &item::time) - target.begin())};
}

}  // namespace weir::runtime
