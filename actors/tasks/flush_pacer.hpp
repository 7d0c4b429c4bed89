#pragma once

#include <algorithm>
#include <optional>

#include "weir/runtime/task/router.hpp"

namespace weir::actors {

/// Decides when a task's part-filled batches leave. Each costs a message and its credit, so a task with many
/// lanes would otherwise spend its time on batches of a few rows, or of a lone watermark.
class flush_pacer {
 public:
  /// Returns when it must be called again, if it has held batches back from a task with nothing else to do.
  std::optional<timestamp> after_turn(runtime::router& outputs, runtime::task_host& host, timestamp now,
                                      bool busy) {
    const timestamp due = last_flush_ + pause(busy);
    // The clock may have been set back.
    if (now < due && now >= last_flush_)
      return !busy && outputs.holds_batches() ? std::optional(due) : std::nullopt;
    last_sent_ = outputs.flush_where_unhindered(host);
    last_flush_ = now;
    return std::nullopt;
  }

 private:
  duration pause(bool busy) const {
    using namespace std::chrono_literals;
    constexpr std::int64_t few = 8;
    const auto sent = static_cast<std::int64_t>(last_sent_);
    // A busy task lets them go too, or a rare key would wait without end.
    if (busy) return 64us * std::max(sent, few);
    return sent > few ? 8us * sent : 0us;
  }

  timestamp last_flush_{};
  std::size_t last_sent_ = 0;
};

}  // namespace weir::actors
