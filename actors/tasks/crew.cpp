#include "weir/actors/tasks/crew.hpp"

#include <algorithm>

#include "weir/actors/tasks/task_actor.hpp"

namespace weir::actors {

using runtime::task_id;

crew::~crew() { board_->connect(nullptr, {}); }

caf::message_handler crew::attach(actor_base& owner, listener& heard_by, std::function<timestamp()> clock) {
  owner_ = &owner;
  heard_by_ = &heard_by;
  clock_ = std::move(clock);
  owner.set_down_handler([this](caf::down_msg& down) { on_down(down.source); });
  return {
      [this](snapshot_report& report) {
        heard_by_->snapshot_taken(report.task, report.id, std::move(report.part));
      },
      [this](commit_report report) { heard_by_->committed(report.task, report.id); },
      [this](checkpoint_request) { heard_by_->checkpoint_asked_for(); },
      [this](input_ended news) { heard_by_->input_unneeded(news.task); },
      [this](const failure_report& report) { members_[report.task].thrown = report.thrown; },
  };
}

runtime::attempt_hooks crew::hooks() const {
  return {[board = board_](task_id id) { board->wake(id); },
          [board = board_] { board->tell_supervisor(checkpoint_request{}); },
          [board = board_](task_id id) { board->tell_supervisor(input_ended{id}); },
          [board = board_] { board->tell_supervisor(watermarks_moved{}); }};
}

std::shared_ptr<runtime::attempt> crew::prepare(const job_spec& spec,
                                                std::shared_ptr<const runtime::checkpoint> from) {
  return std::make_shared<runtime::attempt>(spec.planned, spec.settings, std::move(from), hooks());
}

void crew::spawn_all(std::shared_ptr<runtime::attempt> tasks, std::shared_ptr<const remote_edges> remote) {
  tasks_ = std::move(tasks);
  remote_ = std::move(remote);
  members_.assign(tasks_->size(), {});
  for (task_id id = 0; id < members_.size(); ++id) {
    if (tasks_->runs_here(id)) spawn(id);
  }
  publish_wiring();
}

void crew::restart(const std::vector<task_id>& failed) {
  for (const task_id id : failed) {
    (*tasks_)[id].wake();
    spawn(id);
  }
  publish_wiring();
}

void crew::spawn(task_id task) {
  members_[task].actor =
      spawn_task_actor(owner_->system(), tasks_, task, caf::actor_cast<caf::actor>(owner_), clock_);
  owner_->monitor(members_[task].actor);
}

void crew::publish_wiring() {
  wiring current{{}, remote_};
  for (const member& each : members_) current.actors.push_back(each.actor);
  board_->connect(caf::actor_cast<caf::actor>(owner_), current.actors);
  for (const member& each : members_) {
    if (each.actor) owner_->send(each.actor, current);
  }
}

void crew::dismiss() {
  if (!tasks_) return;
  std::exchange(tasks_, nullptr)->cancel();
  remote_.reset();
  for (const member& each : members_) {
    // An ordinary exit message would queue behind the actor's backlog.
    owner_->send<caf::message_priority::high>(each.actor,
                                              caf::exit_msg{owner_->address(), caf::exit_reason::kill});
  }
}

bool crew::gone() const {
  return std::ranges::none_of(members_, [](const member& each) { return each.actor != nullptr; });
}

void crew::on_down(const caf::actor_addr& source) {
  const auto found = std::ranges::find_if(
      members_, [&](const member& each) { return each.actor && each.actor.address() == source; });
  if (found == members_.end()) return;
  found->actor = nullptr;
  if (!tasks_) return heard_by_->crew_changed();
  const auto id = static_cast<task_id>(found - members_.begin());
  std::exception_ptr thrown = std::exchange(found->thrown, nullptr);
  if (!thrown)
    thrown =
        std::make_exception_ptr(job_error(tasks_->planned().tasks()[id].of->name, "its actor was killed"));
  heard_by_->failed(id, thrown);
}

}  // namespace weir::actors
