#pragma once

#include <functional>
#include <span>
#include <variant>
#include <vector>

#include "weir/runtime/codec/codec.hpp"
#include "weir/runtime/core/buffer.hpp"
#include "weir/runtime/window/aggregate.hpp"
#include "weir/runtime/window/assigner.hpp"

namespace weir {

/// The records of one key and window, in order of arrival, as an evictor sees them.
template <class T>
struct window_records {
  std::vector<T> records;
  std::vector<timestamp> times;
  WEIR_FIELDS(window_records, records, times)

  std::size_t size() const { return records.size(); }

  /// Removes for good each record for which `unwanted(index)` holds. Indices are those before the call.
  void remove_if(const auto& unwanted) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < size(); ++i) {
      if (unwanted(i)) continue;
      if (kept != i) records[kept] = std::move(records[i]);
      times[kept++] = times[i];
    }
    records.erase(records.begin() + kept, records.end());
    times.resize(kept);
  }
};

/// The contents of one key's window, where each key has windows of its own.
namespace runtime {

/// What triggers, evictors and assigners see: the record, or in a join a variant of the two sides.
template <class... Records>
using element_of =
    std::conditional_t<sizeof...(Records) == 1, std::tuple_element_t<0, std::tuple<Records...>>,
                       std::variant<Records...>>;

/// The record itself if there is one input; otherwise a new variant.
template <std::size_t Side, class Element, class Record>
decltype(auto) as_element(Record& record, bool may_move) {
  if constexpr (std::is_same_v<Element, Record>) {
    return record;
  } else {
    return may_move ? Element(std::in_place_index<Side>, std::move(record))
                    : Element(std::in_place_index<Side>, record);
  }
}

template <class Element>
struct eviction {
  std::function<void(window_records<Element>&, time_window)> before;
  std::function<void(window_records<Element>&, time_window)> after;
};

template <class Aggregate>
struct folded_contents {
  using state = accumulator_of<Aggregate>;
  static schema describe() { return schema_of<state>(); }

  Aggregate aggregate;

  state create() const { return create_accumulator(aggregate); }
  void add(state& total, auto& element, ticks time, bool /*may_move*/) {
    accumulate(aggregate, total, element, time);
  }

  void merge(state& into, state&& from) {
    // A merging window refuses any other aggregate when it is built.
    if constexpr (mergeable<Aggregate>) aggregate.merge(into, from);
  }

  /// Returns whether anything is left in the window.
  bool visit(state& total, window /*bounds*/, const auto& use) {
    use(std::as_const(total));
    return true;
  }
};

template <class... Records>
struct listed_contents {
  using element = element_of<Records...>;
  using state = window_records<element>;
  static schema describe() { return index_fields(schema_of<state>()); }

  eviction<element> evicts;
  /// The two sides of the window being fired.
  std::tuple<std::vector<Records>...> sides{};

  state create() const { return {}; }

  void add(state& list, element& added, ticks time, bool may_move) {
    may_move ? list.records.push_back(std::move(added)) : list.records.push_back(added);
    list.times.push_back(to_timestamp(time));
  }

  static void prefetch(const state& list) {
    prefetch_line(list.records.data() + list.size());
    prefetch_line(list.times.data() + list.size());
  }

  void merge(state& into, state&& from) {
    into.records.insert(into.records.end(), std::move_iterator(from.records.begin()),
                        std::move_iterator(from.records.end()));
    into.times.insert(into.times.end(), from.times.begin(), from.times.end());
  }

  bool visit(state& list, window bounds, const auto& use) {
    if (evicts.before) evicts.before(list, bounds.shown());
    if constexpr (sizeof...(Records) == 1) {
      use(std::span<const element>(list.records));
    } else {
      auto& [lefts, rights] = sides;
      lefts.clear();
      rights.clear();
      for (const element& each : list.records) {
        each.index() == 0 ? lefts.push_back(std::get<0>(each)) : rights.push_back(std::get<1>(each));
      }
      use(std::span(std::as_const(lefts)), std::span(std::as_const(rights)));
    }
    if (evicts.after) evicts.after(list, bounds.shown());
    return list.size() > 0;
  }
};

/// An aggregate behind an evictor: the records are kept, and folded anew at each firing.
template <class Record, class Aggregate>
struct refolded_contents : listed_contents<Record> {
  Aggregate aggregate;

  bool visit(window_records<Record>& list, window bounds, const auto& use) {
    return listed_contents<Record>::visit(list, bounds, [&](std::span<const Record> records) {
      auto total = create_accumulator(aggregate);
      for (std::size_t i = 0; i < records.size(); ++i)
        accumulate(aggregate, total, records[i], to_ticks(list.times[i]));
      use(std::as_const(total));
    });
  }
};

}  // namespace runtime
}  // namespace weir
