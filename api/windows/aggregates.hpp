#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <tuple>

#include "weir/runtime/core/error.hpp"
#include "weir/runtime/core/record.hpp"
#include "weir/runtime/window/aggregate.hpp"

/// The built-in aggregates. A `field` is a member pointer or a function of the record; an empty
/// `std::optional` from it is passed over. docs/windows.md shows how to write your own.
namespace weir {
namespace detail {

[[noreturn, gnu::noinline]] inline void refuse_overflow() { throw error("a sum does not fit in 64 bits"); }

/// Built-in aggregates learn the record type only when they meet their stream.
template <class Record, class Aggregate>
auto bind_aggregate(const Aggregate& aggregate) {
  if constexpr (requires { aggregate.template bind<Record>(); }) {
    return aggregate.template bind<Record>();
  } else {
    static_assert(
        requires { typename Aggregate::accumulator; },
        "an aggregate declares `using accumulator = ...;`, add and result");
    return aggregate;
  }
}

template <template <class, class> class Bound, class Field>
struct unbound {
  Field field;

  template <class Record>
  Bound<Record, Field> bind() const {
    return {{field}};
  }
};

template <class Record, class Field>
struct field_reader {
  using given = std::remove_cvref_t<std::invoke_result_t<const Field&, const Record&>>;
  static constexpr bool optional = runtime::is_optional<given>;
  using plain = typename std::conditional_t<optional, given, std::optional<given>>::value_type;
  using value_type = std::conditional_t<std::is_same_v<plain, std::string_view>, std::string, plain>;

  Field field;

  void with_value(const Record& record, const auto& use) const {
    decltype(auto) found = std::invoke(field, record);
    if constexpr (optional) {
      if (found) use(*found);
    } else {
      use(found);
    }
  }

  /// Optional only if the field is, as a window otherwise always has a value.
  template <class Result>
  static auto present(const std::optional<Result>& result) {
    if constexpr (optional) {
      return result;
    } else {
      if (!result) throw error("its evictor left no record to aggregate");
      return *result;
    }
  }
};

template <class Value>
using sum_t = std::conditional_t<
    std::is_floating_point_v<Value>, double,
    std::conditional_t<!std::is_integral_v<Value>, Value,
                       std::conditional_t<std::is_same_v<Value, std::uint64_t>, Value, std::int64_t>>>;

template <class Record, class Field>
struct sum_of : field_reader<Record, Field> {
  using accumulator = sum_t<typename field_reader<Record, Field>::value_type>;

  static constexpr bool merges_exactly() {
    if constexpr (requires { typename accumulator::rep; })
      return std::is_integral_v<typename accumulator::rep>;
    return std::is_integral_v<accumulator>;
  }

  void add(accumulator& total, const Record& record) const {
    this->with_value(record, [&](const auto& value) { merge(total, static_cast<accumulator>(value)); });
  }

  static void merge(accumulator& total, const accumulator& part) {
    if constexpr (std::is_integral_v<accumulator>) {
      if (__builtin_add_overflow(total, part, &total)) [[unlikely]]
        refuse_overflow();
    } else {
      total += part;
    }
  }

  static accumulator result(const accumulator& total) { return total; }
};

template <class Record, class Field>
struct mean_of : field_reader<Record, Field> {
  static_assert(std::is_arithmetic_v<typename field_reader<Record, Field>::value_type>,
                "mean needs a number");
  static constexpr bool merges_exactly() {
    return std::is_integral_v<typename field_reader<Record, Field>::value_type>;
  }

  using sum_type = std::conditional_t<merges_exactly(), __int128_t, double>;
  using accumulator = std::pair<sum_type, std::int64_t>;

  void add(accumulator& total, const Record& record) const {
    this->with_value(record, [&](auto value) { merge(total, {value, 1}); });
  }

  static void merge(accumulator& total, const accumulator& part) {
    total.first += part.first;
    total.second += part.second;
  }

  auto result(const accumulator& total) const {
    std::optional<double> mean;
    if (total.second > 0) mean = static_cast<double>(total.first) / static_cast<double>(total.second);
    return this->present(mean);
  }
};

/// Whether `a` beats `b`. Any number beats NaN, and -0.0 is below 0.0, so that the order of records cannot
/// matter.
template <bool Greatest, class A, class B>
bool beats(const A& a, const B& b) {
  if constexpr (std::is_floating_point_v<A>) {
    if (std::isnan(b)) return !std::isnan(a);
    if (a == b) return std::signbit(a) != std::signbit(b) && std::signbit(a) != Greatest;
  }
  return Greatest ? b < a : a < b;
}

template <bool Greatest, class Record, class Field>
struct extreme_of : field_reader<Record, Field> {
  using accumulator = std::optional<typename field_reader<Record, Field>::value_type>;
  static constexpr bool merges_exactly() { return true; }

  void add(accumulator& best, const Record& record) const {
    this->with_value(record, [&](const auto& value) { offer(best, value); });
  }
  static void merge(accumulator& best, const accumulator& part) {
    if (part) offer(best, *part);
  }
  auto result(const accumulator& best) const { return this->present(best); }

  static void offer(accumulator& best, const auto& value) {
    if (!best || beats<Greatest>(value, *best)) best.emplace(value);
  }
};

/// The record with the extreme value; of equals, the earliest, and then the first to come.
template <bool Greatest, class Record, class Field>
struct record_with_extreme : field_reader<Record, Field> {
  using accumulator = std::pair<std::optional<Record>, timestamp>;
  static constexpr bool merges_exactly() { return true; }

  void add(accumulator& best, const Record& record, timestamp time) const {
    this->with_value(record, [&](const auto& value) {
      bool wins = !best.first;
      if (!wins) {
        this->with_value(*best.first, [&](const auto& held) {
          wins = beats<Greatest>(value, held) || (!beats<Greatest>(held, value) && time < best.second);
        });
      }
      if (wins) best = {record, time};
    });
  }
  void merge(accumulator& best, const accumulator& part) const {
    if (part.first) add(best, *part.first, part.second);
  }
  auto result(const accumulator& best) const { return this->present(best.first); }
};

/// Equal timestamps go by arrival. They always share a slice, so merging slices cannot reorder them.
template <bool Last, class Record, class Field>
struct value_at_edge : field_reader<Record, Field> {
  using accumulator = std::pair<std::optional<typename field_reader<Record, Field>::value_type>, timestamp>;
  static constexpr bool merges_exactly() { return true; }

  void add(accumulator& kept, const Record& record, timestamp time) const {
    this->with_value(record, [&](const auto& value) { offer(kept, value, time); });
  }
  static void merge(accumulator& kept, const accumulator& part) {
    if (part.first) offer(kept, *part.first, part.second);
  }
  auto result(const accumulator& kept) const { return this->present(kept.first); }

  static void offer(accumulator& kept, const auto& value, timestamp time) {
    if (kept.first && (Last ? time < kept.second : time >= kept.second)) return;
    kept.first.emplace(value);
    kept.second = time;
  }
};

// clang-format off
template <class Record, class Field> using min_of = extreme_of<false, Record, Field>;
template <class Record, class Field> using max_of = extreme_of<true, Record, Field>;
template <class Record, class Field> using min_by_of = record_with_extreme<false, Record, Field>;
template <class Record, class Field> using max_by_of = record_with_extreme<true, Record, Field>;
template <class Record, class Field> using first_of = value_at_edge<false, Record, Field>;
template <class Record, class Field> using last_of = value_at_edge<true, Record, Field>;
// clang-format on

template <class... Aggregates>
struct bound_several {
  using accumulator = std::tuple<runtime::accumulator_of<Aggregates>...>;

  std::tuple<Aggregates...> parts;

  static constexpr bool merges_exactly() { return (runtime::always_exact<Aggregates> && ...); }

  accumulator create() const {
    return std::apply([](const auto&... part) { return accumulator(runtime::create_accumulator(part)...); },
                      parts);
  }

  void add(accumulator& total, const auto& record, timestamp time) {
    each([&](auto i) {
      runtime::accumulate(std::get<i>(parts), std::get<i>(total), record, runtime::to_ticks(time));
    });
  }

  void merge(accumulator& total, const accumulator& other)
    requires(runtime::mergeable<Aggregates> && ...)
  {
    each([&](auto i) { std::get<i>(parts).merge(std::get<i>(total), std::get<i>(other)); });
  }

  auto result(const accumulator& total) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return std::make_tuple(std::get<I>(parts).result(std::get<I>(total))...);
    }(std::index_sequence_for<Aggregates...>{});
  }

  static void each(const auto& visit) {
    boost::mp11::mp_for_each<boost::mp11::mp_iota_c<sizeof...(Aggregates)>>(visit);
  }
};

template <class... Aggregates>
struct unbound_several {
  std::tuple<Aggregates...> parts;

  template <class Record>
  auto bind() const {
    using bound = bound_several<decltype(bind_aggregate<Record>(std::declval<Aggregates>()))...>;
    return std::apply([](const auto&... part) { return bound{{bind_aggregate<Record>(part)...}}; }, parts);
  }
};

}  // namespace detail

/// Integers add up in 64 bits, and overflow is an error. Other numbers add up as doubles.
template <class Field = std::identity>
detail::unbound<detail::sum_of, Field> sum(Field field = {}) {
  return {std::move(field)};
}

inline auto count() {
  return sum([](const auto& /*record*/) { return std::int64_t{1}; });
}

template <class Predicate>
auto count_if(Predicate holds) {
  return sum([holds](const auto& record) -> std::int64_t { return std::invoke(holds, record) ? 1 : 0; });
}

template <class Field = std::identity>
detail::unbound<detail::mean_of, Field> mean(Field field = {}) {
  return {std::move(field)};
}

template <class Field = std::identity>
detail::unbound<detail::min_of, Field> min(Field field = {}) {
  return {std::move(field)};
}

template <class Field = std::identity>
detail::unbound<detail::max_of, Field> max(Field field = {}) {
  return {std::move(field)};
}

/// The whole record whose field is least.
template <class Field>
detail::unbound<detail::min_by_of, Field> min_by(Field field) {
  return {std::move(field)};
}

template <class Field>
detail::unbound<detail::max_by_of, Field> max_by(Field field) {
  return {std::move(field)};
}

/// The field, or the whole record, with the earliest event time.
template <class Field = std::identity>
detail::unbound<detail::first_of, Field> first(Field field = {}) {
  return {std::move(field)};
}

template <class Field = std::identity>
detail::unbound<detail::last_of, Field> last(Field field = {}) {
  return {std::move(field)};
}

/// Several aggregates in one pass. The result is a tuple.
template <class... Aggregates>
detail::unbound_several<Aggregates...> several(Aggregates... aggregates) {
  return {{std::move(aggregates)...}};
}

}  // namespace weir
