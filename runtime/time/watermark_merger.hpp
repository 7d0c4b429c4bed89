#pragma once

#include <optional>
#include <span>
#include <vector>

#include "weir/runtime/batch/batch.hpp"

namespace weir::runtime {

/// Turns the watermarks of several feeds (splits or channels) into one: the least of those that are not
/// idle. A feed that has not yet spoken holds it back. It reaches `max_time` only when all feeds have.
class watermark_merger {
 public:
  explicit watermark_merger(std::size_t feeds, ticks start = min_time) : feeds_(feeds), current_(start) {}

  /// Takes a batch's marks, which wakes an idle feed, and replaces `merged` with the advances they cause.
  void merge(std::size_t feed, std::span<const mark> marks, std::vector<mark>& merged);

  /// Adds feeds that have not yet spoken, up to this many in all.
  void grow_to(std::size_t feeds) { feeds_.resize(feeds); }

  /// Makes a finished feed hold the watermark back again, at `time`.
  void reopen_feed(std::size_t feed, ticks time) { feeds_[feed] = {time}; }

  /// Returns the new watermark if this advances it.
  std::optional<ticks> set_idle(std::size_t feed);

  /// Some feed is idle, and all others are idle or finished.
  bool idle() const;

  bool is_idle(std::size_t feed) const { return feeds_[feed].idle; }

  /// The least watermark of the feeds that have spoken and are not idle; `max_time` if there is none.
  ticks least_spoken() const;

  ticks current() const { return current_; }

 private:
  struct feed_state {
    ticks time = min_time;
    bool idle = false;
  };

  ticks resolve() const;

  std::vector<feed_state> feeds_;
  ticks current_;
};

}  // namespace weir::runtime
