#include "weir/api/sql/connectors/event_time_check.hpp"

#include <algorithm>
#include <mutex>

#include "weir/runtime/expressions/evaluator.hpp"
#include "weir/runtime/formats/values.hpp"

namespace weir::sql {
namespace {

bool has_null(const runtime::column& values) {
  return std::memchr(values.nulls.data(), 1, values.size()) != nullptr;
}

/// Whether the usual computed time, TO_TIMESTAMP_LTZ of an integer column, is certain to be in range for all
/// rows. That costs a fraction of computing it, which the query does again.
bool is_epoch_in_range(const runtime::expression& time, const runtime::column_batch& rows) {
  if (!time.is_call("TO_TIMESTAMP_LTZ") || time.arguments.size() != 2) return false;
  const runtime::expression& count = *time.arguments[0];
  const auto* precision = std::get_if<std::int64_t>(&time.arguments[1]->value);
  if (!count.is_column() || !count.type.is_integer() || precision == nullptr) return false;
  const runtime::column& counts = rows.columns[count.index];
  std::uint64_t bits = 0;
  for (const std::int64_t each : counts.integers) bits |= static_cast<std::uint64_t>(each);
  // Both 2^47 milliseconds and 2^37 seconds are before the year 9999.
  return !has_null(counts) && bits >> (*precision == 3 ? 47U : 37U) == 0;
}

class event_time_check {
 public:
  explicit event_time_check(expression_ptr time) : time_(std::move(time)) {}

  void check_rows(const runtime::column_batch& rows) {
    if (rows.size() == 0 || is_epoch_in_range(*time_, rows)) return;
    runtime::evaluator evaluator = acquire_evaluator();
    const std::optional<std::string> fault = find_fault(evaluator, rows);
    {
      const std::scoped_lock lock(mutex_);
      spare_evaluators_.push_back(std::move(evaluator));
    }
    if (fault) throw runtime::bad_value("the event time " + runtime::expression_text(*time_) + *fault);
  }

 private:
  static std::optional<std::string> find_fault(runtime::evaluator& evaluator,
                                               const runtime::column_batch& rows) {
    std::vector<std::uint32_t> additions;
    for (std::uint32_t row = 0; !rows.kinds.empty() && row < rows.size(); ++row) {
      if (!is_retraction(rows.kind(row))) additions.push_back(row);
    }
    if (!rows.kinds.empty() && additions.empty()) return std::nullopt;
    try {
      if (!has_null(rows.kinds.empty() ? evaluator.evaluate(rows) : evaluator.evaluate(rows, additions)))
        return std::nullopt;
    } catch (const runtime::value_error& problem) {
      return std::string(" cannot be computed: ") + problem.what();
    }
    return " is NULL, and the table's WATERMARK needs one in every record; set 'source.dead-letter-file' to "
           "skip "
           "such records, or compute the time with COALESCE";
  }

  runtime::evaluator acquire_evaluator() {
    const std::scoped_lock lock(mutex_);
    if (spare_evaluators_.empty()) return runtime::evaluator(time_);
    runtime::evaluator last = std::move(spare_evaluators_.back());
    spare_evaluators_.pop_back();
    return last;
  }

  expression_ptr time_;
  std::mutex mutex_;
  /// An evaluator serves one thread at a time.
  std::vector<runtime::evaluator> spare_evaluators_;
};

}  // namespace

runtime::row_check make_event_time_check(const expression_ptr& event_time) {
  // Another evaluation could give another value. The watermark operator still rejects a NULL.
  if (event_time == nullptr || !event_time->deterministic) return nullptr;
  return [check = std::make_shared<event_time_check>(event_time)](const runtime::batch& rows) {
    check->check_rows(runtime::as_columns(rows));
  };
}

}  // namespace weir::sql
