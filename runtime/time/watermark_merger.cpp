#include "weir/runtime/time/watermark_merger.hpp"

#include <algorithm>

namespace weir::runtime {

void watermark_merger::merge(std::size_t feed, std::span<const mark> marks, std::vector<mark>& merged) {
  merged.clear();
  feed_state& own = feeds_[feed];
  own.idle = false;
  if (marks.empty()) return;
  ticks others = max_time;
  for (const feed_state& other : feeds_) {
    if (&other != &own && !other.idle) others = std::min(others, other.time);
  }
  for (const mark& next : marks) {
    own.time = std::max(own.time, next.time);
    const ticks least = own.time == max_time ? resolve() : std::min(own.time, others);
    if (least > current_) merged.push_back({next.position, current_ = least});
  }
}

std::optional<ticks> watermark_merger::set_idle(std::size_t feed) {
  feeds_[feed].idle = feeds_[feed].time != max_time;
  const ticks least = resolve();
  if (least <= current_) return std::nullopt;
  return current_ = least;
}

bool watermark_merger::idle() const {
  return std::ranges::any_of(feeds_, &feed_state::idle) &&
         std::ranges::all_of(feeds_,
                             [](const feed_state& feed) { return feed.idle || feed.time == max_time; });
}

ticks watermark_merger::least_spoken() const {
  ticks least = max_time;
  for (const feed_state& feed : feeds_) {
    if (!feed.idle && feed.time != min_time) least = std::min(least, feed.time);
  }
  return least;
}

ticks watermark_merger::resolve() const {
  // When only idle feeds remain, the furthest counts, so the order in which they fell idle does not matter.
  const bool only_idle = idle();
  ticks result = only_idle ? min_time : max_time;
  for (const feed_state& feed : feeds_) {
    if (only_idle && feed.idle) result = std::max(result, feed.time);
    if (!only_idle && !feed.idle) result = std::min(result, feed.time);
  }
  return result;
}

}  // namespace weir::runtime
