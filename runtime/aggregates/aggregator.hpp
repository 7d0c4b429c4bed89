#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "weir/runtime/aggregates/accumulator.hpp"
#include "weir/runtime/expressions/function_catalog.hpp"

namespace weir::runtime {

/// One aggregate of a query. Its expressions are over the input row, and may be rewritten.
struct aggregate_call {
  /// In capitals.
  std::string name;
  /// None for COUNT(*).
  std::vector<expression_ptr> arguments;
  bool distinct = false;
  /// Null without FILTER (WHERE ...).
  expression_ptr filter;
  sql_type type;
  /// As in `expression`.
  std::function<std::string()> format_position{};

  bool operator==(const aggregate_call& other) const;
  std::string text() const;
};

bool is_aggregate_function(std::string_view name);
std::vector<std::string> aggregate_function_names();

/// Checks the arguments, casts them and finds the result's type. Throws expression_error. For IGNORE NULLS,
/// give a filter. LAG (x [, offset [, default]]) is an aggregate too, for OVER without a frame.
/// JSON_ARRAYAGG and JSON_OBJECTAGG take NULL or ABSENT first, as JSON_ARRAY does.
aggregate_call make_aggregate(const function_catalog& catalog, std::string_view name,
                              std::vector<expression_ptr> arguments, bool distinct = false,
                              expression_ptr filter = nullptr);

/// All the aggregates of one query, compiled. Immutable: copies are cheap, and threads may share one.
class aggregator {
 public:
  /// `retractable` makes `retract` possible, at a cost: MIN and MAX then keep every value.
  explicit aggregator(std::vector<aggregate_call> calls, bool retractable = false);

  /// What to evaluate and pack, in this order, to make the rows that `add` and `retract` take.
  const std::vector<expression_ptr>& inputs() const;

  /// Whether adding and merging in any order gives exactly the same result.
  bool is_order_free() const;

  /// Such a state holds its values, so merging it costs as much as adding them did.
  bool has_distinct() const;

  void add(accumulator& state, std::string_view row) const;
  /// Takes back a row that was added.
  void retract(accumulator& state, std::string_view row) const;
  /// The rows of `later` count as having come after those of `state`.
  void merge(accumulator& state, const accumulator& later) const;

  /// Asks for the memory that lies behind `depth` pointers of the state, from 0 to 2.
  static void prefetch(const accumulator& state, int depth);

  /// The rows added less those retracted.
  static std::int64_t row_count(const accumulator& state) { return state.words[0]; }

  /// Appends one packed field for each call. Throws value_error if a result does not fit its type.
  void append_results(const accumulator& state, std::string& fields) const;

 private:
  struct plan;
  std::shared_ptr<const plan> plan_;
};

}  // namespace weir::runtime
