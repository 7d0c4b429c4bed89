#pragma once

#include <memory>
#include <span>

#include "weir/runtime/aggregates/aggregate_state.hpp"
#include "weir/runtime/aggregates/aggregator.hpp"
#include "weir/runtime/expressions/call.hpp"

namespace weir::runtime::aggregates {

/// The first three words of an exact sum are its number of rows and its 128-bit total.
inline int128 total_of(const std::int64_t* words) {
  int128 total = 0;
  std::memcpy(&total, words + 1, sizeof total);
  return total;
}

/// Returns whether the total wrapped.
inline bool add_to_total(std::int64_t* words, std::int64_t rows, int128 term) {
  int128 total = 0;
  const bool wrapped = __builtin_add_overflow(total_of(words), term, &total);
  words[0] += rows;
  std::memcpy(words + 1, &total, sizeof total);
  return wrapped;
}

/// One aggregate, and where in an accumulator it keeps its state. Immutable.
class aggregate_function {
 public:
  aggregate_function() = default;
  aggregate_function(const aggregate_function&) = delete;
  aggregate_function& operator=(const aggregate_function&) = delete;
  virtual ~aggregate_function() = default;

  /// Whether adding and merging in any order gives exactly the same result.
  virtual bool is_order_free() const = 0;
  /// If not, it never sees a row whose value is NULL.
  virtual bool takes_nulls() const { return false; }
  /// The words of a sum of integers, the commonest aggregate, which the caller may add to without a call.
  virtual std::optional<word_slot<3>> integer_total() const { return std::nullopt; }

  /// `value` is the first argument and `extra` the third. `sign` is 1 to add the row and -1 to retract it.
  virtual void change(accumulator& state, packed_field value, const packed_field& extra,
                      std::int64_t sign) const = 0;
  virtual void merge(accumulator& state, const accumulator& later) const = 0;
  virtual void append_result(const accumulator& state, std::string& fields) const = 0;
};

using function_ptr = std::unique_ptr<const aggregate_function>;

struct function_setup {
  const aggregate_call& call;
  bool retractable;
  state_layout& layout;

  const sql_type& value_type() const { return call.arguments[0]->type; }
  /// The second argument is always a literal.
  const sql_value& setting() const { return call.arguments[1]->value; }
};

// Of numbers: numeric_aggregates.cpp.
function_ptr make_count(const function_setup& setup);
function_ptr make_sum(const function_setup& setup, bool mean);
function_ptr make_variance(const function_setup& setup, bool of_sample, bool root);
function_ptr make_percentile(const function_setup& setup);

// Of any values: value_aggregates.cpp.
function_ptr make_extreme(const function_setup& setup, bool largest);
function_ptr make_first_or_last(const function_setup& setup, bool last);
function_ptr make_single_value(const function_setup& setup);
function_ptr make_lag(const function_setup& setup);
function_ptr make_array(const function_setup& setup);
function_ptr make_multiset(const function_setup& setup);
/// Joins text. With brackets there is a result even for no rows, and curly ones sort the items.
function_ptr make_list(const function_setup& setup, std::string_view brackets = {});
/// Lets each value through once.
function_ptr make_distinct(const function_setup& setup, function_ptr inner);

struct aggregate_entry {
  /// Separated by commas.
  std::string_view names;
  std::size_t fewest;
  std::size_t most;
  std::string_view syntax;
  std::string_view meaning;
  /// Checks and casts the arguments, and gives the result's type.
  sql_type (*bind)(functions::call&);
  function_ptr (*make)(const function_setup&);
};

std::span<const aggregate_entry> aggregate_table();
/// Null if there is none. The name is in capitals.
const aggregate_entry* find_aggregate(std::string_view name);

}  // namespace weir::runtime::aggregates
