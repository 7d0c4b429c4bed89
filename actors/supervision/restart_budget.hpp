#pragma once

#include <optional>

#include "weir/actors/engine/job_spec.hpp"

namespace weir::actors {

/// Decides whether a job may restart once more, and how soon.
class restart_budget {
 public:
  explicit restart_budget(restart_policy policy) : policy_(policy) {}

  /// Time refills the budget only while the job gets on, so a record that always fails cannot loop.
  void note_progress() { progressed_ = true; }

  /// The pause before the restart; none if the budget is spent.
  std::optional<duration> spend(timestamp now);

 private:
  restart_policy policy_;
  std::uint32_t spent_ = 0;
  std::uint32_t in_a_row_ = 0;
  timestamp refilled_at_;
  bool progressed_ = false;
};

}  // namespace weir::actors
