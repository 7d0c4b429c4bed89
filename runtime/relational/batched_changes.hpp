#pragma once

#include "weir/runtime/relational/keyed_node.hpp"
#include "weir/runtime/state/key_hints.hpp"
#include "weir/runtime/state/leases.hpp"

namespace weir::runtime::relational {

/// Applies rows to each key's state, and later has the keys that changed emit the difference. Unlike a
/// process function it sees where a batch ends, so a busy key costs one update per batch.
///
/// `Logic` has a `state`, `apply(record, state)`, and `emit(key, state, change_writer)`, which returns
/// whether the key still holds anything, and emits nothing if it throws. It may have `prefetch(state,
/// depth)`, for what lies that many pointers further on.
template <class Logic>
class batched_changes final : public stream_operator {
  struct entry {
    typename Logic::state state;
    bool changed = false;
    WEIR_FIELDS(entry, state, changed)
  };

 public:
  batched_changes(operator_context& context, Logic logic, emission when, ticks lifetime)
      : stream_operator(context), logic_(std::move(logic)), when_(when), lifetime_(lifetime) {}

  static node make(node_kind kind, Logic logic, emission when, ticks lifetime, const types& result) {
    const auto describe = [] {
      return schema{state_layouts::keyed_state, {key_schema<packed_key>(), schema_of<entry>()}};
    };
    return with_columns(
        keyed_node<batched_changes>(std::move(kind), 1, describe, std::move(logic), when, lifetime), result);
  }

  step take(input& in) override {
    const auto& from = as_records<keyed_row>(*in.rows);
    for (; in.position < from.size(); ++in.position) {
      if (when_ == emission::every_change && !emit_changes()) return step::suspended;
      apply(from.records[in.position], from.hashes[in.position],
            hints_.at(in.position, from.hashes, always(keys_), prefetch<0>(), prefetch<1>(), prefetch<2>()));
    }
    const bool ends = !in.marks.empty() && in.marks.back().time == max_time;
    if ((ends || when_ != emission::at_the_end) && !emit_changes()) return step::suspended;
    if (!in.marks.empty()) out().add_mark(in.marks.back().time);
    return step::done;
  }

  state_gauges gauges() const override { return {.entries = keys_.size(), .expires = lifetime_ > 0}; }

  ticks next_tick() const override { return leases_.next_time(); }

  step on_tick() override {
    leases_.expire(context().now, [this](key_id id) { keys_.erase(id); });
    return step::done;
  }

  void snapshot(byte_writer& out) override {
    keys_.snapshot(out);
    leases_.snapshot(out);
  }

  void restore(std::span<byte_reader> parts) override {
    for (byte_reader& in : parts) {
      const id_map ids = keys_.restore(in, context().keys);
      leases_.restore(in, ids);
      for (const key_id id : ids) {
        if (id != no_id && keys_[id].value.changed) changed_.push_back(id);
      }
    }
  }

 private:
  template <int Depth>
  auto prefetch() const {
    return [this]([[maybe_unused]] key_id id) {
      if constexpr (requires(const entry& own) { Logic::prefetch(own.state, Depth); }) {
        if (id < keys_.id_limit() && keys_.is_large()) Logic::prefetch(keys_[id].value.state, Depth);
      }
    };
  }

  void apply(const keyed_row& record, key_hash hash, key_id hint) {
    const key_id id = keys_.intern(record.key, hash, hint);
    entry& own = keys_[id].value;
    if (!std::exchange(own.changed, true)) {
      changed_.push_back(id);
      if (lifetime_ > 0) leases_.renew(id, context().now + lifetime_);
    }
    logic_.apply(record, own.state);
  }

  /// False if the outbox filled up first.
  bool emit_changes() {
    change_writer to(out(), min_time);
    for (; emitted_ < changed_.size(); ++emitted_) {
      if (out().full()) return false;
      const key_id id = changed_[emitted_];
      keys_[id].value.changed = false;
      if (emit_key(id, to)) continue;
      if (lifetime_ > 0) leases_.end(id);
      keys_.erase(id);
    }
    changed_.clear();
    emitted_ = 0;
    return true;
  }

  /// A key whose result cannot be computed keeps its last one, as the next change may mend it.
  bool emit_key(key_id id, change_writer& to) {
    auto& [key, own] = keys_[id];
    context().errors.erase(key);
    try {
      return logic_.emit(key, own.state, to);
    } catch (const value_error& failure) {
      context().errors.set(key, failure.what());
      return true;
    }
  }

  Logic logic_;
  emission when_;
  ticks lifetime_;
  key_table<packed_key, entry> keys_;
  key_hints hints_;
  leases leases_;
  std::vector<key_id> changed_;
  std::size_t emitted_ = 0;
};

}  // namespace weir::runtime::relational
