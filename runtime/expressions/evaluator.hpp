#pragma once

#include <memory>
#include <vector>

#include "weir/runtime/columns/column_batch.hpp"
#include "weir/runtime/expressions/expression.hpp"

namespace weir::runtime {

/// What an expression may know besides its row. Times are milliseconds since 1970.
struct evaluation_context {
  /// For PROCTIME(), NOW() and the like.
  ticks now = 0;
  /// For CURRENT_WATERMARK: the watermark before the batch. The batch's marks move it from there.
  ticks watermark = min_time;
};

/// Computes one expression, a batch at a time. It holds scratch space, so each thread needs its own copy.
/// A row that fails throws value_error. Results are valid until the next call, while the input is unchanged.
class evaluator {
 public:
  explicit evaluator(expression_ptr root);
  evaluator(const evaluator& other) : evaluator(other.root_) {}
  evaluator(evaluator&& other) noexcept;
  evaluator& operator=(evaluator other) noexcept;
  ~evaluator();

  /// One value for each row. For a bare column that is the input's own.
  const column& evaluate(const column_batch& input, const evaluation_context& context = {});
  /// One value for each of `rows`. No other row is looked at.
  const column& evaluate(const column_batch& input, selection rows, const evaluation_context& context = {});

  /// The rows for which a BOOLEAN expression is TRUE.
  selection select(const column_batch& input, const evaluation_context& context = {});

  class node;

 private:
  expression_ptr root_;
  std::unique_ptr<node> top_;
};

}  // namespace weir::runtime
