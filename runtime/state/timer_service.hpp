#pragma once

#include <optional>

#include "weir/runtime/state/key_table.hpp"
#include "weir/runtime/state/timer_queue.hpp"

namespace weir {

enum class time_domain : std::uint8_t { event, processing };

namespace runtime {

/// The timers of one time domain. An owner, such as a key or a window, has at most one per time.
class timer_service {
 public:
  void set(std::uint32_t owner, ticks time);
  void cancel(std::uint32_t owner, ticks time);

  bool has_timers(std::uint32_t owner) const { return owner < owners_.size() && owners_[owner].count > 0; }

  /// No timer is earlier than this.
  ticks next_time() const { return queue_.next_time(); }
  /// The same, but `max_time` if all that are queued were cancelled.
  ticks next_live_time() const { return live_ > 0 ? next_time() : max_time; }
  std::size_t size() const { return live_; }

  /// Removes the earliest timer if its time is at most `now`. `also(owner)` prefetches for timers to come.
  [[gnu::always_inline]] std::optional<timer> pop_due(ticks now, const auto& also) {
    while (queue_.has_due(now)) {
      const timer popped = queue_.pop();
      queue_.look_ahead([&](const timer& coming) {
        prefetch(coming.owner);
        if (spilled_.is_large()) spilled_.prefetch_index(hash_key(spill_key{coming.owner, coming.time}));
        also(coming.owner);
      });
      if (remove(popped.owner, popped.time, popped.serial)) return popped;
    }
    return std::nullopt;
  }
  std::optional<timer> pop_due(ticks now) {
    return pop_due(now, [](std::uint32_t /*owner*/) {});
  }

  void prefetch(std::uint32_t owner) const {
    if (owner >= owners_.size()) return;
    prefetch_line(&owners_[owner]);
    prefetch_line(&owners_[owner].count);
  }

  void snapshot(byte_writer& out) const;
  void restore(byte_reader& in, const id_map& owners);

 private:
  /// A cancelled timer stays in the queue; its serial then matches nothing here. Serial 0 is a free place.
  struct owner_timers {
    static constexpr std::size_t places = 3;
    std::array<ticks, places> times{};
    std::array<std::uint32_t, places> serials{};
    std::uint32_t count = 0;

    /// One bit per place.
    unsigned places_at(ticks time) const;
    unsigned free_places() const;
    bool has_spilled() const;
  };
  using spill_key = std::pair<std::uint32_t, ticks>;

  /// The serial of the owner's timer at that time, or 0.
  std::uint32_t find(std::uint32_t owner, ticks time) const;
  bool remove(std::uint32_t owner, ticks time, std::uint32_t serial);
  void drop_cancelled();

  timer_queue queue_;
  buffer<owner_timers> owners_;
  /// The timers of owners that have more than fit in their places.
  key_table<spill_key, std::uint32_t> spilled_;
  std::size_t live_ = 0;
  std::uint32_t last_serial_ = 0;
};

}  // namespace runtime
}  // namespace weir
