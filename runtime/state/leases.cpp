#include "weir/runtime/state/leases.hpp"

namespace weir::runtime {

void leases::renew(key_id key, ticks until) {
  if (timers_.has_timers(key)) {
    held_[key].until = std::max(held_[key].until, until);
    return;
  }
  if (key >= held_.size()) held_.resize(key + 1);
  held_[key] = {until, until};
  timers_.set(key, until);
}

void leases::end(key_id key) {
  if (timers_.has_timers(key)) timers_.cancel(key, held_[key].timer_at);
}

std::optional<key_id> leases::pop_expired(ticks now) {
  const std::optional<timer> due = timers_.pop_due(std::min(now, next_time()));
  if (!due) return std::nullopt;
  if (held_[due->owner].until <= due->time) return due->owner;
  renew(due->owner, held_[due->owner].until);
  return std::nullopt;
}

void leases::snapshot(byte_writer& out) const {
  for (key_id key = 0; key < held_.size(); ++key) {
    if (!timers_.has_timers(key)) continue;
    out.write(true);
    out.write_size(key);
    out.write(held_[key].until);
  }
  out.write(false);
}

void leases::restore(byte_reader& in, const id_map& keys) {
  while (in.read<bool>()) {
    const key_id key = read_id(in, keys);
    const auto until = in.read<ticks>();
    if (key != no_id) renew(key, until);
  }
}

}  // namespace weir::runtime
