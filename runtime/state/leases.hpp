#pragma once

#include "weir/runtime/state/timer_service.hpp"

namespace weir::runtime {

/// When each key's state runs out. Renewing a lease moves no timer; its timer moves on when it fires early.
class leases {
 public:
  void renew(key_id key, ticks until);
  void end(key_id key);
  bool has_run_out(key_id key, ticks now) const { return timers_.has_timers(key) && held_[key].until <= now; }

  ticks next_time() const { return timers_.next_time(); }

  /// Looks at the earliest timer up to `now`, and returns its key if that lease has run out.
  std::optional<key_id> pop_expired(ticks now);

  /// Calls `forget(key)` for each lease that has run out by `now`.
  void expire(ticks now, const auto& forget) {
    while (next_time() <= now && next_time() != max_time) {
      if (const std::optional<key_id> expired = pop_expired(now)) forget(*expired);
    }
  }

  void snapshot(byte_writer& out) const;
  void restore(byte_reader& in, const id_map& keys);

 private:
  struct lease {
    ticks until = 0;
    ticks timer_at = 0;
  };

  buffer<lease> held_;
  timer_service timers_;
};

}  // namespace weir::runtime
