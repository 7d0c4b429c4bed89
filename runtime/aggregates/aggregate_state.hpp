#pragma once

#include <map>
#include <variant>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "weir/runtime/aggregates/accumulator.hpp"
#include "weir/runtime/columns/fields.hpp"
#include "weir/runtime/columns/packed.hpp"

namespace weir::runtime {
namespace aggregates {

/// Whole packed fields, in the order of arrival.
using value_list = std::vector<packed_key>;

struct occurrences {
  std::int64_t count = 0;
  /// How many other values there were when it first came.
  std::int64_t arrival = 0;
};
WEIR_RECORD(occurrences, count, arrival)

struct bytes_equal {
  using is_transparent = void;
  bool operator()(std::string_view a, std::string_view b) const { return a == b; }
};

/// How often each value occurs, by the bytes of its field.
using value_counts = boost::unordered_flat_map<packed_key, occurrences, bytes_hash, bytes_equal>;
using sorted_counts = std::map<sql_value, std::int64_t>;
/// Doubles whose exact sum is a number: see exact_sum.hpp.
using partial_sums = std::vector<double>;
/// For each integer, a bit for each DISTINCT aggregate that has seen it.
using value_marks = boost::unordered_flat_map<std::int64_t, std::uint64_t>;

using collection =
    std::variant<std::monostate, value_list, value_counts, sorted_counts, partial_sums, value_marks>;

}  // namespace aggregates

struct accumulator::overflow {
  std::vector<std::int64_t> words;
  std::vector<aggregates::collection> collections;
};

namespace aggregates {

/// Hands out the places in an accumulator.
struct state_layout {
  /// The first is the row count.
  std::size_t inline_words = 1;
  std::size_t overflow_words = 0;
  std::size_t collections = 0;

  bool overflows() const { return overflow_words + collections > 0; }
};

/// `Count` words, zero at first. An aggregator makes the overflow before any function sees the state.
template <std::size_t Count>
class word_slot {
 public:
  explicit word_slot(state_layout& layout)
      : inline_(layout.inline_words + Count <= accumulator::inline_words) {
    std::size_t& used = inline_ ? layout.inline_words : layout.overflow_words;
    first_ = std::exchange(used, used + Count);
  }

  std::int64_t* operator()(accumulator& state) const {
    return (inline_ ? state.words.data() : state.rest->words.data()) + first_;
  }
  const std::int64_t* operator()(const accumulator& state) const {
    return (inline_ ? state.words.data() : state.rest->words.data()) + first_;
  }

 private:
  bool inline_;
  std::size_t first_ = 0;
};

/// A collection, empty at first.
template <class Collection>
class collection_slot {
 public:
  explicit collection_slot(state_layout& layout) : index_(layout.collections++) {}

  Collection& operator()(accumulator& state) const {
    collection& held = state.rest->collections[index_];
    return held.index() == 0 ? held.emplace<Collection>() : std::get<Collection>(held);
  }
  const Collection& operator()(const accumulator& state) const {
    static const Collection none;
    const collection& held = state.rest->collections[index_];
    return held.index() == 0 ? none : std::get<Collection>(held);
  }

 private:
  std::size_t index_;
};

/// Changes a value's count, and returns what it was before.
std::int64_t count_value(value_counts& counts, std::string_view bytes, std::int64_t change);

}  // namespace aggregates
}  // namespace weir::runtime
