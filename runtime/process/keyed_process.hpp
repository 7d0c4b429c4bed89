#pragma once

#include <optional>

#include "weir/runtime/operator/inputs.hpp"
#include "weir/runtime/process/function_parts.hpp"
#include "weir/runtime/process/keyed_context.hpp"
#include "weir/runtime/state/key_hints.hpp"
#include "weir/runtime/state/leases.hpp"
#include "weir/runtime/state/pristine.hpp"

namespace weir::runtime {

/// A key's state is dropped this long after its last record.
struct time_to_live {
  ticks length = 0;
  time_domain domain = time_domain::processing;
};

/// A function with state and timers per key, on one or two keyed inputs. With `Broadcast` other than void,
/// the input after those carries such records to every shard.
template <class Out, class Function, class Broadcast, class... Inputs>
class keyed_process final : public stream_operator {
  using key_type = typename std::tuple_element_t<0, std::tuple<Inputs...>>::key_type;
  using state = state_of<Function>;
  using shared_state = broadcast_state_of<Function>;
  using call_context = keyed_context<key_type, Out>;

 public:
  keyed_process(operator_context& context, std::tuple<Inputs...> inputs, Function function,
                std::optional<time_to_live> ttl)
      : stream_operator(context), inputs_(std::move(inputs)), function_(std::move(function)), ttl_(ttl) {
    if constexpr (requires { function_.use_deferred_errors(context.errors); })
      function_.use_deferred_errors(context.errors);
  }

  static schema describe() {
    return {state_layouts::keyed_state,
            {key_schema<key_type>(), schema_of<state>(), schema_of<shared_state>("broadcast")}};
  }

  void open() override { open_function(function_, context()); }
  ticks next_tick() const override { return next_due(time_domain::processing); }
  step on_tick() override { return fire_timers(time_domain::processing, context().now); }

  step finish() override {
    close_function(function_);
    return step::done;
  }

  state_gauges gauges() const override {
    const auto& [event, processing] = timers_;
    const std::size_t timers = event.size() + processing.size();
    // Keys without a timer wait for the next sweep.
    return {.entries = keys_.size(),
            .timers = timers,
            .next_due = event.next_live_time(),
            .expires = ttl_ || (timers > 0 && sweep_growth * timers >= keys_.size())};
  }

  void snapshot(byte_writer& out) override {
    sweep();
    out.write(shared_, latest_time_);
    keys_.snapshot(out);
    for (const timer_service& each : timers_) each.snapshot(out);
    leases_.snapshot(out);
  }

  void restore(std::span<byte_reader> parts) override {
    for (byte_reader& in : parts) {
      if (in.rest().empty()) continue;
      shared_ = in.read<shared_state>();
      latest_time_ = std::max(latest_time_, in.read<ticks>());
      const id_map ids = keys_.restore(in, context().keys);
      for (timer_service& each : timers_) each.restore(in, ids);
      leases_.restore(in, ids);
    }
  }

 private:
  /// How many times over the table grows between two sweeps.
  static constexpr std::size_t sweep_growth = 4;

  timer_service& timers(time_domain domain) { return timers_[static_cast<std::size_t>(domain)]; }
  bool leases_run_by(time_domain domain) const { return ttl_ && ttl_->domain == domain; }

  ticks next_due(time_domain domain) const {
    return std::min(timers_[static_cast<std::size_t>(domain)].next_time(),
                    leases_run_by(domain) ? leases_.next_time() : max_time);
  }

  ticks next_deadline() const override { return next_due(time_domain::event); }
  step on_watermark() override { return fire_timers(time_domain::event, context().watermark); }

  step on_rows(input& in, std::size_t end) override {
    if constexpr (!std::is_void_v<Broadcast>) {
      if (in.side == sizeof...(Inputs)) return consume_broadcast(in, end);
    }
    if (keys_.size() >= sweep_at_) sweep();
    return with_side<sizeof...(Inputs)>(in, [&](auto side) { return consume<side>(in, end); });
  }

  template <std::size_t Side>
  step consume(input& in, std::size_t end) {
    const auto& source = std::get<Side>(inputs_);
    const auto& from =
        as_records<typename std::tuple_element_t<Side, std::tuple<Inputs...>>::record_type>(*in.rows);
    const auto prefetch_timers = [this](key_id id) { timers_[0].prefetch(id); };
    for (; in.position < end; ++in.position) {
      if (out().full()) return step::suspended;
      const std::size_t i = in.position;
      const ticks time = from.times[i];
      latest_time_ = std::max(latest_time_, time);
      const key_id id = keys_.intern(source.key(from.records[i]), from.hashes[i],
                                     hints_.at(i, from.hashes, always(keys_), prefetch_timers));
      if (ttl_) renew_lease(id, time);
      call_for_key(id, time, time_domain::event, [&](auto&... rest) {
        call_for_side<Side, sizeof...(Inputs)>(function_, from.records[i], rest...);
      });
    }
    return step::done;
  }

  step consume_broadcast(input& in, std::size_t end) {
    const auto& from = as_records<Broadcast>(*in.rows);
    for (; in.position < end; ++in.position) {
      if (out().full()) return step::suspended;
      const auto live_keys = [this]() -> key_table<key_type, state>& {
        sweep();
        return keys_;
      };
      broadcast_context<key_type, Out, state> call(context(), from.times[in.position], live_keys);
      blaming(context(), no_key{}, from.times[in.position],
              [&] { function_.on_broadcast(from.records[in.position], shared_, call); });
    }
    return step::done;
  }

  void renew_lease(key_id id, ticks time) {
    const bool by_clock = ttl_->domain == time_domain::processing;
    if (by_clock && leases_.has_run_out(id, context().now)) keys_[id].value = state();
    leases_.renew(id, saturating_add(by_clock ? context().now : time, ttl_->length));
  }

  [[gnu::always_inline]] void call_for_key(key_id id, ticks time, time_domain domain, const auto& user_call) {
    auto& [key, own] = keys_[id];
    state& held = own;
    call_context call(context(), time, key, id, timers_, domain);
    blaming(context(), key, time, [&] {
      with_declared([&](auto&... states) { user_call(states..., call); }, held, std::as_const(shared_));
    });
    if (call.cleared()) clear(id);
  }

  bool has_timers(key_id id) const { return timers_[0].has_timers(id) || timers_[1].has_timers(id); }

  void forget(key_id id) {
    if (ttl_) leases_.end(id);
    keys_.erase(id);
  }

  void clear(key_id id) { has_timers(id) ? void(keys_[id].value = state()) : forget(id); }

  /// Forgets the keys that have nothing left to remember. Doing so only when the table has grown costs
  /// nothing per record, and spares the keys that soon come back.
  void sweep() {
    for (key_id id = 0; id < keys_.id_limit(); ++id) {
      if (keys_.index().is_live(id) && !has_timers(id) && is_pristine(keys_[id].value, fresh_)) forget(id);
    }
    constexpr std::size_t worth_a_sweep = 4096;
    sweep_at_ = std::max<std::size_t>({sweep_growth * keys_.size(), keys_.id_limit() / 2, worth_a_sweep});
  }

  step fire_timers(time_domain domain, ticks now) {
    timer_service& own = timers(domain);
    const auto prefetch_key = [this](key_id id) { keys_.prefetch_id(id); };
    while (!out().full()) {
      const ticks next_expiry = leases_run_by(domain) ? leases_.next_time() : max_time;
      if (const std::optional<timer> due = own.pop_due(std::min(now, next_expiry), prefetch_key)) {
        fire(due->owner, due->time, domain);
      } else if (next_expiry > now || next_expiry == max_time) {
        return step::done;
      } else if (const std::optional<key_id> expired = leases_.pop_expired(now)) {
        clear(*expired);
      }
    }
    return step::suspended;
  }

  void fire(key_id id, ticks due, time_domain domain) {
    // The wall clock says nothing about event time, so such results get a timestamp that is not late.
    const bool by_clock = domain == time_domain::processing;
    const ticks time = !by_clock ? due
                       : latest_time_ == min_time
                           ? min_time
                           : std::max(latest_time_, saturating_add(context().watermark, 1));
    call_for_key(id, time, domain, [&](auto&... rest) {
      if constexpr (requires { function_.on_timer(timestamp(), rest...); }) {
        function_.on_timer(to_timestamp(due), rest...);
      } else {
        throw error("it set a timer, but has no on_timer that takes the time, its state and the context");
      }
    });
  }

  std::tuple<Inputs...> inputs_;
  Function function_;
  std::optional<time_to_live> ttl_;
  key_table<key_type, state> keys_;
  std::array<timer_service, 2> timers_;
  leases leases_;
  key_hints hints_;
  shared_state shared_{};
  const state fresh_{};
  ticks latest_time_ = min_time;
  std::size_t sweep_at_ = 0;
};

/// The keyed states in a snapshot of a `keyed_process` without broadcast state.
template <class Key, class State>
key_table<Key, State> read_keyed_states(byte_reader& in) {
  in.read<ticks>();
  key_table<Key, State> states;
  states.restore(in, {});
  return states;
}

}  // namespace weir::runtime
