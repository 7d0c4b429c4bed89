#include "weir/actors/engine/job_state.hpp"

#include "weir/runtime/time/timeout.hpp"

namespace weir::actors {
namespace {

void take_figures(job_details& to, const runtime::attempt& from) {
  to.planned = from.shared_plan();
  to.share = from.share();
  to.tasks.clear();
  for (runtime::task_id id = 0; id < from.size(); ++id) to.tasks.push_back(from.figures(id));
}

template <class Event>
void append_event(std::deque<Event>& latest, const Event& added) {
  constexpr std::size_t most_kept = 30;
  latest.push_back(added);
  if (latest.size() > most_kept) latest.pop_front();
}

}  // namespace

job_details job_state::details() const {
  const std::scoped_lock lock(mutex_);
  job_details current = details_;
  current.tasks_run = attempt_ != nullptr;
  if (attempt_) take_figures(current, *attempt_);
  return current;
}

void job_state::note(const checkpoint_record& progress) {
  const std::scoped_lock lock(mutex_);
  auto& latest = details_.checkpoints;
  if (!latest.empty() && latest.back().id == progress.id) latest.pop_back();
  append_event(latest, progress);
}

void job_state::note(const restart_record& restart) {
  const std::scoped_lock lock(mutex_);
  ++(restart.alone ? report_.actor_restarts : report_.rollbacks);
  append_event(details_.restarts, restart);
}

job_report job_state::report() const {
  const std::scoped_lock lock(mutex_);
  job_report current = report_;
  if (attempt_) current.counts = attempt_->counts();
  if (current.status == job_status::running) current.elapsed = std::chrono::steady_clock::now() - started_;
  return current;
}

bool job_state::wait(std::optional<duration> timeout) const {
  std::unique_lock lock(mutex_);
  const auto ended = [&] { return report_.status != job_status::running; };
  if (timeout) return changed_.wait_for(lock, runtime::clamp_timeout(*timeout), ended);
  changed_.wait(lock, ended);
  return true;
}

void job_state::cancel_tasks() {
  const std::scoped_lock lock(mutex_);
  if (attempt_) attempt_->cancel();
}

void job_state::note_progress(bool is_ongoing) {
  const std::scoped_lock lock(mutex_);
  has_progressed_ = true;
  is_progress_ongoing_ = is_ongoing;
}

bool job_state::take_progress() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(has_progressed_, false) || is_progress_ongoing_ ||
         (attempt_ && attempt_->is_encoding_snapshot());
}

void job_state::set_attempt(std::shared_ptr<runtime::attempt> current) {
  const std::scoped_lock lock(mutex_);
  if (attempt_) {
    report_.counts = attempt_->counts();
    take_figures(details_, *attempt_);
  }
  attempt_.swap(current);
}

}  // namespace weir::actors
