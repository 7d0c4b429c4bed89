#include "weir/runtime/task/attempt.hpp"

#include "weir/runtime/checkpoint/compatibility.hpp"
#include "weir/runtime/task/operator_task.hpp"
#include "weir/runtime/task/source_task.hpp"

namespace weir::runtime {

std::uint64_t new_attempt_number() {
  static std::atomic<std::uint64_t> last = 0;
  const auto now = static_cast<std::uint64_t>(to_ticks(std::chrono::system_clock::now()));
  for (std::uint64_t seen = last;;) {
    const std::uint64_t next = std::max(now, seen + 1);
    if (last.compare_exchange_weak(seen, next)) return next;
  }
}

attempt::attempt(std::shared_ptr<const plan> planned, const run_settings& settings,
                 std::shared_ptr<const checkpoint> from, const attempt_hooks& hooks, attempt_share share)
    : plan_(std::move(planned)), from_(std::move(from)), share_(std::move(share)) {
  std::map<const stage*, restored_state> starts;
  for (const stage& each : plan_->stages()) {
    restored_state& start = starts[&each];
    if (!from_) continue;
    start.id = from_->id;
    const auto found = from_->operators.find(each.id);
    if (found == from_->operators.end() || (!found->second.has_state && each.has_state())) continue;
    start.stored = &found->second;
    start.layouts = match_state(found->second, each);
  }

  const bool is_bounded = std::ranges::all_of(
      plan_->stages(), [](const stage& each) { return !each.is_source() || each.definition->is_bounded; });
  for (const task_plan& each : plan_->tasks()) {
    const stage& of = *each.of;
    const auto id = static_cast<task_id>(tasks_.size());
    auto& made = tasks_.emplace_back();
    if (!runs_here(id)) continue;
    const auto end_input = [tell = hooks.end_input, id, told = std::make_shared<std::atomic<bool>>()] {
      if (!told->exchange(true)) tell(id);
    };
    const task_setup setup{each, settings,
                           environment{.name = of.name,
                                       .id = of.id,
                                       .instance = each.instance,
                                       .instances = of.instances,
                                       .threads = share_.threads > 0 ? share_.threads : plan_->threads(),
                                       .batch_limit = settings.batch_limit,
                                       .checkpointed = settings.checkpointed,
                                       .checkpoint_dir = settings.checkpoint_dir,
                                       .attempt = share_.number,
                                       .wake = [wake = hooks.wake, id] { wake(id); },
                                       .request_checkpoint = hooks.request_checkpoint,
                                       .end_input = end_input,
                                       .notify = settings.notify,
                                       .cancelled = &cancelled_,
                                       .is_bounded = is_bounded},
                           starts[&of]};
    if (of.is_source()) {
      made = std::make_unique<source_task>(setup, group_of(of, hooks));
    } else {
      made = std::make_unique<operator_task>(setup);
    }
  }
}

std::shared_ptr<alignment_group> attempt::group_of(const stage& source, const attempt_hooks& hooks) {
  if (!source.alignment_group) return nullptr;
  std::shared_ptr<alignment_group>& group = groups_[*source.alignment_group];
  if (group) return group;
  bool spread = false;
  for (task_id id = 0; id < plan_->tasks().size(); ++id)
    spread |= !runs_here(id) && plan_->tasks()[id].of->alignment_group == source.alignment_group;
  const auto moved = [this, tell = hooks.watermarks_moved] {
    if (!watermarks_moved_.exchange(true)) tell();
  };
  group = spread ? std::make_shared<alignment_group>(moved) : std::make_shared<alignment_group>();
  return group;
}

group_watermarks attempt::own_watermarks() {
  watermarks_moved_ = false;
  group_watermarks own;
  for (const auto& [id, group] : groups_) own[id] = group->own_least();
  return own;
}

void attempt::take_watermarks(process_id from, const group_watermarks& reported) {
  for (const auto& [id, watermark] : reported) {
    if (const auto group = groups_.find(id); group != groups_.end())
      group->second->report_remote(from, watermark);
  }
}

bool attempt::is_encoding_snapshot() const {
  return std::ranges::any_of(tasks_, [](const auto& each) { return each && each->is_encoding_snapshot(); });
}

task_figures attempt::figures(task_id id) const {
  if (runs_here(id)) {
    task_figures own = tasks_[id]->published_figures();
    own.task = id;
    return own;
  }
  const std::scoped_lock lock(reported_mutex_);
  const auto found = reported_.find(id);
  return found == reported_.end() ? task_figures{id} : found->second;
}

void attempt::take_figures(const task_figures& reported) {
  const std::scoped_lock lock(reported_mutex_);
  reported_[reported.task] = reported;
}

std::uint64_t attempt::records_handled(process_id process) const {
  std::uint64_t total = 0;
  for (task_id id = 0; id < size(); ++id) {
    if (process_of(id) != process) continue;
    std::uint64_t records = figures(id).counts.records_in;
    // A stage's first instance carries on the counts of the checkpoint.
    const task_plan& planned = plan_->tasks()[id];
    if (from_ && planned.instance == 0 && from_->operators.contains(planned.of->id)) {
      for (const state_part& part : from_->operators.at(planned.of->id).parts)
        records -= std::min(records, part.counts.records_in);
    }
    total += records;
  }
  return total;
}

counters attempt::counts() const {
  counters result;
  for (task_id id = 0; id < size(); ++id) {
    const stage& of = *plan_->tasks()[id].of;
    counters counts = figures(id).counts;
    counts.records_out = of.is_sink() ? counts.records_in : 0;
    if (!of.is_source()) counts.records_in = 0;
    counts.largest_lateness = saturating_multiply(counts.largest_lateness, of.tick.count());
    result.add(counts);
  }
  return result;
}

}  // namespace weir::runtime
