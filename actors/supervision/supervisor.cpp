#include "weir/actors/supervision/supervisor.hpp"

#include <algorithm>

#include <caf/actor_system.hpp>

#include "weir/actors/supervision/restart_budget.hpp"
#include "weir/runtime/core/error.hpp"

namespace weir::actors {

/// From the timer, which is then set again.
struct checkpoint_due {};

/// It was asked for a while ago, and may still not have begun.
struct checkpoint_overdue {
  runtime::checkpoint_id id = 0;
};

struct save_report {
  std::exception_ptr failure;
};

/// The pause after a failed checkpoint is over.
struct retry_due {};

/// A backoff is over, for all that has failed by now.
struct restart_due {};

}  // namespace weir::actors

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::actors::checkpoint_due)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::actors::checkpoint_overdue)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::actors::save_report)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::actors::retry_due)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::actors::restart_due)

namespace weir::actors {
namespace {

using runtime::task_id;

template <class Wanted>
bool holds(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Wanted&) {
    return true;
  } catch (...) {
    return false;
  }
}

std::string operator_at_fault(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const job_error& failure) {
    return failure.operator_name();
  } catch (...) {
    return {};
  }
}

class supervisor final : public actor_base, private crew::listener {
 public:
  /// `first` is null if the job must wait for its nodes.
  supervisor(caf::actor_config& config, job_spec spec, std::shared_ptr<job_state> state,
             std::shared_ptr<crew> tasks, std::shared_ptr<runtime::attempt> first)
      : actor_base(config),
        spec_(std::move(spec)),
        state_(std::move(state)),
        crew_(std::move(tasks)),
        first_(std::move(first)),
        budget_(spec_.restarts),
        coordinator_(std::in_place, spec_, coordinator_effects()) {
    spec_.resume_from.reset();
  }

  const char* name() const override { return "weir.supervisor"; }

  caf::behavior make_behavior() override {
    const caf::message_handler crew_handlers = crew_->attach(*this, *this, spec_.clock);
    if (first_) start_attempt(std::exchange(first_, nullptr));
    if (spec_.settings.checkpointed) delayed_send(this, spec_.checkpoint_interval, checkpoint_due{});
    return crew_handlers.or_else(
        [this](checkpoint_due due) {
          delayed_send(this, spec_.checkpoint_interval, due);
          coordinator_->request_checkpoint();
        },
        [this](checkpoint_overdue late) {
          if (coordinator_->awaited() == late.id) order_sources(runtime::command::kind::pause);
        },
        [this](const save_report& report) {
          coordinator_->saved(report.failure);
          note_progress();
          proceed_if_quiet();
        },
        [this](retry_due) { coordinator_->retry(); }, [this](restart_due) { on_restart_due(); },
        [this](savepoint_request& request) { coordinator_->request_savepoint(std::move(request)); },
        [this](const end_request& request) {
          request.failure ? end_job(job_status::failed, request.failure) : on_end_request(request.how);
        });
  }

  void on_exit() override {
    crew_.reset();
    coordinator_.reset();
    spec_.store.reset();
    for (const runtime::stage& each : spec_.planned->stages()) {
      if (each.is_source()) each.definition->reads->close();
    }
    state_->update([&](job_report& report) {
      report.status = outcome_.value_or(job_status::failed);
      report.failure = failure_;
    });
  }

 private:
  coordinator::effects coordinator_effects() {
    return {
        .order = [this](task_id id, runtime::command order) { crew_->order(id, order); },
        .report_saved =
            [board = crew_->board()](std::exception_ptr failure) {
              board->tell_supervisor(save_report{std::move(failure)});
            },
        .retry_later =
            [this] {
              delayed_send(this, std::min<duration>(spec_.checkpoint_interval, std::chrono::seconds(1)),
                           retry_due{});
            },
        .progressed =
            [this](const checkpoint_record& progress) {
              state_->note(progress);
              note_progress();
            },
        .completed = [this] { on_checkpoint_complete(); },
        .end_job = [this](job_status how, std::exception_ptr failure) { end_job(how, std::move(failure)); }};
  }

  void start_attempt(std::shared_ptr<runtime::attempt> tasks) {
    has_started_ = true;
    between_attempts_ = false;
    spec_.planned = tasks->shared_plan();
    restarts_since_checkpoint_.clear();
    state_->set_attempt(tasks);
    crew_->start(std::move(tasks));
    if (draining_) order_sources(runtime::command::kind::drain);
    coordinator_->begin_attempt();
    // Output has been held up since the node fell silent, and should not wait for the timer as well.
    if (std::exchange(lost_a_node_, false))
      delayed_send(this, std::chrono::milliseconds(200), checkpoint_request{});
  }

  void order_sources(runtime::command::kind what) {
    for (task_id id = 0; id < spec_.planned->tasks().size(); ++id) {
      if (spec_.planned->tasks()[id].of->is_source()) crew_->order(id, {what});
    }
  }

  void on_checkpoint_complete() {
    budget_.note_progress();
    restarts_since_checkpoint_.clear();
    state_->update([](job_report& report) { ++report.checkpoints; });
    // More nodes are taken in here, where starting again costs next to no work.
    if (!draining_ && !coordinator_->stopping() && crew_->could_grow()) tear_down();
  }

  void on_end_request(job_status how) {
    if (how == job_status::cancelled || !has_started_) return end_job(job_status::cancelled, nullptr);
    // Half of one and half of the other would leave a checkpoint with windows that fired early.
    if (draining_ || coordinator_->stopping()) return;
    if (how == job_status::stopped && spec_.store) return coordinator_->request_stop();
    draining_ = true;
    order_sources(runtime::command::kind::drain);
  }

  void snapshot_taken(task_id from, runtime::checkpoint_id id, runtime::state_part part) override {
    coordinator_->snapshot_taken(from, id, std::move(part));
    note_progress();
  }
  void committed(task_id from, runtime::checkpoint_id id) override {
    coordinator_->committed(from, id);
    note_progress();
  }

  /// Restarts the stop timeout. Saving a checkpoint and freeing the state take time in proportion to its
  /// size.
  void note_progress() {
    const bool has_succeeded = outcome_ && !failure_ && outcome_ != job_status::cancelled;
    state_->note_progress(coordinator_->saving() || has_succeeded);
  }

  /// A buffer is full. If an outage holds the checkpoint before up, only a pause keeps it from growing on.
  void checkpoint_asked_for() override {
    coordinator_->request_checkpoint();
    if (const auto awaited = coordinator_->awaited())
      delayed_send(this, std::chrono::seconds(1), checkpoint_overdue{*awaited});
  }

  void input_unneeded(task_id by) override {
    if (between_attempts_ || coordinator_->stopping()) return;
    for (const task_id source : spec_.planned->sources_feeding_only(by))
      crew_->order(source, {runtime::command::kind::drain});
  }

  void crew_changed() override { proceed_if_quiet(); }

  /// It costs no restart: the budget is there to stop a job that is itself at fault.
  void node_lost(const std::string& how) override {
    if (!spec_.settings.checkpointed)
      return end_job(job_status::failed,
                     std::make_exception_ptr(error(how + ", and the job has no checkpoints")));
    announce({.cause = how});
    lost_a_node_ = true;
    tear_down();
  }

  void failed(std::optional<task_id> task, const std::exception_ptr& thrown) override {
    if (holds<output_closed>(thrown)) return end_job(job_status::cancelled, nullptr);
    const bool lasts = holds<runtime::lasting_error>(thrown) || holds<checkpoint_error>(thrown);
    if (!spec_.settings.checkpointed || lasts || !schedule_restart(thrown))
      return end_job(job_status::failed, thrown);
    // If restarting alone has not helped, the cause may lie in the other tasks' state.
    constexpr int restarts_before_rollback = 3;
    const bool alone = task && restarts_since_checkpoint_[*task]++ < restarts_before_rollback &&
                       crew_->prepare_restart(*task);
    announce({.alone = alone, .operator_name = operator_at_fault(thrown), .cause = runtime::text_of(thrown)});
    alone ? to_restart_.push_back(*task) : tear_down();
  }

  void announce(restart_record restart) {
    restart.at = std::chrono::system_clock::now();
    state_->note(restart);
    if (spec_.notify) spec_.notify(restart.text());
  }

  /// False if the budget is spent.
  bool schedule_restart(const std::exception_ptr& thrown) {
    // Failures share a restart, or one outage that hits every shard would use up the budget.
    if (std::exchange(restart_pending_, true)) return true;
    // A replay that went astray belongs to the restart that was already paid for.
    const std::optional<duration> pause =
        holds<runtime::replay_error>(thrown) ? duration(0) : budget_.spend(spec_.clock());
    if (!pause) return false;
    pause->count() > 0 ? delayed_send(this, *pause, restart_due{}) : send(this, restart_due{});
    return true;
  }

  void on_restart_due() {
    restart_pending_ = false;
    between_attempts_ ? proceed_if_quiet() : crew_->restart(std::exchange(to_restart_, {}));
  }

  void end_job(job_status how, std::exception_ptr failure) {
    if (outcome_) return;
    outcome_ = how == job_status::finished && draining_ ? job_status::drained : how;
    failure_ = outcome_ == job_status::finished ? spec_.failure_at_finish : std::move(failure);
    if (failure_) outcome_ = job_status::failed;
    tear_down();
  }

  void tear_down() {
    between_attempts_ = true;
    to_restart_.clear();
    coordinator_->abandon_attempt();
    crew_->dismiss();
    proceed_if_quiet();
  }

  /// Once every actor is down and no checkpoint is being saved, the job ends or starts its next attempt.
  void proceed_if_quiet() {
    if (!between_attempts_ || !crew_->gone() || coordinator_->saving()) return;
    state_->set_attempt(nullptr);
    crew_->release();
    if (outcome_ && crew_->conclude(*outcome_, failure_)) return quit();
    if (outcome_ || restart_pending_) return;
    std::shared_ptr<runtime::attempt> next;
    try {
      next = crew_->prepare(spec_, coordinator_->latest());
    } catch (...) {
      const std::exception_ptr thrown = std::current_exception();
      return has_started_ ? failed(std::nullopt, thrown) : end_job(job_status::failed, thrown);
    }
    if (next) start_attempt(std::move(next));
  }

  void on_exception(std::exception_ptr thrown) override {
    outcome_.reset();
    end_job(job_status::failed, std::move(thrown));
  }

  job_spec spec_;
  std::shared_ptr<job_state> state_;
  std::shared_ptr<crew> crew_;
  std::shared_ptr<runtime::attempt> first_;
  restart_budget budget_;
  std::optional<coordinator> coordinator_;
  std::map<task_id, int> restarts_since_checkpoint_;
  std::vector<task_id> to_restart_;
  bool has_started_ = false;
  bool lost_a_node_ = false;
  bool restart_pending_ = false;
  bool draining_ = false;
  bool between_attempts_ = true;
  std::optional<job_status> outcome_;
  std::exception_ptr failure_;
};

}  // namespace

caf::actor spawn_supervisor(caf::actor_system& system, job_spec spec, std::shared_ptr<job_state> state,
                            std::shared_ptr<crew> tasks) {
  auto first = tasks->prepare(spec, spec.resume_from);
  // So that the metrics list the operators as soon as the job has been started.
  state->set_attempt(first);
  if (spec.store) {
    spec.store->begin([board = tasks->board()](std::string name) {
      return board->tell_supervisor(savepoint_request{std::move(name), std::make_shared<savepoint_reply>()});
    });
  }
  return system.spawn<supervisor>(std::move(spec), std::move(state), std::move(tasks), std::move(first));
}

}  // namespace weir::actors
