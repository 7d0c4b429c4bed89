#pragma once

#include <optional>
#include <span>

#include "weir/runtime/core/slab.hpp"
#include "weir/runtime/core/sliding_vector.hpp"
#include "weir/runtime/operator/gauges.hpp"
#include "weir/runtime/state/timer_service.hpp"
#include "weir/runtime/window/assigner.hpp"

namespace weir::runtime {

using window_id = std::uint32_t;

/// One key's window.
struct keyed_window {
  window bounds;
  /// `no_id` once it is retired; its id is free again when its last timer has gone.
  key_id key = no_id;
  /// The records added since it last fired or was purged.
  std::uint64_t unfired = 0;
};

/// Which windows each key has, and their timers: the part of the general window path that needs no types.
class window_book {
 public:
  window_book(time_domain domain, ticks lateness) : domain_(domain), lateness_(lateness) {}

  time_domain domain() const { return domain_; }
  keyed_window& operator[](window_id id) { return windows_[id]; }

  /// When the window is dropped. `max_time` means never, and has no timer.
  ticks cleanup_time(window bounds) const {
    return domain_ == time_domain::event ? saturating_add(bounds.last(), lateness_) : bounds.last();
  }
  bool is_late(window bounds, ticks watermark) const {
    return domain_ == time_domain::event && cleanup_time(bounds) <= watermark;
  }

  /// `no_id` if the key has no such window.
  window_id find(key_id key, window bounds) const;

  /// Each key remembers a few of its windows, so that most records need no search. Windows that are open at
  /// the same time should have different `way`s. Gives `no_id` unless it is that window.
  static constexpr std::size_t ways = 4;
  window_id remembered(key_id key, std::size_t way, window bounds) const {
    const window_id id = key < remembered_.size() ? remembered_[key][way % ways] : no_id;
    return id < id_limit_ && windows_[id].key == key && windows_[id].bounds == bounds ? id : no_id;
  }
  void remember(key_id key, std::size_t way, window_id id) { remembered_[key][way % ways] = id; }

  /// The key's windows that overlap or touch `bounds`, given that none of them do so among themselves.
  /// Valid until the next change.
  std::span<const window_id> touching(key_id key, window bounds) const;

  window_id add(key_id key, window bounds);
  void retire(window_id id);
  std::span<const window_id> windows_of(key_id key) const;

  void set_timer(time_domain domain, window_id id, ticks time) { timers(domain).set(id, time); }
  void cancel_timer(time_domain domain, window_id id, ticks time);
  ticks next_timer(time_domain domain) const { return timers_[static_cast<std::size_t>(domain)].next_time(); }

  /// The next due timer of a window that is not retired.
  std::optional<timer> pop_due(time_domain domain, ticks now);
  bool is_cleanup(time_domain domain, window_id id, ticks time) const {
    return domain == domain_ && time == cleanup_time(windows_[id].bounds);
  }

  /// All but the entries.
  state_gauges gauges() const;

  /// `write_window` and `read_window` add what others keep per window; the latter gets `no_id` for a window
  /// that goes to another shard.
  void snapshot(byte_writer& out, const std::function<void(window_id)>& write_window) const;
  void restore(byte_reader& in, const id_map& keys, const std::function<void(window_id)>& read_window);

 private:
  timer_service& timers(time_domain domain) { return timers_[static_cast<std::size_t>(domain)]; }
  std::size_t position_of(key_id key, window bounds) const;
  window_id insert(key_id key, window bounds);
  void release_if_unused(window_id id);

  time_domain domain_;
  ticks lateness_;
  slab<keyed_window> windows_;
  window_id id_limit_ = 0;
  /// In order of their ends.
  buffer<sliding_vector<window_id>> by_key_;
  buffer<std::array<window_id, ways>> remembered_;
  std::array<timer_service, 2> timers_;
};

}  // namespace weir::runtime
