#pragma once

#include "weir/runtime/operator/collector.hpp"
#include "weir/runtime/state/timer_service.hpp"

namespace weir {

/// What a keyed process function sees.
template <class Key, class Out>
class keyed_context : public process_context<Out> {
 public:
  keyed_context(runtime::operator_context& context, runtime::ticks time, const Key& key, runtime::key_id id,
                std::array<runtime::timer_service, 2>& timers, time_domain domain)
      : process_context<Out>(context, time), key_(key), id_(id), timers_(timers), domain_(domain) {}

  const Key& key() const { return key_; }

  /// Calls `on_timer` for this key once the watermark reaches `time`. A key has one timer per time.
  void set_timer(timestamp time) { timers_[0].set(id_, runtime::to_ticks(time)); }
  void cancel_timer(timestamp time) { timers_[0].cancel(id_, runtime::to_ticks(time)); }

  /// The same by the wall clock.
  void set_processing_timer(timestamp time) { timers_[1].set(id_, runtime::to_ticks(time)); }
  void cancel_processing_timer(timestamp time) { timers_[1].cancel(id_, runtime::to_ticks(time)); }

  /// In `on_timer`: which kind of timer it is.
  time_domain timer_domain() const { return domain_; }

  /// Drops the key's state when this call returns. Its timers stay.
  void clear() { cleared_ = true; }
  bool cleared() const { return cleared_; }

 private:
  const Key& key_;
  runtime::key_id id_;
  std::array<runtime::timer_service, 2>& timers_;
  time_domain domain_;
  bool cleared_ = false;
};

/// What a keyed function sees of a broadcast record.
template <class Key, class Out, class State>
class broadcast_context : public process_context<Out> {
 public:
  using live_keys = std::function<runtime::key_table<Key, State>&()>;

  broadcast_context(runtime::operator_context& context, runtime::ticks time, live_keys keys)
      : process_context<Out>(context, time), keys_(std::move(keys)) {}

  /// Calls `visit(key, state)` for each key of this shard that has state or timers.
  void for_each_key(auto&& visit) {
    auto& keys = keys_();
    for (runtime::key_id id = 0; id < keys.id_limit(); ++id) {
      if (keys.index().is_live(id)) visit(std::as_const(keys[id].key), keys[id].value);
    }
  }

 private:
  live_keys keys_;
};

}  // namespace weir
