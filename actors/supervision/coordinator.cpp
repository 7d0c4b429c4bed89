#include "weir/actors/supervision/coordinator.hpp"

#include <algorithm>

#include "weir/runtime/core/error.hpp"

namespace weir::actors {

using runtime::command;
using runtime::task_id;

savepoint_reply::~savepoint_reply() {
  if (!answered_) answer(std::make_exception_ptr(error("the job ended before the savepoint was taken")));
}

void savepoint_reply::answer(const std::exception_ptr& failure) {
  answered_ = true;
  failure ? promise_.set_exception(failure) : promise_.set_value();
}

coordinator::coordinator(const job_spec& spec, effects out)
    : spec_(spec),
      out_(std::move(out)),
      latest_(spec.resume_from),
      next_id_(std::max(spec.store ? spec.store->next_id() : 1, latest_ ? latest_->id + 1 : 1)) {}

void coordinator::begin_attempt() {
  collector_.emplace(*spec_.planned);
  timer_.begin_attempt();
  phase_ = phase::between;
  awaited_commits_.clear();
  is_checkpoint_requested_ = covers_all_input_ = false;
  checkpoints_since_halt_ = 0;
  advance();
}

void coordinator::abandon_attempt() {
  collector_.reset();
  if (saving()) return;
  timer_.enter(phase_ == phase::committing ? checkpoint_phase::complete : checkpoint_phase::abandoned);
  for (savepoint_request& each : std::exchange(current_savepoints_, {}))
    wanted_savepoints_.push_back(std::move(each));
}

void coordinator::request_checkpoint() {
  is_checkpoint_requested_ = true;
  advance();
}

void coordinator::request_savepoint(savepoint_request request) {
  try {
    if (!spec_.store) throw error("a savepoint needs a checkpoint directory");
    spec_.store->check_savepoint_name(request.name);
    // The store cannot yet know of these, and a clash would fail the whole of the next checkpoint.
    if (std::ranges::count(current_savepoints_, request.name, &savepoint_request::name) > 0)
      throw checkpoint_error("the savepoint '" + request.name + "' is being taken already");
  } catch (...) {
    return request.reply->answer(std::current_exception());
  }
  wanted_savepoints_.push_back(std::move(request));
  advance();
}

void coordinator::request_stop() {
  stopping_ = true;
  advance();
}

void coordinator::snapshot_taken(task_id from, runtime::checkpoint_id id, runtime::state_part part) {
  if (!collector_) return;
  timer_.snapshot_taken(from, id);
  collector_->add(from, id, std::move(part));
  advance();
}

void coordinator::advance() {
  if (!collector_) return;
  if (!spec_.settings.checkpointed) {
    // An operator with a deferred error needs a consistent point. Nothing is stored.
    if (std::exchange(is_checkpoint_requested_, false))
      send_to_sources({command::kind::checkpoint, next_id_++});
    if (collector_->all_finished()) out_.end_job(job_status::finished, nullptr);
    return;
  }
  const bool due =
      is_checkpoint_requested_ || stopping_ || !wanted_savepoints_.empty() || collector_->all_finished();
  if (phase_ == phase::between && due) begin_checkpoint();
  if (phase_ != phase::collecting) return;
  if (auto whole = collector_->take_complete())
    save(std::make_shared<const runtime::checkpoint>(std::move(*whole)));
}

void coordinator::begin_checkpoint() {
  phase_ = phase::collecting;
  is_checkpoint_requested_ = false;
  covers_all_input_ = collector_->all_finished();
  checkpoints_since_halt_ += stopping_ ? 1 : 0;
  current_savepoints_ = std::exchange(wanted_savepoints_, {});
  const command barrier{stopping_ ? command::kind::checkpoint_and_halt : command::kind::checkpoint,
                        next_id_++};
  collector_->begin(barrier.id);
  timer_.begin(barrier.id);
  send_to_sources(barrier);
}

void coordinator::send_to_sources(command barrier) {
  for (task_id id = 0; id < spec_.planned->tasks().size(); ++id) {
    if (spec_.planned->tasks()[id].of->is_source()) out_.order(id, barrier);
  }
}

void coordinator::save(std::shared_ptr<const runtime::checkpoint> taken) {
  phase_ = phase::saving;
  saving_ = std::move(taken);
  timer_.begin_saving(*saving_);
  if (!spec_.store) return out_.report_saved(nullptr);
  std::vector<std::string> names;
  for (const savepoint_request& each : current_savepoints_) names.push_back(each.name);
  spec_.store->save(saving_, std::move(names), out_.report_saved);
}

void coordinator::saved(const std::exception_ptr& failure) {
  const auto taken = std::exchange(saving_, nullptr);
  for (const savepoint_request& each : std::exchange(current_savepoints_, {})) each.reply->answer(failure);
  if (failure) {
    timer_.enter(checkpoint_phase::failed);
    // Staged output piles up while no checkpoint completes, so this cannot go on for long.
    constexpr int tolerated_failures = 5;
    if (++failed_saves_ > tolerated_failures) return out_.end_job(job_status::failed, failure);
    if (spec_.notify)
      spec_.notify("checkpoint " + std::to_string(taken->id) + " failed: " + runtime::text_of(failure));
    phase_ = phase::after_failure;
    checkpoints_since_halt_ = 0;
    return out_.retry_later();
  }
  failed_saves_ = 0;
  if (taken->finished) return out_.end_job(job_status::finished, nullptr);
  latest_ = taken;
  out_.completed();
  collector_ ? order_commits() : timer_.enter(checkpoint_phase::complete);
}

void coordinator::retry() {
  if (phase_ != phase::after_failure) return;
  phase_ = phase::between;
  // A source that waits for a checkpoint to free its buffer asks only once.
  request_checkpoint();
}

void coordinator::order_commits() {
  phase_ = phase::committing;
  for (task_id id = 0; id < spec_.planned->tasks().size(); ++id) {
    // Only these have effects outside the job; none of them restarts alone, which could lose the order.
    if (spec_.planned->tasks()[id].of->can_restart_alone()) continue;
    out_.order(id, {command::kind::commit, awaited_commits_[id] = collector_->commit_id(id)});
  }
  timer_.awaits_commit_of(awaited_commits_.rbegin()->first);
}

void coordinator::committed(task_id from, runtime::checkpoint_id id) {
  const auto awaited = awaited_commits_.find(from);
  if (!collector_ || awaited == awaited_commits_.end() || awaited->second != id) return;
  awaited_commits_.erase(awaited);
  awaited_commits_.empty() ? after_commits() : timer_.awaits_commit_of(awaited_commits_.rbegin()->first);
}

void coordinator::after_commits() {
  timer_.enter(checkpoint_phase::complete);
  if (covers_all_input_) {
    if (!spec_.store) return out_.end_job(job_status::finished, nullptr);
    // Only now may a later run learn that there is nothing left to commit.
    runtime::checkpoint closing = *latest_;
    closing.id = next_id_++;
    closing.finished = true;
    return save(std::make_shared<const runtime::checkpoint>(std::move(closing)));
  }
  // The second checkpoint holds no staged output, so a resumed job repeats none.
  if (checkpoints_since_halt_ >= 2) return out_.end_job(job_status::stopped, nullptr);
  phase_ = phase::between;
  advance();
}

}  // namespace weir::actors
