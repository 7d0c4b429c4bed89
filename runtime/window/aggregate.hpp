#pragma once

#include <type_traits>

#include "weir/runtime/time/ticks.hpp"

/// The parts of an aggregate that it may leave out. docs/windows.md has the whole contract.
namespace weir::runtime {

template <class Aggregate>
using accumulator_of = typename Aggregate::accumulator;

template <class Aggregate>
accumulator_of<Aggregate> create_accumulator(const Aggregate& aggregate) {
  if constexpr (requires { aggregate.create(); }) {
    return aggregate.create();
  } else {
    return accumulator_of<Aggregate>();
  }
}

template <class Aggregate, class Record>
void accumulate(Aggregate& aggregate, accumulator_of<Aggregate>& total, const Record& record, ticks time) {
  if constexpr (requires { aggregate.add(total, record, timestamp()); }) {
    aggregate.add(total, record, to_timestamp(time));
  } else {
    aggregate.add(total, record);
  }
}

template <class Aggregate>
concept mergeable =
    requires(Aggregate aggregate, accumulator_of<Aggregate> total) { aggregate.merge(total, total); };

/// Whether folding parts of a window and merging them always gives the very same result.
template <class Aggregate>
constexpr bool merges_exactly(const Aggregate& aggregate) {
  if constexpr (requires { aggregate.merges_exactly(); }) {
    return aggregate.merges_exactly();
  } else {
    return false;
  }
}

template <class Aggregate>
concept always_exact = requires { requires Aggregate::merges_exactly(); };

template <class Aggregate>
concept never_exact = !requires(const Aggregate aggregate) { aggregate.merges_exactly(); } ||
                      requires { requires !Aggregate::merges_exactly(); };

}  // namespace weir::runtime
