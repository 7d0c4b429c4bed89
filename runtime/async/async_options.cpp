#include "weir/runtime/async/async_options.hpp"

#include <cmath>

namespace weir::runtime {

std::string find_mistake(const async_options& options) {
  const retry_policy& retry = options.retry;
  if (options.capacity == 0) return "its capacity must be above zero";
  if (options.timeout.count() <= 0) return "its timeout must be above zero";
  if (retry.attempts == 0) return "it needs at least one attempt";
  if (retry.delay.count() < 0 || retry.longest_delay.count() < 0) return "a retry's delay cannot be negative";
  if (!std::isfinite(retry.backoff) || retry.backoff < 1) return "its backoff must be a factor of 1 or more";
  return {};
}

}  // namespace weir::runtime
