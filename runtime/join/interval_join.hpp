#pragma once

#include "weir/runtime/core/slab.hpp"
#include "weir/runtime/join/pairing.hpp"
#include "weir/runtime/join/time_lists.hpp"
#include "weir/runtime/operator/inputs.hpp"
#include "weir/runtime/state/key_hints.hpp"
#include "weir/runtime/state/timer_queue.hpp"

namespace weir::runtime {

/// Inclusive bounds on the right record's time minus the left one's.
struct time_bounds {
  ticks lower = 0;
  ticks upper = 0;
};

/// Pairs each record, as it arrives, with those of the other side that are within the bounds. One queue
/// orders all records by when the watermark frees them, so keys that never return cost nothing more.
template <class Out, class Pairing, class LeftInput, class RightInput>
class interval_join final : public stream_operator {
  using key_type = typename LeftInput::key_type;
  using left_type = typename LeftInput::record_type;
  using right_type = typename RightInput::record_type;
  template <std::size_t Side>
  using record_of = std::conditional_t<Side == 0, left_type, right_type>;
  template <std::size_t Side>
  static constexpr bool keeps_unmatched = Side == 0 ? keeps_left(Pairing::kind) : keeps_right(Pairing::kind);

  template <class Record>
  struct held {
    Record record;
    ticks time;
    bool matched;
  };

 public:
  interval_join(operator_context& context, std::tuple<LeftInput, RightInput> inputs, Pairing pairs,
                time_bounds bounds)
      : stream_operator(context), inputs_(std::move(inputs)), pairs_(std::move(pairs)), bounds_(bounds) {}

  static schema describe() {
    return {state_layouts::interval_join,
            {key_schema<key_type>(), schema_of<left_type>("left"), schema_of<right_type>("right")}};
  }

  void open() override { open_function(pairs_.function, context()); }

  step finish() override {
    close_function(pairs_.function);
    return step::done;
  }

  state_gauges gauges() const override {
    // An inner join has given each pair already.
    const bool owes_results = keeps_unmatched<0> || keeps_unmatched<1>;
    return {.entries = expiries_.size(),
            .next_due = owes_results ? expiries_.next_time() : max_time,
            .expires = true};
  }

  /// Expiry times are not stored, so the bounds may change between runs.
  void snapshot(byte_writer& out) override {
    buffer<std::uint32_t> owners;
    expiries_.for_each([&](const timer& each) { owners.push_back(each.owner); });
    out.write_size(owners.size());
    auto& [lefts, rights] = held_;
    for (std::size_t i = 0; i < owners.size(); ++i) {
      const std::uint32_t ahead = owners[std::min(i + prefetch_distance, owners.size() - 1)];
      ahead % 2 == 0 ? lefts.prefetch(ahead / 2) : rights.prefetch(ahead / 2);
      const bool is_right = owners[i] % 2 == 1;
      const auto write = [&](const auto& kept) { out.write(is_right, kept.record, kept.time, kept.matched); };
      is_right ? write(rights[owners[i] / 2]) : write(lefts[owners[i] / 2]);
    }
  }

  void restore(std::span<byte_reader> parts) override {
    for (byte_reader& in : parts) {
      for (auto left = in.read_size(); left > 0; --left)
        in.read<bool>() ? restore_one<1>(in) : restore_one<0>(in);
    }
  }

 private:
  template <std::size_t Side>
  void restore_one(byte_reader& in) {
    held<record_of<Side>> kept{read_value<record_of<Side>>(in), in.read<ticks>(), in.read<bool>()};
    const key_hash hash = hash_key(std::get<Side>(inputs_).key(kept.record));
    if (!context().keys.contains(hash)) return;
    const key_id id = keys_.intern(std::get<Side>(inputs_).key(kept.record), hash);
    keep<Side>(id, std::move(kept.record), kept.time, kept.matched);
  }

  /// The times at which a record of this side finds partners.
  template <std::size_t Side>
  time_bounds reach(ticks time) const {
    if (Side == 0) return {saturating_add(time, bounds_.lower), saturating_add(time, bounds_.upper)};
    return {saturating_subtract(time, bounds_.upper), saturating_subtract(time, bounds_.lower)};
  }

  template <std::size_t Side>
  void keep(key_id id, auto&& record, ticks time, bool matched) {
    const std::uint32_t slot =
        std::get<Side>(held_).add(std::forward<decltype(record)>(record), time, matched);
    lists_.insert(keys_[id].value[Side], {time, slot});
    // A record exactly at the watermark is on time, so its partners must outlast that watermark.
    expiries_.push(
        {saturating_add(reach<Side>(time).upper, 1), static_cast<std::uint32_t>(2 * slot + Side), id});
  }

  step on_rows(input& in, std::size_t end) override {
    return with_side<2>(in, [&](auto side) { return consume<side>(in, end); });
  }

  template <std::size_t Side>
  step consume(input& in, std::size_t end) {
    const auto& source = std::get<Side>(inputs_);
    auto& from = as_records<record_of<Side>>(*in.rows);
    for (; in.position < end; ++in.position) {
      const std::size_t i = in.position;
      const key_id hint = hints_.at(
          i, from.hashes, always(keys_), [this](key_id id) { prefetch_partners<Side>(id); },
          [this](key_id id) { prefetch_items(id); });
      const ticks time = from.times[i];
      if (time < context().watermark) [[unlikely]] {
        source.leave_out(context(), left_out::late, from.records[i], time, context().watermark);
        continue;
      }
      const key_id id = keys_.intern(source.key(from.records[i]), from.hashes[i], hint);
      if (!pair_up<Side>(id, from.records[i], time)) return step::suspended;
      const bool matched = std::exchange(found_partner_, false);
      in.owned ? keep<Side>(id, std::move(from.records[i]), time, matched)
               : keep<Side>(id, from.records[i], time, matched);
    }
    return step::done;
  }

  template <std::size_t Side>
  void prefetch_partners(key_id id) const {
    if (id >= keys_.id_limit()) return;
    const auto& lists = keys_[id].value;
    std::get<1 - Side>(held_).prefetch(lists[1 - Side].first_id);
    for (const time_list& list : lists) lists_.prefetch_rest(list);
  }

  void prefetch_items(key_id id) const {
    if (id >= keys_.id_limit()) return;
    for (const time_list& list : keys_[id].value) lists_.prefetch_items(list);
  }

  /// A pairing may have a further condition, which decides what an outer join counts as matched.
  bool accepts(const auto& left, const auto& right) {
    if constexpr (requires { pairs_.accepts(left, right, context().now); }) {
      return pairs_.accepts(left, right, context().now);
    } else {
      return true;
    }
  }

  /// False if the outbox filled up; the next call then goes on from there.
  template <std::size_t Side>
  bool pair_up(key_id id, const record_of<Side>& record, ticks time) {
    const time_bounds wanted = reach<Side>(time);
    const time_list& others = keys_[id].value[1 - Side];
    time_lists::cursor at =
        resume_at_ ? *std::exchange(resume_at_, std::nullopt) : lists_.seek(others, wanted.lower);
    const bool done = lists_.scan(others, at, wanted.upper, [&](time_lists::item other) {
      if (out().full()) return false;
      auto& partner = std::get<1 - Side>(held_)[other.id];
      if (!(Side == 0 ? accepts(record, partner.record) : accepts(partner.record, record))) return true;
      partner.matched = found_partner_ = true;
      if constexpr (Side == 0) {
        emit(id, std::max(time, other.time), &record, time, &partner.record, other.time);
      } else {
        emit(id, std::max(time, other.time), &partner.record, other.time, &record, time);
      }
      return true;
    });
    if (!done) resume_at_ = at;
    return done;
  }

  void emit(key_id id, ticks time, const left_type* left, ticks left_time, const right_type* right,
            ticks right_time) {
    join_context<key_type, Out> call(context(), time, keys_[id].key, left_time, right_time);
    blaming(context(), keys_[id].key, time, [&] { pairs_(left, right, call); });
  }

  ticks next_deadline() const override { return expiries_.next_time(); }

  step on_watermark() override {
    // Records are freed in groups, so that their cache misses overlap.
    constexpr std::size_t group = 32;
    while (expiries_.has_due(context().watermark)) {
      if (out().full()) return step::suspended;
      std::array<timer, group> due;
      std::size_t count = 0;
      for (; count < group && expiries_.has_due(context().watermark); ++count) {
        due[count] = expiries_.pop();
        keys_.prefetch_id(due[count].serial);
        keys_.index().prefetch_hash(due[count].serial);
      }
      for (const timer& each : std::span(due).first(count)) {
        keys_.prefetch_index(keys_.index().hash_of(each.serial));
        lists_.prefetch_rest(keys_[each.serial].value[each.owner % 2]);
      }
      for (const timer& each : std::span(due).first(count))
        lists_.prefetch_items(keys_[each.serial].value[each.owner % 2]);
      for (const timer& each : std::span(due).first(count))
        each.owner % 2 == 0 ? expire<0>(each) : expire<1>(each);
    }
    return step::done;
  }

  /// The timer's owner is the record's slot and side, and its serial is the key.
  template <std::size_t Side>
  void expire(const timer& due) {
    const key_id id = due.serial;
    [[maybe_unused]] const auto freed = std::get<Side>(held_).release(due.owner / 2);
    if constexpr (keeps_unmatched<Side>) {
      // Stamped when its last chance ended, so that it is not late for what follows.
      const ticks time = std::max(freed.time, due.time);
      if constexpr (Side == 0) {
        if (!freed.matched) emit(id, time, &freed.record, freed.time, nullptr, min_time);
      } else {
        if (!freed.matched) emit(id, time, nullptr, min_time, &freed.record, freed.time);
      }
    }
    auto& lists = keys_[id].value;
    lists_.pop_front(lists[Side]);
    if (lists[0].empty() && lists[1].empty()) keys_.erase(id);
  }

  std::tuple<LeftInput, RightInput> inputs_;
  Pairing pairs_;
  time_bounds bounds_;
  key_table<key_type, std::array<time_list, 2>> keys_;
  key_hints hints_;
  time_lists lists_;
  std::tuple<slab<held<left_type>>, slab<held<right_type>>> held_;
  timer_queue expiries_;
  std::optional<time_lists::cursor> resume_at_;
  bool found_partner_ = false;
};

}  // namespace weir::runtime
