#pragma once

#include <vector>

#include "weir/runtime/state/key_index.hpp"
#include "weir/runtime/time/ticks.hpp"

namespace weir::runtime {

/// The ids of one key's records in order of time, equal times in order of arrival. The first is held
/// here, as most keys have only one; the others are in a `time_lists`.
struct time_list {
  ticks first_time = 0;
  std::uint32_t first_id = no_id;
  std::uint32_t rest = no_id;

  bool empty() const { return first_id == no_id; }
};

/// The storage behind many lists. Long lists are kept in chunks, so a search and an insertion out of order
/// stay cheap however many records a key has.
class time_lists {
 public:
  struct item {
    ticks time;
    std::uint32_t id;
  };

  /// Chunk 0 is the list's first item.
  struct cursor {
    std::uint32_t chunk = 0;
    std::uint32_t offset = 0;
  };

  void insert(time_list& list, item added) {
    if (!list.empty()) return insert_behind_first(list, added);
    list.first_time = added.time;
    list.first_id = added.id;
  }

  void pop_front(time_list& list) { list.rest == no_id ? void(list.first_id = no_id) : refill_first(list); }

  /// The first item at or after `time`.
  cursor seek(const time_list& list, ticks time) const {
    if (list.empty()) return {1, 0};
    return list.first_time >= time ? cursor{} : list.rest == no_id ? cursor{1, 0} : seek_in_rest(list, time);
  }

  /// Visits the items from `at` up to `last_time`. Returns false, with `at` on it, if `visit` refuses one.
  bool scan(const time_list& list, cursor& at, ticks last_time, const auto& visit) const {
    if (at.chunk == 0) {
      if (list.first_time > last_time) return true;
      if (!visit(item{list.first_time, list.first_id})) return false;
      at.chunk = 1;
    }
    if (list.rest == no_id) return true;
    for (const chunks& rest = rests_[list.rest]; at.chunk <= rest.count(); ++at.chunk, at.offset = 0) {
      for (const chunk& items = rest[at.chunk - 1]; at.offset < items.size(); ++at.offset) {
        if (items[at.offset].time > last_time) return true;
        if (!visit(items[at.offset])) return false;
      }
    }
    return true;
  }

  void prefetch_rest(const time_list& list) const {
    prefetch_line(rests_.data() + (list.rest == no_id ? 0 : list.rest));
  }

  /// One step further than `prefetch_rest`.
  void prefetch_items(const time_list& list) const {
    if (!rests_.empty()) prefetch_line(rests_[list.rest == no_id ? 0 : list.rest].last.data());
  }

 private:
  using chunk = std::vector<item>;

  /// No chunk is empty. The last is apart, so that a short list is one step away.
  struct chunks {
    chunk last;
    std::vector<chunk> earlier;

    std::size_t count() const { return earlier.size() + 1; }
    chunk& operator[](std::size_t i) { return i < earlier.size() ? earlier[i] : last; }
    const chunk& operator[](std::size_t i) const { return i < earlier.size() ? earlier[i] : last; }
  };

  void insert_behind_first(time_list& list, item added);
  void refill_first(time_list& list);
  cursor seek_in_rest(const time_list& list, ticks time) const;

  buffer<chunks> rests_;
  /// These keep their memory for the next key.
  buffer<std::uint32_t> unused_;
};

}  // namespace weir::runtime
