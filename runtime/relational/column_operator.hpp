#pragma once

#include <chrono>

#include "weir/runtime/expressions/evaluator.hpp"
#include "weir/runtime/graph/graph.hpp"

namespace weir::runtime::relational {

using expressions = std::vector<expression_ptr>;
using types = std::vector<sql_type>;

inline constexpr duration sql_tick = std::chrono::milliseconds(1);

types types_of(const expressions& values);
bool reads_watermark(const expressions& evaluated);

/// A node with one output and no input yet. Each instance is made from copies of the arguments.
template <class Operator, class... Arguments>
node make_node(node_kind kind, batch_type output, Arguments... arguments) {
  node made{.kind = std::move(kind), .outputs = {{"", std::move(output)}}};
  made.make = [arguments...](operator_context& context) -> std::unique_ptr<stream_operator> {
    return std::make_unique<Operator>(context, arguments...);
  };
  return made;
}

/// An operator that evaluates expressions over whole column batches.
class column_operator : public stream_operator {
 public:
  step take(input& in) final;

 protected:
  /// `evaluated` is every expression that it will evaluate. If the input `is_updating`, a row on which one
  /// fails is withheld and its error deferred, since the row may yet be retracted.
  column_operator(operator_context& context, const expressions& evaluated, bool is_updating);

  /// Consumes `rows`, which stand for `in.rows`, and passes `in.marks` on. If it throws value_error, it does
  /// so before it changes `in`.
  virtual step transform(input& in, column_batch& rows) = 0;

  evaluation_context moment() const { return {context().now, context().watermark}; }

 private:
  step transform_valid_rows(input& in);
  void withhold_row(const column_batch& rows, std::size_t row, const std::string& message);

  bool reads_watermark_;
  bool is_updating_;
  std::vector<evaluator> checks_;
  /// The withheld rows, and how many copies of each. An error's text may differ between a row and its
  /// retraction.
  std::map<std::string, std::int64_t> withheld_counts_;
};

/// Makes a node for a column_operator, with the traits that its expressions call for.
node stateless(node made, const expressions& evaluated);

/// Throws unless every row has a time.
void require_times(const column& times);

}  // namespace weir::runtime::relational
