#include "weir/runtime/task/source_task.hpp"

#include <algorithm>

#include "weir/runtime/time/timeout.hpp"

namespace weir::runtime {

source_task::source_task(const task_setup& setup, std::shared_ptr<alignment_group> group)
    : task(setup),
      stage_(*setup.planned.of),
      job_(setup.job),
      policy_(stage_.last_node().watermarks.value_or(watermark_policy{})),
      counts_(inherited_counts(setup)),
      pool_(stage_.last_node().outputs.front().type),
      splits_(stage_, job_, counts_, setup.start),
      watermarks_(splits_.size()),
      group_(std::move(group)) {
  if (group_) group_member_ = group_->join(job_.wake);
}

void source_task::start(task_host& host) {
  started_ = true;
  for (const stage& step : stage_.steps) {
    environment job = job_;
    job.name = step.name;
    instance& made = *steps_.emplace_back(std::make_unique<instance>(step, std::move(job), key_range{}));
    made.begin({.what = call::kind::open, .now = now_}, true);
    made.run_round();
  }
  for (std::size_t i = 0; i < splits_.size(); ++i) {
    const ticks restored = splits_[i].generator.watermark();
    const mark reminder{0, restored};
    watermarks_.merge(i, {&reminder, 1}, merged_);
  }
  if (splits_.empty() || watermarks_.current() != min_time)
    send_watermark(host, splits_.empty() ? max_time : watermarks_.current());
  if (splits_.growing()) {
    for (std::size_t i = split_set::unseen + 1; i < splits_.size(); ++i) {
      if (!splits_[i].reader) release_watermark(host, i);
    }
    discover_splits(host);
  }
}

void source_task::discover_splits(task_host& host) {
  for (const std::size_t index : splits_.discover())
    watermarks_.reopen_feed(index, splits_[index].generator.watermark());
  watermarks_.grow_to(splits_.size());
  if (splits_.caught_up()) set_idle(host, split_set::unseen);
  if (splits_.unfinished() > 0) splits_[split_set::unseen].quiet_since.reset();
}

next_turn source_task::work(task_host& host, timestamp now) {
  awaited_watermark_.reset();
  next_turn next = take_turn(host, now);
  if (group_) next.at_once |= align();
  return next;
}

next_turn source_task::take_turn(task_host& host, timestamp now) {
  try {
    now_ = floor_div(to_ticks(now), stage_.tick.count());
    if (!started_) start(host);
    if (take_wake()) {
      for (split& each : splits_) each.dry = !each.reader;
      if (splits_.growing() && !halted_) discover_splits(host);
    }
    if (blocked_since_) {
      // A split is not quiet while we cannot read it.
      for (split& each : splits_) {
        if (each.quiet_since) *each.quiet_since += now - *blocked_since_;
      }
      blocked_since_.reset();
    }
    constexpr int batches_per_turn = 4;
    for (int turn = 0; turn < batches_per_turn; ++turn) {
      const bool mid_batch = std::ranges::any_of(steps_, [](const auto& step) { return step->in_call(); });
      while (!mid_batch && !commands_.empty() && carry_out(host, commands_.front())) commands_.pop_front();
      if (finished_ || halted_) return {};
      if (!mid_batch && splits_.unfinished() == 0 && !splits_.growing()) {
        take_snapshot(host, end_of_job);
        return {};
      }
      if (outputs().blocked() || (paused_ && !mid_batch)) {
        blocked_since_ = now;
        return {};
      }
      if (mid_batch) {
        run_steps(host);
      } else if (!read_next(host, now)) {
        return {.at = watch_quiet_splits(host, now)};
      }
    }
    watch_quiet_splits(host, now);
    return {.at_once = true};
  } catch (...) {
    fail_as(stage_.name, nullptr, stage_.tick);
  }
}

/// False if the order must wait until more has been read.
bool source_task::carry_out(task_host& host, command order) {
  if (order.what == command::kind::commit) {
    splits_.commit(order.id);
    host.committed(order.id);
    return true;
  }
  paused_ = order.what == command::kind::pause;
  if (order.what == command::kind::drain) {
    draining_ = true;
    const bool was_growing = splits_.growing();
    splits_.stop_growing();
    for (std::size_t i = 0; was_growing && i < splits_.size(); ++i) {
      splits_[i].quiet_since.reset();
      if (!splits_[i].reader) emit_watermark(host, i, max_time);
    }
    for (std::size_t i = 0; i < splits_.size(); ++i) {
      splits_[i].dry = false;
      if (splits_[i].reader && !splits_[i].reader->drain()) finish_split(host, i);
    }
  } else if (!paused_ && !finished_) {
    if (order.what == command::kind::checkpoint_and_halt && !halt_splits()) return false;
    take_snapshot(host, order.id);
  }
  return true;
}

bool source_task::halt_splits() {
  halted_ = true;
  for (split& each : splits_) {
    if (each.reader && each.reader->halt()) each.dry = halted_ = false;
  }
  return halted_;
}

bool source_task::read_next(task_host& host, timestamp now) {
  std::optional<ticks> awaited;
  for (std::size_t offset = 1; offset <= splits_.size(); ++offset) {
    const std::size_t index = (current_ + offset) % splits_.size();
    split& next = splits_[index];
    if (!next.reader || next.dry) continue;
    if (!draining_ && group_ &&
        next.lead.too_far_ahead(group_watermark_,
                                group_->max_lead_rows(stage_.splits.size() / stage_.instances))) {
      awaited = std::min(awaited.value_or(max_time), next.lead.halfway());
      continue;
    }
    read_from(host, index, now);
    return true;
  }
  awaited_watermark_ = awaited;
  return false;
}

void source_task::read_from(task_host& host, std::size_t index, timestamp now) {
  current_ = index;
  split& chosen = splits_[index];
  if (batch_ptr rows = chosen.reader->poll()) {
    chosen.quiet_since.reset();
    counts_.records_in += rows->size();
    chosen.records += rows->size();
    feed_step(0, std::move(rows), host);
    for (std::size_t i = 0; i < steps_.size(); ++i) run_steps(host);
  } else if (chosen.reader->finished()) {
    finish_split(host, index);
  } else if (!chosen.reader->caught_up()) {
    chosen.dry = true;
    // If it was idle, it holds the watermark back again.
    if (std::exchange(chosen.quiet_since, std::nullopt)) emit(host, index, pool_.acquire());
  } else {
    chosen.dry = true;
    confirm_first_timestamp(host, index);
    if (!chosen.quiet_since) chosen.watermark_when_quiet = chosen.generator.watermark();
    chosen.quiet_since = chosen.quiet_since.value_or(now);
    if (chosen.reader->is_deleted()) set_idle(host, index);
  }
}

void source_task::feed_step(std::size_t step_index, batch_ptr rows, task_host& host) {
  if (step_index == steps_.size()) return emit(host, current_, std::move(rows));
  std::vector<mark> marks = std::exchange(rows->marks, {});
  steps_[step_index]->begin(
      {.what = call::kind::take, .now = now_, .rows = std::move(rows), .marks = std::move(marks)}, true);
}

/// Runs one round of the last step that has work, so each step's output has room in the next.
void source_task::run_steps(task_host& host) {
  for (std::size_t i = steps_.size(); i-- > 0;) {
    instance& step = *steps_[i];
    if (!step.in_call()) continue;
    try {
      step.run_round();
    } catch (...) {
      fail_as(stage_.steps[i].name, &step.context(), stage_.tick);
    }
    counts_.add({.left_out_by_cause = std::exchange(step.context().counts, {}).left_out_by_cause});
    if (batch_ptr rows = step.context().out.take(0)) feed_step(i + 1, std::move(rows), host);
    return;
  }
}

void source_task::emit(task_host& host, std::size_t index, batch_ptr rows) {
  split& from = splits_[index];
  from.generator.apply(policy_, *rows);
  watermarks_.merge(index, rows->marks, merged_);
  rows->marks.swap(merged_);
  counts_.records_out += rows->size();
  if (group_) {
    const ticks reached = saturating_multiply(from.generator.watermark(), stage_.tick.count());
    from.lead.add(reached, rows->size());
    // The group hears of a split that has just spoken only when the turn ends.
    if (reached != min_time) group_watermark_ = std::min(group_watermark_, reached);
  }
  if (!watermarks_.idle()) outputs().set_idle(host, false);
  if (!rows->blank()) outputs().route(host, 0, std::move(rows));
  outputs().set_idle(host, watermarks_.idle());
}

void source_task::emit_watermark(task_host& host, std::size_t index, ticks watermark) {
  batch_ptr rows = pool_.acquire();
  rows->add_mark(watermark);
  emit(host, index, std::move(rows));
}

void source_task::send_watermark(task_host& host, ticks watermark) {
  batch_ptr rows = pool_.acquire();
  rows->add_mark(watermark);
  outputs().route(host, 0, std::move(rows));
}

void source_task::set_idle(task_host& host, std::size_t index) {
  if (const auto advanced = watermarks_.set_idle(index)) send_watermark(host, *advanced);
  outputs().set_idle(host, watermarks_.idle());
}

/// For a split that has no second record for now. It reads the system clock, as a test's may be at 1970.
void source_task::confirm_first_timestamp(task_host& host, std::size_t index) {
  watermark_generator& generator = splits_[index].generator;
  if (!generator.awaits_second_record()) return;
  const ticks wall_clock = floor_div(to_ticks(std::chrono::system_clock::now()), stage_.tick.count());
  if (const auto watermark = generator.confirm_first_timestamp(policy_, wall_clock))
    emit_watermark(host, index, *watermark);
}

/// Whether the only timestamp of a finished split is beyond the horizon of the splits that finished before
/// it. As within a split, three more such timestamps confirm the jump.
bool source_task::is_stray_split(std::size_t index) {
  constexpr std::size_t confirmation_count = 3;
  const ticks reached = splits_[split_set::unseen].generator.watermark();
  watermark_generator trial = splits_[index].generator;
  const bool is_ahead = reached != min_time && policy_.lag && trial.awaits_second_record() &&
                        !trial.confirm_first_timestamp(policy_, saturating_add(reached, *policy_.lag));
  stray_split_count_ = is_ahead ? stray_split_count_ + 1 : 0;
  return is_ahead && stray_split_count_ <= confirmation_count;
}

void source_task::finish_split(task_host& host, std::size_t index) {
  if (splits_.growing() && !is_stray_split(index)) confirm_first_timestamp(host, index);
  splits_.finish(index);
  splits_.growing() ? release_watermark(host, index) : emit_watermark(host, index, max_time);
}

/// While more splits may appear, the end of one is not the end of time. Its watermark passes to the stand-in
/// for the unseen splits, which is idle and so counts only when no other split does.
void source_task::release_watermark(task_host& host, std::size_t index) {
  split& unseen = splits_[split_set::unseen];
  emit_watermark(host, split_set::unseen, splits_[index].generator.watermark());
  const mark end{0, max_time};
  watermarks_.merge(index, {&end, 1}, merged_);
  if (!merged_.empty()) send_watermark(host, merged_.back().time);
  if (splits_.caught_up()) set_idle(host, split_set::unseen);
  if (splits_.unfinished() > 0 || !policy_.quiet_timeout) return;
  unseen.dry = true;
  unseen.quiet_since = to_timestamp(saturating_multiply(now_, stage_.tick.count()));
  unseen.watermark_when_quiet = unseen.generator.watermark();
}

/// Applies the policies for splits that have nothing, and returns when they must be applied again.
std::optional<timestamp> source_task::watch_quiet_splits(task_host& host, timestamp now) {
  if (!policy_.idle_timeout && !policy_.quiet_timeout) return std::nullopt;
  std::optional<timestamp> next;
  const auto look_again = [&](timestamp when) { next = std::min(next.value_or(when), when); };
  for (std::size_t i = 0; i < splits_.size(); ++i) {
    const split& each = splits_[i];
    if (!each.dry || !each.quiet_since) continue;
    const duration quiet = now - *each.quiet_since;
    if (policy_.quiet_timeout && each.watermark_when_quiet != min_time) {
      constexpr duration longest_pause = std::chrono::milliseconds(100);
      const ticks moved = saturating_add(each.watermark_when_quiet, quiet / stage_.tick);
      if (quiet >= *policy_.quiet_timeout && moved > each.generator.watermark()) {
        emit_watermark(host, i, moved);
        if (!each.reader) set_idle(host, i);
      }
      look_again(std::max(*each.quiet_since + clamp_timeout(*policy_.quiet_timeout),
                          now + std::min(*policy_.quiet_timeout, longest_pause)));
    } else if (policy_.idle_timeout && quiet < *policy_.idle_timeout) {
      look_again(*each.quiet_since + clamp_timeout(*policy_.idle_timeout));
    } else if (policy_.idle_timeout) {
      set_idle(host, i);
    }
  }
  return next;
}

/// Once a turn, as all instances share the group's lock. True if a split that had to wait can go on.
bool source_task::align() {
  const ticks least = saturating_multiply(watermarks_.least_spoken(), stage_.tick.count());
  if (std::exchange(reported_watermark_, least) == least && !awaited_watermark_) return false;
  group_watermark_ = group_->report(group_member_, least, awaited_watermark_);
  return awaited_watermark_ && *awaited_watermark_ <= group_watermark_;
}

void source_task::measure(task_gauges& to) {
  std::vector<std::size_t> open;
  for (std::size_t i = 0; started_ && i < splits_.size(); ++i) {
    if (splits_[i].reader) open.push_back(i);
  }
  // After a failure, the merger may not yet know of the newest splits.
  watermarks_.grow_to(splits_.size());
  constexpr std::size_t most_shown = 32;
  if (open.size() > most_shown) {
    std::ranges::sort(open, {}, [&](std::size_t i) {
      return watermarks_.is_idle(i) ? max_time : splits_[i].generator.watermark();
    });
    open.erase(open.begin() + most_shown - 1, open.end() - 1);
  }
  for (const std::size_t i : open) {
    const split& each = splits_[i];
    const split_state state = watermarks_.is_idle(i)     ? split_state::idle
                              : !each.dry                ? split_state::reading
                              : each.quiet_since         ? split_state::quiet
                              : each.reader->is_remote() ? split_state::unreachable
                                                         : split_state::reading;
    to.splits.push_back({each.id, state, each.generator.watermark(), each.records});
  }
}

void source_task::take_snapshot(task_host& host, checkpoint_id id) {
  finished_ = id == end_of_job;
  outputs().announce(host,
                     {.what = finished_ ? envelope::kind::end : envelope::kind::barrier, .checkpoint = id});
  if (!finished_ && !job_.checkpointed) return;
  host.snapshot_taken(id, {{},
                           watermarks_.current(),
                           counts_,
                           finished_,
                           std::make_shared<const std::string>(splits_.snapshot(id))});
}

}  // namespace weir::runtime
