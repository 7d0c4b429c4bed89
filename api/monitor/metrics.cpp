#include "weir/api/monitor/metrics.hpp"

#include <algorithm>

#include "weir/runtime/formats/text.hpp"

namespace weir {

const operator_metrics& job_metrics::of(std::string_view name) const {
  const auto found = std::ranges::find(operators, name, &operator_metrics::name);
  if (found == operators.end()) throw error("the job has no operator '" + std::string(name) + "'");
  return *found;
}

std::string job_metrics::json() const {
  std::string text;
  runtime::append_text(text, *this);
  return text;
}

}  // namespace weir
