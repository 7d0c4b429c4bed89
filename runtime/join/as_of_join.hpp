#pragma once

#include "weir/runtime/core/slab.hpp"
#include "weir/runtime/join/pairing.hpp"
#include "weir/runtime/operator/inputs.hpp"
#include "weir/runtime/state/leases.hpp"

namespace weir::runtime {

/// Pairs each left record with the latest right one at or before its time. Both sides wait for the
/// watermark and are then played in order of time, so a key needs only its current right record.
template <class Out, class Pairing, class LeftInput, class RightInput>
class as_of_join final : public stream_operator {
  using key_type = typename LeftInput::key_type;
  using left_type = typename LeftInput::record_type;
  using right_type = typename RightInput::record_type;
  template <std::size_t Side>
  using record_of = std::conditional_t<Side == 0, left_type, right_type>;

  struct version {
    std::optional<right_type> record{};
    ticks time = min_time;
    WEIR_FIELDS(version, record, time)
  };

  /// A timer's owner is the record's slot, and its serial is the hash.
  template <class Record>
  struct waiting {
    struct held {
      Record record;
    };
    slab<held> records;
    timer_queue order;
  };

 public:
  /// A right record serves left ones up to `tolerance` after it.
  as_of_join(operator_context& context, std::tuple<LeftInput, RightInput> inputs, Pairing pairs,
             ticks tolerance)
      : stream_operator(context),
        inputs_(std::move(inputs)),
        pairs_(std::move(pairs)),
        tolerance_(tolerance) {}

  static schema describe() {
    return {state_layouts::as_of_join,
            {key_schema<key_type>(), schema_of<left_type>("left"), schema_of<right_type>("right")}};
  }

  void open() override { open_function(pairs_.function, context()); }

  step finish() override {
    close_function(pairs_.function);
    return step::done;
  }

  state_gauges gauges() const override {
    const auto& [lefts, rights] = waiting_;
    return {.entries = versions_.size() + lefts.order.size() + rights.order.size(),
            .next_due = lefts.order.next_time(),
            .expires = tolerance_ != max_time};
  }

  void snapshot(byte_writer& out) override {
    versions_.snapshot(out);
    const auto write = [&](const auto& side) {
      out.write_size(side.order.size());
      side.order.for_each([&](const timer& each) { out.write(side.records[each.owner].record, each.time); });
    };
    write(std::get<0>(waiting_));
    write(std::get<1>(waiting_));
  }

  void restore(std::span<byte_reader> parts) override {
    for (byte_reader& in : parts) {
      for (const key_id id : versions_.restore(in, context().keys)) {
        if (id != no_id) renew(id);
      }
      restore_waiting<0>(in);
      restore_waiting<1>(in);
    }
  }

 private:
  template <std::size_t Side>
  void restore_waiting(byte_reader& in) {
    for (auto left = in.read_size(); left > 0; --left) {
      auto record = read_value<record_of<Side>>(in);
      const auto time = in.read<ticks>();
      const key_hash hash = hash_key(std::get<Side>(inputs_).key(record));
      if (context().keys.contains(hash)) hold<Side>(std::move(record), time, hash);
    }
  }

  template <std::size_t Side>
  void hold(record_of<Side>&& record, ticks time, key_hash hash) {
    auto& side = std::get<Side>(waiting_);
    side.order.push({time, side.records.add(std::move(record)), hash});
  }

  step on_rows(input& in, std::size_t end) override {
    return with_side<2>(in, [&](auto side) { return consume<side>(in, end); });
  }

  template <std::size_t Side>
  step consume(input& in, std::size_t end) {
    auto& from = as_records<record_of<Side>>(*in.rows);
    const ticks watermark = context().watermark;
    for (; in.position < end; ++in.position) {
      const std::size_t i = in.position;
      if (from.times[i] > watermark) [[likely]] {
        hold<Side>(take_record(in, from.records[i]), from.times[i], from.hashes[i]);
        continue;
      }
      if constexpr (Side == 1) {
        // It came too late for some left records, but is still the right answer for those to come.
        if (install(right_type(from.records[i]), from.times[i], from.hashes[i])) {
          context().counts.count_late(left_out::partly_late, from.times[i], watermark);
          continue;
        }
      }
      std::get<Side>(inputs_).leave_out(context(), left_out::late, from.records[i], from.times[i], watermark);
    }
    return step::done;
  }

  /// False if the key has a newer one.
  bool install(right_type&& record, ticks time, key_hash hash) {
    const key_id id = versions_.intern(std::get<1>(inputs_).key(record), hash);
    if (time < versions_[id].value.time) return false;
    versions_[id].value = {std::move(record), time};
    renew(id);
    return true;
  }

  void renew(key_id id) {
    if (tolerance_ != max_time) leases_.renew(id, saturating_add(versions_[id].value.time, tolerance_));
  }

  ticks next_deadline() const override {
    return std::min(std::get<0>(waiting_).order.next_time(), std::get<1>(waiting_).order.next_time());
  }

  step on_watermark() override {
    auto& [lefts, rights] = waiting_;
    const ticks watermark = context().watermark;
    while (true) {
      if (rights.order.has_due(std::min(watermark, lefts.order.next_time()))) {
        const timer next = rights.order.pop();
        install(rights.records.release(next.owner).record, next.time, next.serial);
      } else if (!lefts.order.has_due(watermark)) {
        break;
      } else if (out().full()) {
        return step::suspended;
      } else {
        const timer next = lefts.order.pop();
        match(lefts.records.release(next.owner).record, next.time, next.serial);
      }
    }
    leases_.expire(watermark, [this](key_id id) { versions_.erase(id); });
    return step::done;
  }

  void match(const left_type& left, ticks time, key_hash hash) {
    const key_type key(std::get<0>(inputs_).key(left));
    const key_id id = versions_.find(key, hash);
    const version* found = id == no_id ? nullptr : &versions_[id].value;
    if (found != nullptr && saturating_subtract(time, found->time) > tolerance_) found = nullptr;
    if (found == nullptr && !keeps_left(Pairing::kind)) return;
    join_context<key_type, Out> call(context(), time, key, time, found != nullptr ? found->time : min_time);
    blaming(context(), key, time, [&] { pairs_(&left, found != nullptr ? &*found->record : nullptr, call); });
  }

  std::tuple<LeftInput, RightInput> inputs_;
  Pairing pairs_;
  ticks tolerance_;
  std::tuple<waiting<left_type>, waiting<right_type>> waiting_;
  key_table<key_type, version> versions_;
  leases leases_;
};

}  // namespace weir::runtime
