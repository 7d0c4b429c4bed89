#include "weir/runtime/window/window_book.hpp"

#include <algorithm>

namespace weir::runtime {

std::span<const window_id> window_book::windows_of(key_id key) const {
  if (key >= by_key_.size()) return {};
  return {by_key_[key].begin(), by_key_[key].end()};
}

std::size_t window_book::position_of(key_id key, window bounds) const {
  const auto own = windows_of(key);
  return std::ranges::partition_point(own, [&](window_id id) { return windows_[id].bounds < bounds; }) -
         own.begin();
}

window_id window_book::find(key_id key, window bounds) const {
  const auto own = windows_of(key);
  const std::size_t at = position_of(key, bounds);
  return at < own.size() && windows_[own[at]].bounds == bounds ? own[at] : no_id;
}

std::span<const window_id> window_book::touching(key_id key, window bounds) const {
  const auto own = windows_of(key);
  const auto first =
      std::ranges::partition_point(own, [&](window_id id) { return windows_[id].bounds.end < bounds.start; });
  return {first, std::find_if(first, own.end(),
                              [&](window_id id) { return windows_[id].bounds.start > bounds.end; })};
}

window_id window_book::insert(key_id key, window bounds) {
  if (key >= by_key_.size()) {
    by_key_.resize(key + 1);
    remembered_.resize(key + 1);
  }
  const window_id id = windows_.add(bounds, key);
  id_limit_ = std::max(id_limit_, id + 1);
  by_key_[key].insert(by_key_[key].begin() + position_of(key, bounds), id);
  return id;
}

window_id window_book::add(key_id key, window bounds) {
  const window_id id = insert(key, bounds);
  if (cleanup_time(bounds) != max_time) set_timer(domain_, id, cleanup_time(bounds));
  return id;
}

void window_book::retire(window_id id) {
  keyed_window& retired = windows_[id];
  by_key_[retired.key].erase(position_of(retired.key, retired.bounds));
  retired.key = no_id;
  timers(domain_).cancel(id, cleanup_time(retired.bounds));
  release_if_unused(id);
}

void window_book::release_if_unused(window_id id) {
  if (!timers_[0].has_timers(id) && !timers_[1].has_timers(id)) windows_.release(id);
}

void window_book::cancel_timer(time_domain domain, window_id id, ticks time) {
  // A trigger shares the cleanup timer if it picks the same time, and must not take it away.
  if (!is_cleanup(domain, id, time) || time == max_time) timers(domain).cancel(id, time);
}

std::optional<timer> window_book::pop_due(time_domain domain, ticks now) {
  while (const auto due = timers(domain).pop_due(now)) {
    if (windows_[due->owner].key != no_id) return due;
    release_if_unused(due->owner);
  }
  return std::nullopt;
}

state_gauges window_book::gauges() const {
  const auto& [event, processing] = timers_;
  const std::size_t timers = event.size() + processing.size();
  return {.timers = timers,
          .windows = windows_.size(),
          .next_due = event.next_live_time(),
          .expires = timers > 0};
}

void window_book::snapshot(byte_writer& out, const std::function<void(window_id)>& write_window) const {
  out.write_size(id_limit_);
  for (window_id id = 0; id < id_limit_; ++id) {
    const keyed_window& each = windows_[id];
    out.write(each.key != no_id);
    if (each.key == no_id) continue;
    out.write_size(each.key);
    out.write(each.bounds, each.unfired);
    write_window(id);
  }
  for (const timer_service& each : timers_) each.snapshot(out);
}

void window_book::restore(byte_reader& in, const id_map& keys,
                          const std::function<void(window_id)>& read_window) {
  id_map ids;
  for (auto left = in.read_size(); left > 0; --left) {
    window_id& id = ids.emplace_back(no_id);
    if (!in.read<bool>()) continue;
    const key_id key = read_id(in, keys);
    const auto bounds = in.read<window>();
    const auto unfired = in.read<std::uint64_t>();
    if (key != no_id) windows_[id = insert(key, bounds)].unfired = unfired;
    read_window(id);
  }
  for (timer_service& each : timers_) each.restore(in, ids);
}

}  // namespace weir::runtime
