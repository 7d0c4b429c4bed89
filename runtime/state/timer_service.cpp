#include "weir/runtime/state/timer_service.hpp"

#include <bit>

namespace weir::runtime {

// Which place a timer has is as good as random, so these use no branches.
inline unsigned timer_service::owner_timers::places_at(ticks time) const {
  const unsigned equal =
      unsigned{times[0] == time} | unsigned{times[1] == time} << 1U | unsigned{times[2] == time} << 2U;
  return equal & ~free_places();
}

inline unsigned timer_service::owner_timers::free_places() const {
  return unsigned{serials[0] == 0} | unsigned{serials[1] == 0} << 1U | unsigned{serials[2] == 0} << 2U;
}

inline bool timer_service::owner_timers::has_spilled() const {
  return count > unsigned{serials[0] != 0} + unsigned{serials[1] != 0} + unsigned{serials[2] != 0};
}

std::uint32_t timer_service::find(std::uint32_t owner, ticks time) const {
  if (!has_timers(owner)) return 0;
  const owner_timers& own = owners_[owner];
  if (const unsigned found = own.places_at(time); found != 0) return own.serials[std::countr_zero(found)];
  if (!own.has_spilled()) return 0;
  const spill_key key{owner, time};
  const key_id id = spilled_.find(key, hash_key(key));
  return id == no_id ? 0 : spilled_[id].value;
}

void timer_service::set(std::uint32_t owner, ticks time) {
  if (owner >= owners_.size()) owners_.resize(owner + 1);
  owner_timers& own = owners_[owner];
  if (own.places_at(time) != 0 || (own.has_spilled() && find(owner, time) != 0)) return;
  if (++last_serial_ == 0) ++last_serial_;
  if (const unsigned free = own.free_places(); free != 0) {
    own.times[std::countr_zero(free)] = time;
    own.serials[std::countr_zero(free)] = last_serial_;
  } else {
    const spill_key key{owner, time};
    spilled_.intern(key, hash_key(key), no_id, [&] { return last_serial_; });
  }
  ++own.count;
  ++live_;
  queue_.push({time, owner, last_serial_});
}

bool timer_service::remove(std::uint32_t owner, ticks time, std::uint32_t serial) {
  owner_timers& own = owners_[owner];
  if (const unsigned found = own.places_at(time); found != 0) {
    std::uint32_t& held = own.serials[std::countr_zero(found)];
    if (held != serial) return false;
    held = 0;
  } else {
    const spill_key key{owner, time};
    const key_id id = own.has_spilled() ? spilled_.find(key, hash_key(key)) : no_id;
    if (id == no_id || spilled_[id].value != serial) return false;
    spilled_.erase(id);
  }
  --own.count;
  --live_;
  return true;
}

void timer_service::cancel(std::uint32_t owner, ticks time) {
  const std::uint32_t serial = find(owner, time);
  if (serial == 0) return;
  remove(owner, time, serial);
  constexpr std::size_t tolerated = 65536;
  if (queue_.size() > 4 * live_ + tolerated) drop_cancelled();
}

void timer_service::drop_cancelled() {
  timer_queue kept;
  queue_.for_each([&](const timer& each) {
    if (find(each.owner, each.time) == each.serial) kept.push(each);
  });
  queue_ = std::move(kept);
}

void timer_service::snapshot(byte_writer& out) const {
  out.write_size(live_);
  const bool all_live = live_ == queue_.size();
  queue_.for_each([&](const timer& each) {
    if (!all_live && find(each.owner, each.time) != each.serial) return;
    out.write_size(each.owner);
    out.write(each.time);
  });
}

void timer_service::restore(byte_reader& in, const id_map& owners) {
  for (auto left = in.read_size(); left > 0; --left) {
    const key_id owner = read_id(in, owners);
    const auto time = in.read<ticks>();
    if (owner != no_id) set(owner, time);
  }
}

}  // namespace weir::runtime
