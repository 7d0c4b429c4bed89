#include "weir/runtime/expressions/evaluator.hpp"

#include <numeric>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/expressions/kernel.hpp"

namespace weir::runtime {

using functions::operand;
using functions::row_set;

/// One node of the expression, with the column that it computes into.
class evaluator::node {
 public:
  struct scope {
    const column_batch& input;
    const evaluation_context& context;
  };

  explicit node(const expression& source) : source_(source), out_(source.type.stored_as()) {
    if (source.is_literal()) out_.push_value(source.value);
    if (source.code) run_ = source.code->run;
    children_.reserve(source.arguments.size());
    for (const expression_ptr& argument : source.arguments) children_.emplace_back(*argument);
    operands_.resize(children_.size());
  }

  operand compute(const scope& in, row_set rows) {
    if (source_.is_literal()) return {&out_, 0};
    if (source_.is_column() && rows.listed == nullptr) return {&in.input.columns[source_.index]};
    out_.clear();
    if (rows.count == 0) return {&out_};
    if (source_.is_column()) {
      out_.append(in.input.columns[source_.index], {rows.listed, rows.count});
      return {&out_};
    }
    using method = implementation::method;
    switch (source_.code->how) {
      case method::relabel:
        return children_[0].compute(in, rows);
      case method::all:
        compute_logic(in, rows, 0);
        break;
      case method::any:
        compute_logic(in, rows, 1);
        break;
      case method::first_case:
        compute_case(in, rows);
        break;
      case method::first_set:
        compute_coalesce(in, rows);
        break;
      case method::kernel:
        for (std::size_t i = 0; i < children_.size(); ++i) operands_[i] = children_[i].compute(in, rows);
        try {
          run_({operands_, rows, in.input.marks, in.context}, out_);
        } catch (const value_error& failure) {
          throw_with_context(failure, in, rows);
        }
    }
    return {&out_};
  }

  /// As `compute`, with a literal repeated for each row.
  const column& compute_column(const scope& in, row_set rows) {
    const operand result = compute(in, rows);
    if (result.mask != 0) return *result.values;
    if (repeated_.size() != rows.count || rows.count == 0) {
      repeated_ = column(out_.stored_as());
      repeated_.append(*result.values, std::vector<std::uint32_t>(rows.count));
    }
    return repeated_;
  }

  selection select(const scope& in) {
    const std::size_t count = in.input.size();
    const operand truth = compute(in, {count});
    const std::int64_t* const values = truth.values->integers.data();
    selected_.resize_for_overwrite(count);
    std::size_t kept = 0;
    for (std::uint32_t row = 0; row < count; ++row) {
      selected_[kept] = row;
      kept += values[truth.at(row)];
    }
    return {selected_.data(), kept};
  }

 private:
  /// Finds the first row on which the kernel fails, and adds the call's position and that row's arguments.
  [[noreturn, gnu::cold]] void throw_with_context(const value_error& failure, const scope& in, row_set rows) {
    std::string message = failure.what();
    for (std::size_t i = 0; i < rows.count; ++i) {
      std::vector<column> values;
      for (const operand& each : operands_)
        values.emplace_back(each.values->stored_as()).push_from(*each.values, each.at(i));
      std::vector<operand> arguments;
      for (std::size_t argument = 0; argument < values.size(); ++argument)
        arguments.push_back({&values[argument], operands_[argument].mask});
      const std::uint32_t row = rows[i];
      out_.clear();
      try {
        run_({arguments, {1, &row}, in.input.marks, in.context}, out_);
      } catch (const value_error& own_failure) {
        message = own_failure.what() + format_arguments(values);
        break;
      }
    }
    throw value_error(source_.format_position ? source_.format_position() + ": " + message : message);
  }

  /// As " in a / b, where a = 1, b = 0".
  std::string format_arguments(const std::vector<column>& values) const {
    constexpr std::size_t max_text_bytes = 200;
    std::string text = " in " + printable(expression_text(source_), max_text_bytes);
    const char* separator = ", where ";
    for (std::size_t i = 0; i < values.size(); ++i) {
      const expression& argument = *source_.arguments[i];
      if (argument.is_literal()) continue;
      text += std::exchange(separator, ", ") + printable(expression_text(argument), max_text_bytes) + " = " +
              format_value(values[i].value(0), argument.type);
    }
    return text;
  }

  /// Makes every row open: not decided yet.
  void open_all(std::size_t count) {
    open_.resize_for_overwrite(count);
    std::iota(open_.begin(), open_.end(), 0U);
  }

  /// Computes an argument for some of `rows`, given by their positions.
  operand compute_at(std::size_t argument, const scope& in, row_set rows,
                     const buffer<std::uint32_t>& positions) {
    if (positions.size() == rows.count) return children_[argument].compute(in, rows);
    listed_.reserve(1);
    listed_.resize_for_overwrite(positions.size());
    for (std::size_t i = 0; i < positions.size(); ++i) listed_[i] = rows[positions[i]];
    return children_[argument].compute(in, {listed_.size(), listed_.data()});
  }

  /// Closes the open rows for which `decides(index among the open rows, position)` holds.
  template <class Decides>
  void close_rows(Decides decides) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < open_.size(); ++i) {
      const std::uint32_t position = open_[i];
      open_[kept] = position;
      kept += decides(i, position) ? 0 : 1;
    }
    open_.truncate(kept);
  }

  /// `decisive` is FALSE for AND and TRUE for OR.
  void compute_logic(const scope& in, row_set rows, std::int64_t decisive) {
    open_all(rows.count);
    out_.nulls.resize(rows.count);
    out_.integers.resize_for_overwrite(rows.count);
    for (std::size_t argument = 0; argument < children_.size() && !open_.empty(); ++argument) {
      const operand truth = compute_at(argument, in, rows, open_);
      close_rows([&](std::size_t i, std::uint32_t position) {
        const bool unknown = truth.is_null(i);
        const std::int64_t value = truth.values->integers[truth.at(i)];
        const bool decided = !unknown && value == decisive;
        out_.nulls[position] = !decided && (unknown || out_.nulls[position]);
        out_.integers[position] = out_.nulls[position] ? 0 : value;
        return decided;
      });
    }
  }

  void compute_case(const scope& in, row_set rows) {
    open_all(rows.count);
    picks_.resize_for_overwrite(rows.count);
    const auto take_result = [&](std::size_t argument, const buffer<std::uint32_t>& positions) {
      operands_[argument] = compute_at(argument, in, rows, positions);
      for (std::size_t i = 0; i < positions.size(); ++i) picks_[positions[i]] = {argument, i};
    };
    for (std::size_t argument = 0; argument + 1 < children_.size() && !open_.empty(); argument += 2) {
      const operand truth = compute_at(argument, in, rows, open_);
      selected_.clear();
      close_rows([&](std::size_t i, std::uint32_t position) {
        const bool holds = truth.values->integers[truth.at(i)] != 0;
        if (holds) selected_.push_back(position);
        return holds;
      });
      take_result(argument + 1, selected_);
    }
    take_result(children_.size() - 1, open_);
    gather_picks();
  }

  void compute_coalesce(const scope& in, row_set rows) {
    open_all(rows.count);
    picks_.resize_for_overwrite(rows.count);
    for (std::size_t argument = 0; argument < children_.size() && !open_.empty(); ++argument) {
      operands_[argument] = compute_at(argument, in, rows, open_);
      close_rows([&](std::size_t i, std::uint32_t position) {
        picks_[position] = {argument, i};
        return !operands_[argument].is_null(i);
      });
    }
    gather_picks();
  }

  void gather_picks() {
    for (const pick& chosen : picks_) {
      const operand& from = operands_[chosen.argument];
      out_.push_from(*from.values, from.at(chosen.index));
    }
  }

  /// Where a row's result is.
  struct pick {
    std::size_t argument;
    std::size_t index;
  };

  const expression& source_;
  functions::kernel run_;
  std::vector<node> children_;
  std::vector<operand> operands_;
  column out_;
  column repeated_;
  buffer<std::uint32_t> open_;
  buffer<std::uint32_t> listed_;
  buffer<std::uint32_t> selected_;
  buffer<pick> picks_;
};

evaluator::evaluator(expression_ptr root) : root_(std::move(root)), top_(std::make_unique<node>(*root_)) {}
evaluator::evaluator(evaluator&& other) noexcept = default;
evaluator::~evaluator() = default;

evaluator& evaluator::operator=(evaluator other) noexcept {
  root_.swap(other.root_);
  top_.swap(other.top_);
  return *this;
}

const column& evaluator::evaluate(const column_batch& input, const evaluation_context& context) {
  return top_->compute_column({input, context}, {input.size()});
}

const column& evaluator::evaluate(const column_batch& input, selection rows,
                                  const evaluation_context& context) {
  if (rows.size() == input.size()) return evaluate(input, context);
  // An empty selection may have no address, which would stand for all rows.
  static constexpr std::uint32_t none = 0;
  return top_->compute_column({input, context}, {rows.size(), rows.empty() ? &none : rows.data()});
}

selection evaluator::select(const column_batch& input, const evaluation_context& context) {
  return top_->select({input, context});
}

}  // namespace weir::runtime
