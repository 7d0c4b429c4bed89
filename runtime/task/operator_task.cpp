#include "weir/runtime/task/operator_task.hpp"

#include <algorithm>

#include "weir/runtime/core/error.hpp"

namespace weir::runtime {
namespace {

/// Shards agree on the watermark at a barrier, and none may fire a window twice. Other instances can
/// differ, and may now get each other's rows.
ticks stored_watermark(const task_setup& setup, key_range keys) {
  if (setup.start.stored == nullptr || !setup.planned.of->is_keyed()) return min_time;
  ticks watermark = min_time;
  for (const state_part& part : setup.start.stored->parts) {
    if (part.keys.overlaps(keys)) watermark = std::max(watermark, part.watermark);
  }
  return watermark;
}

next_turn turn_at(ticks due, duration tick) {
  if (due == max_time) return {};
  return {.at = to_timestamp(saturating_multiply(due, tick.count()))};
}

}  // namespace

operator_task::operator_task(const task_setup& setup)
    : task(setup),
      stage_(*setup.planned.of),
      settings_(setup.settings),
      job_(setup.job),
      start_(setup.start),
      start_counts_(inherited_counts(setup)),
      keys_(stage_.is_keyed() ? key_range::of_shard(setup.planned.instance, stage_.instances) : key_range{}),
      start_watermark_(stored_watermark(setup, keys_)),
      gate_(setup.planned, start_watermark_),
      log_(stage_.can_restart_alone() ? settings_.replay_log_bytes : 0),
      no_rows_(setup.planned.channels.front().type->make()) {
  for (const port& output : stage_.definition->outputs) {
    can_verify_output_ &= settings_.replay_log_bytes > 0 && !find_obstacle(output.type.describe());
  }
}

void operator_task::obey(command order) {
  if (order.what == command::kind::commit) commits_.push_back(order.id);
}

bool operator_task::restart() {
  if (beyond_restart_ || !log_.complete()) return false;
  operator_.reset();
  return true;
}

next_turn operator_task::work(task_host& host, timestamp now) {
  try {
    if (!started_) start(host, now);
    if (!operator_) replay();
    if (take_wake()) {
      waiting_ = false;
      tick_wanted_ = true;
    }
    const ticks clock = floor_div(to_ticks(now), stage_.tick.count());
    if (!stage_.definition->replayable) operator_->context().now = clock;
    // Where there are many channels, their batches are small.
    const std::size_t rounds_per_turn = std::max<std::size_t>(planned().channels.size(), 8);
    for (std::size_t round = 0; round < rounds_per_turn; ++round) {
      if (outputs().blocked() || job_.cancelled->load(std::memory_order_relaxed)) return {};
      if (waiting_) {
        // An operator that waits for results must still be able to time them out.
        const ticks limit = operator_->holds_rows() ? operator_->next_tick() : max_time;
        if (limit > clock) return turn_at(limit, stage_.tick);
      }
      request_barrier_if_due(clock);
      if (!operator_->in_call() && !begin_next_call(host, clock)) {
        return turn_at(finished_ ? max_time : std::min(operator_->next_tick(), barrier_due_), stage_.tick);
      }
      waiting_ = run_round(host, now) == step::waiting;
    }
    return {.at_once = true};
  } catch (...) {
    // Only SQL's keyed operators have a signature. Their keys are packed bytes, which tell a user nothing.
    const std::optional<state_description>& state = stage_.definition->state;
    const bool has_packed_keys = state && state->signature != 0;
    fail_as(stage_.name, operator_ && !has_packed_keys ? &operator_->context() : nullptr, stage_.tick);
  }
}

/// Without checkpoints, an unbounded job has no other consistent point at which a deferred error could fail
/// it.
void operator_task::request_barrier_if_due(ticks now) {
  constexpr duration grace_period = std::chrono::seconds(5);
  if (operator_->context().errors.empty() || settings_.checkpointed || job_.is_bounded) {
    barrier_due_ = max_time;
  } else if (barrier_due_ == max_time || barrier_due_ <= now) {
    if (barrier_due_ <= now) job_.request_checkpoint();
    barrier_due_ = now + grace_period / stage_.tick;
  }
}

void operator_task::start(task_host& host, timestamp now) {
  started_ = true;
  if (start_watermark_ != min_time) {
    for (std::size_t port = 0; port < stage_.definition->outputs.size(); ++port) {
      const batch_ptr reminder = stage_.definition->outputs[port].type.make();
      reminder->add_mark(start_watermark_);
      outputs().route(host, port, reminder);
    }
  }
  if (start_.id != 0) commits_.push_front(start_.id);
  rebuild();
  log_.start_over(std::nullopt, now);
  begin_call({.what = call::kind::open, .now = floor_div(to_ticks(now), stage_.tick.count())});
}

void operator_task::rebuild() {
  operator_ = std::make_unique<instance>(stage_, job_, keys_);
  const auto& base = log_.base();
  operator_->context().watermark = base ? base->watermark : start_watermark_;
  operator_->context().counts = base ? base->counts : start_counts_;
  if (start_.stored != nullptr) {
    const auto& parts = start_.stored->parts;
    operator_->context().finished_before = parts.size() == stage_.instances
                                               ? parts[job_.instance].final
                                               : std::ranges::all_of(parts, &state_part::final);
  }
  if (base) {
    operator_->resume(*base);
  } else if (start_.stored != nullptr) {
    operator_->restore(start_.stored->parts, &start_.layouts);
  }
}

/// Brings a new operator to where the old one was at its last whole round, and sends nothing.
void operator_task::replay() {
  rebuild();
  outbox& out = operator_->context().out;
  fingerprint output;
  std::uint64_t rounds = 0;
  for (const call& logged : log_.calls()) {
    if (operator_->in_call()) break;
    operator_->begin(logged, false);
    for (; operator_->in_call() && rounds < log_.rounds(); ++rounds) {
      operator_->run_round();
      for (std::size_t port = 0; port < out.port_count(); ++port) {
        const batch_ptr rows = out.take(port);
        if (!rows) continue;
        output.add(port, *rows);
        operator_->context().counts.records_out += rows->size();
      }
    }
    if (&logged == &log_.calls().back() && rounds == log_.rounds() &&
        output.value() == log_.output_digest() && operator_->in_call() == log_.in_call()) {
      return;
    }
  }
  if (log_.calls().empty()) return;
  beyond_restart_ = true;
  throw replay_error(stage_.name, "its replay gave other output than it had sent");
}

bool operator_task::begin_next_call(task_host& host, ticks now) {
  if (!commits_.empty()) {
    begin_call({.what = call::kind::commit, .now = now, .checkpoint = commits_.front()});
    commits_.pop_front();
    return true;
  }
  if (finished_) return false;
  // Ticks and input take turns, so that a timer that always sets another cannot starve the input.
  const bool tick_due = tick_wanted_ || operator_->next_tick() <= now;
  auto event = tick_due && !just_ticked_ ? std::nullopt : gate_.next(host);
  just_ticked_ = !event && tick_due;
  if (just_ticked_) {
    tick_wanted_ = false;
    begin_call({.what = call::kind::tick, .now = now});
    return true;
  }
  if (!event) return false;
  if (event->what == envelope::kind::barrier) {
    begin_call({.what = call::kind::prepare_snapshot, .now = now, .checkpoint = event->checkpoint});
  } else if (event->what == envelope::kind::end) {
    begin_call({.what = call::kind::finish, .now = now});
  } else {
    turn_ends_ = event->ends_turn;
    if (!stage_.dealt && !gate_.idle()) outputs().set_idle(host, false);
    const channel_plan& from = event->rows ? *event->from : planned().channels.front();
    begin_call({.what = call::kind::take,
                .now = now,
                .rows = event->rows ? std::move(event->rows) : no_rows_,
                .marks = std::move(event->marks),
                .side = from.side},
               from.type->row_bytes);
  }
  return true;
}

void operator_task::begin_call(call next, std::size_t row_bytes) {
  if (log_.complete()) log_.add_call(next, row_bytes);
  operator_->begin(std::move(next), true);
}

step operator_task::run_round(task_host& host, timestamp now) {
  const call::kind what = operator_->current().what;
  const checkpoint_id checkpoint = operator_->current().checkpoint;
  const step result = operator_->run_round();

  beyond_restart_ = true;
  // An operator with no state starts a new log after each call, so its last round needs no digest.
  const bool may_be_replayed = result != step::done || stage_.has_state();
  outbox& out = operator_->context().out;
  for (std::size_t port = 0; port < out.port_count(); ++port) {
    batch_ptr rows = out.take(port);
    if (!rows) continue;
    if (log_.complete() && may_be_replayed)
      can_verify_output_ ? log_.add_output(port, *rows) : log_.give_up();
    operator_->context().counts.records_out += rows->size();
    outputs().route(host, port, std::move(rows));
  }
  log_.add_round(result);
  if (result == step::done) after_call(host, what, checkpoint, now);
  beyond_restart_ = false;
  return result;
}

void operator_task::after_call(task_host& host, call::kind what, checkpoint_id checkpoint, timestamp now) {
  if (what == call::kind::prepare_snapshot) return take_snapshot(host, checkpoint, now);
  trim_log(now);
  if (what == call::kind::commit) {
    host.committed(checkpoint);
  } else if (what == call::kind::finish) {
    begin_call(
        {.what = call::kind::prepare_snapshot, .now = operator_->context().now, .checkpoint = end_of_job});
  } else if (stage_.dealt) {
    if (std::exchange(turn_ends_, false)) outputs().end_turn(host, gate_.idle());
  } else if (gate_.idle() && !operator_->holds_rows()) {
    outputs().set_idle(host, true);
  }
}

void operator_task::take_snapshot(task_host& host, checkpoint_id id, timestamp now) {
  finished_ = id == end_of_job;
  outputs().announce(host,
                     {.what = finished_ ? envelope::kind::end : envelope::kind::barrier, .checkpoint = id});
  if (!finished_ && !settings_.checkpointed) return;
  const auto began = std::chrono::steady_clock::now();
  is_encoding_snapshot_ = true;
  state_part part = operator_->snapshot(settings_.checkpointed);
  is_encoding_snapshot_ = false;
  snapshot_time_ = std::chrono::steady_clock::now() - began;
  snapshot_bytes_ = part.bytes->size();
  part.final = finished_;
  log_.start_over(part, now);
  host.snapshot_taken(id, std::move(part));
}

void operator_task::measure(task_gauges& to) {
  to.snapshot_bytes = snapshot_bytes_;
  to.snapshot_time = snapshot_time_;
  if (!operator_) return;
  to.state = operator_->gauges();
  if (stage_.is_sink()) to.watermark = operator_->context().watermark;
}

void operator_task::trim_log(timestamp now) {
  if (settings_.replay_log_bytes == 0) return;
  // No snapshot holds deferred errors.
  const bool can_snapshot = operator_->context().errors.empty();
  if (!stage_.has_state())
    return can_snapshot ? log_.start_over(operator_->snapshot(false), now) : log_.give_up();
  if (!log_.complete()) return;
  const replay_log::advice advice = log_.advise(now);
  if (advice == replay_log::advice::take_snapshot)
    can_snapshot ? log_.start_over(operator_->snapshot(true), now) : log_.give_up();
  if (advice == replay_log::advice::give_up) log_.give_up();
}

}  // namespace weir::runtime
