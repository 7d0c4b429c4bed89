#include <algorithm>

#include <fmt/core.h>

#include "weir/api/monitor/examination.hpp"
#include "weir/api/monitor/wording.hpp"

namespace weir::monitor {
namespace {

/// The operator that took the longest from its inputs' snapshots to its own.
std::pair<const operator_metrics*, duration> slowest_to_snapshot(const job_metrics& job,
                                                                 const checkpoint_record& slow) {
  const auto done_after = [&](const operator_metrics& each) {
    const auto found = slow.snapshot_after.find(each.id);
    return found == slow.snapshot_after.end() ? slow.collecting : found->second;
  };
  std::pair slowest(&job.operators.front(), duration::min());
  for (const operator_metrics& each : job.operators) {
    duration inputs_done{};
    for (const operator_input& input : each.inputs)
      inputs_done = std::max(inputs_done, done_after(job.operators[input.from]));
    if (done_after(each) - inputs_done > slowest.second) slowest = {&each, done_after(each) - inputs_done};
  }
  return slowest;
}

void blame_collecting(const job_metrics& job, const checkpoint_record& slow, diagnosis& made) {
  const auto [culprit, delay] = slowest_to_snapshot(job, slow);
  if (culprit->snapshot_time > delay / 2) {
    made.culprit = culprit->name;
    made.details = fmt::format("'{}' takes {} to write its state of {}.", culprit->name,
                               rounded(culprit->snapshot_time), bytes_text(culprit->total.state_bytes));
    made.remedy = "Keep less state in it, or give it more shards.";
    return;
  }
  // One that is not busy itself has waited for a consumer or a thread that another one held.
  const auto saturated = std::ranges::find_if(job.operators, is_saturated);
  made.culprit = is_saturated(*culprit) || saturated == job.operators.end() ? culprit->name : saturated->name;
  made.details =
      fmt::format("Its barriers wait for '{}' to get through the records before them.", made.culprit);
  made.remedy = "Make that operator faster, or lower the batch size so that less queues in front of it.";
}

void blame_committing(const job_metrics& job, const checkpoint_record& slow, diagnosis& made) {
  const auto culprit = std::ranges::find(job.operators, slow.last_to_commit, &operator_metrics::id);
  if (culprit != job.operators.end()) made.culprit = culprit->name;
  made.details = fmt::format("'{}' has spent {} on its commit.", made.culprit, rounded(slow.committing));
  made.remedy = "Check the system that it writes to.";
}

}  // namespace

void find_slow_checkpoint(examination& look) {
  const auto& recent = look.job.recent_checkpoints;
  // The one under way, or else the last that is over.
  auto slow = recent.rbegin();
  if (slow != recent.rend() && slow->under_way() && slow->took() < look.patience) ++slow;
  if (slow == recent.rend() || slow->took() < look.patience) return;
  diagnosis made{
      .kind = ailment::slow_checkpoint,
      .since = slow->started,
      .title = fmt::format("Checkpoint {} {} {}", slow->id,
                           slow->under_way() ? "has been under way for" : "took", rounded(slow->took()))};
  if (slow->collecting >= std::max(slow->saving, slow->committing)) {
    blame_collecting(look.job, *slow, made);
  } else if (slow->committing >= slow->saving) {
    blame_committing(look.job, *slow, made);
  } else {
    made.details = fmt::format("Writing its {} to the checkpoint directory has taken {}.",
                               bytes_text(slow->bytes), rounded(slow->saving));
    made.remedy = "Use a faster disk, or keep less state.";
  }
  look.found.push_back(std::move(made));
}

}  // namespace weir::monitor
