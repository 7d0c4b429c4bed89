#include "weir/actors/supervision/restart_budget.hpp"

#include <algorithm>

#include "weir/runtime/time/timeout.hpp"

namespace weir::actors {

std::optional<duration> restart_budget::spend(timestamp now) {
  if (std::exchange(progressed_, false)) {
    in_a_row_ = 0;
    const auto earned =
        std::clamp<std::int64_t>((now - refilled_at_) / std::max(policy_.refill, duration(1)), 0, spent_);
    spent_ -= static_cast<std::uint32_t>(earned);
    refilled_at_ += earned * policy_.refill;
  }
  if (spent_ >= policy_.budget) return std::nullopt;
  if (spent_++ == 0) refilled_at_ = now;
  if (in_a_row_++ == 0) return duration(0);
  const runtime::ticks doubling = runtime::ticks{1} << std::min(in_a_row_ - 2, 40U);
  return std::min(duration(runtime::saturating_multiply(policy_.backoff.count(), doubling)),
                  runtime::clamp_timeout(policy_.max_backoff));
}

}  // namespace weir::actors
