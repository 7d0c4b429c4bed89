#pragma once

#include <array>
#include <span>
#include <tuple>

#include "weir/runtime/operator/inputs.hpp"
#include "weir/runtime/state/key_hints.hpp"
#include "weir/runtime/window/aggregate.hpp"

/// A pane is all keys' contents in one aligned window. `seal` comes before the first `visit`.
namespace weir::runtime {

template <class Key, class Aggregate>
class folding_pane {
 public:
  using tools = Aggregate;

  static schema describe() {
    return {state_layouts::aggregating_panes,
            {key_schema<Key>(), schema_of<accumulator_of<Aggregate>>("accumulator")}};
  }

  template <std::size_t Side, class Record>
  void add(Aggregate& aggregate, const auto& key, key_hash hash, key_id hint, Record& record, ticks time,
           bool /*may_move*/) {
    const key_id id = keys.intern(key, hash, hint, [&] { return create_accumulator(aggregate); });
    accumulate(aggregate, keys[id].value, record, time);
  }

  void seal(Aggregate& /*aggregate*/) {}
  void visit(const Aggregate& /*aggregate*/, key_id id, const auto& use) const {
    use(keys[id].key, keys[id].value);
  }
  std::size_t entries() const { return keys.size(); }
  void clear() { keys.clear(); }
  void snapshot(byte_writer& out) const { keys.snapshot(out); }
  void restore(byte_reader& in, key_range range) { keys.restore(in, range); }

  key_table<Key, accumulator_of<Aggregate>> keys;
};

/// Records are appended as they come and grouped by key only once, so a key needs no memory of its own.
template <class Key, class... Records>
class listing_pane {
  static constexpr std::size_t sides = sizeof...(Records);

 public:
  /// The records of the pane that is firing, in order of key. All panes use the same memory for that.
  struct tools {
    std::tuple<buffer<Records>...> grouped;
    buffer<std::uint32_t> order;
  };

  static schema describe() {
    return {state_layouts::buffering_panes, {key_schema<Key>(), schema_of<Records>("record")...}};
  }

  template <std::size_t Side, class Record>
  void add(tools& /*scratch*/, const auto& key, key_hash hash, key_id hint, Record& record, ticks /*time*/,
           bool may_move) {
    const key_id id = keys.intern(key, hash, hint);
    auto& own = std::get<Side>(lists_);
    may_move ? own.records.push_back(std::move(record)) : own.records.push_back(record);
    own.owners.push_back(id);
    ++keys[id].value[Side];
  }

  /// Sorts each side's records by key, keeping their order, and turns the counts into end positions.
  void seal(tools& scratch) {
    auto& order = scratch.order;
    for_each_side([&](auto side, auto& own) {
      std::uint32_t start = 0;
      for (key_id id = 0; id < keys.id_limit(); ++id) start += std::exchange(keys[id].value[side], start);
      order.resize_for_overwrite(own.owners.size());
      for (std::uint32_t i = 0; i < own.owners.size(); ++i) {
        if (i + prefetch_distance < own.owners.size()) keys.prefetch_id(own.owners[i + prefetch_distance]);
        order[keys[own.owners[i]].value[side]++] = i;
      }
      auto& grouped = std::get<side>(scratch.grouped);
      grouped.clear();
      grouped.append(order.size(), [&](std::size_t i) { return std::move(own.records[order[i]]); });
    });
  }

  void visit(const tools& scratch, key_id id, const auto& use) const {
    const auto group = [&]<std::size_t Side>(std::integral_constant<std::size_t, Side>) {
      const auto* records = std::get<Side>(scratch.grouped).data();
      return std::span(records + (id == 0 ? 0 : keys[id - 1].value[Side]), records + keys[id].value[Side]);
    };
    [&]<std::size_t... Side>(std::index_sequence<Side...>) {
      use(keys[id].key, group(std::integral_constant<std::size_t, Side>{})...);
    }(std::make_index_sequence<sides>{});
  }

  std::size_t entries() const {
    return std::apply([](const auto&... own) { return (own.records.size() + ...); }, lists_);
  }

  void clear() {
    keys.clear();
    for_each_side([](auto, auto& own) {
      own.records.clear();
      own.owners.clear();
    });
  }

  void snapshot(byte_writer& out) {
    keys.snapshot(out);
    for_each_side([&](auto, auto& own) {
      out.write_size(own.records.size());
      for (std::size_t i = 0; i < own.records.size(); ++i) {
        out.write_size(own.owners[i]);
        out.write(own.records[i]);
      }
    });
  }

  void restore(byte_reader& in, key_range range) {
    const id_map ids = keys.restore(in, range);
    for_each_side([&]<class Record>(auto, list<Record>& own) {
      for (auto left = in.read_size(); left > 0; --left) {
        const key_id id = read_id(in, ids);
        auto record = read_value<Record>(in);
        if (id == no_id) continue;
        own.records.push_back(std::move(record));
        own.owners.push_back(id);
      }
    });
  }

  key_table<Key, std::array<std::uint32_t, sides>> keys;

 private:
  template <class Record>
  struct list {
    buffer<Record> records;
    buffer<key_id> owners;
  };

  void for_each_side(const auto& visit) {
    [&]<std::size_t... Side>(std::index_sequence<Side...>) {
      (visit(std::integral_constant<std::size_t, Side>{}, std::get<Side>(lists_)), ...);
    }(std::make_index_sequence<sides>{});
  }

  std::tuple<list<Records>...> lists_;
};

}  // namespace weir::runtime
