#include "weir/actors/cluster/worker.hpp"

#include <caf/actor_system.hpp>

#include "weir/actors/cluster/mesh.hpp"
#include "weir/actors/cluster/node.hpp"
#include "weir/actors/supervision/supervisor.hpp"
#include "weir/runtime/storage/operations.hpp"
#include "weir/runtime/wire/shared_view.hpp"

namespace weir::actors {
namespace {

using namespace std::chrono_literals;
using runtime::task_id;

class worker final : public node, private crew::listener {
 public:
  worker(const job_spec& spec, std::shared_ptr<job_state> state)
      : node(spec),
        state_(std::move(state)),
        own_checkpoint_dir_(spec.settings.checkpoint_dir),
        checkpoint_dir_(cluster().starts_anew ? "" : own_checkpoint_dir_),
        mesh_(
            network(), self_.token, [this] { report_links(); },
            [this](const std::string& notice) { notify(notice); }) {
    close_sources(true);
  }

  caf::message_handler begin(actor_base& host, std::function<timestamp()> clock) {
    caf::message_handler handlers = attach(host, *this, std::move(clock));
    seek_leader();
    return handlers;
  }

  void end(job_status how, const std::string& failure = {}) {
    if (outcome_) return;
    outcome_ = how;
    if (how == job_status::failed) failure_ = std::make_exception_ptr(error(failure));
    drop_tasks();
  }

  void on_exit() {
    dismiss();
    close_sources(false);
    state_->update([&](job_report& report) {
      report.nodes = {{self_.address.text(), self_.threads, records_handled_, sent().records, sent().bytes}};
    });
  }

  job_status outcome() const { return outcome_.value_or(job_status::failed); }
  const std::exception_ptr& failure() const { return failure_; }

 private:
  /// Those that only the leader reads are closed at once, so that nobody waits to feed them.
  void close_sources(bool those_of_the_leader) const {
    for (const runtime::node& each : cluster().built.nodes) {
      if (each.reads && each.reads->bound_to_process() == those_of_the_leader) each.reads->close();
    }
  }

  void seek_leader() {
    seeking_ = true;
    network().dial(*cluster().leader, [this](const link& made, const runtime::tls_front::outcome& details) {
      if (outcome_) return;
      if (!made) return wait_for_leader(details);
      seeking_ = false;
      leader_ = made;
      if (network().bound().is_wildcard()) self_.address.host = details.local_host;
      leader_.send(protocol::hello{outline(), self_});
    });
  }

  void wait_for_leader(const runtime::tls_front::outcome& why) {
    const std::string leader = "the leader at " + cluster().leader->text();
    if (why.foreign)
      return end(job_status::failed,
                 leader + " has other cluster keys; copy its cluster.pem to '" + keys_file().native() + "'");
    // The job may have ended while this node was frozen or cut off.
    if (!checkpoint_dir_.empty() && runtime::has_finished(checkpoint_dir_))
      return end(settings_ ? job_status::finished : job_status::already_finished);
    if (give_up_at_ && std::chrono::steady_clock::now() > *give_up_at_)
      return end(job_status::failed,
                 leader + " was lost, and the job has no checkpoint directory to resume from");
    if (!std::exchange(said_waiting_, true)) notify("waiting for " + leader + " (" + why.failure + ")");
    network().after(100ms, [this] { seek_leader(); });
  }

  void on_lost(const link& lost) override {
    mesh_.on_lost(lost);
    if (lost != leader_ || outcome_) return;
    leader_ = {};
    if (std::exchange(welcomed_, false)) {
      const std::string how = "the leader at " + cluster().leader->text() + " was lost";
      if (!settings_->checkpointed) return end(job_status::failed, how + ", and the job has no checkpoints");
      // Checkpoints in memory die with the leader, so only a short break is worth waiting for.
      if (checkpoint_dir_.empty()) give_up_at_ = std::chrono::steady_clock::now() + 10 * cluster().timeout;
      notify(how + "; waiting for it");
      said_waiting_ = true;
    }
    mesh_.set_roster({});
    forget_attempts();
    drop_tasks();
  }

  void on_message(const link& from, protocol::frame& said) override {
    if (outcome_) return;
    if (const auto* greeting = std::get_if<protocol::greeting>(&said.body))
      return mesh_.on_greeting(from, *greeting);
    if (std::holds_alternative<protocol::hello>(said.body))
      return from.send(
          protocol::refusal{"it is no leader, but a worker that joins " + cluster().leader->text()});
    if (from != leader_) return;
    if (const auto* refusal = std::get_if<protocol::refusal>(&said.body)) {
      end(job_status::failed, cluster().leader->text() + " refused this node: " + refusal->reason);
    } else if (auto* welcome = std::get_if<protocol::welcome>(&said.body)) {
      on_welcome(*welcome);
    } else if (auto* roster = std::get_if<protocol::roster>(&said.body)) {
      mesh_.set_roster(std::move(roster->workers));
    } else if (auto* launch = std::get_if<protocol::launch>(&said.body)) {
      on_launch(said.attempt, *launch);
    } else if (const auto* farewell = std::get_if<protocol::farewell>(&said.body)) {
      on_farewell(*farewell);
    } else if (std::holds_alternative<protocol::dismiss>(said.body)) {
      owes_figures_ = true;
      drop_tasks();
    } else if (const auto* given = std::get_if<protocol::order>(&said.body)) {
      order(given->task, given->what);
    } else if (const auto* failed = std::get_if<protocol::restart>(&said.body)) {
      restart(failed->tasks);
    }
  }

  void on_welcome(protocol::welcome& terms) {
    const std::string& leaders_dir = terms.settings.checkpoint_dir;
    if (leaders_dir.empty() && !own_checkpoint_dir_.empty())
      return leader_.send(protocol::objection{"it has a checkpoint directory, and the leader has none"});
    const std::string& folder = own_checkpoint_dir_.empty() ? leaders_dir : own_checkpoint_dir_;
    if (auto unseen =
            runtime::find_unseen(cluster().built, folder, terms.probe, terms.splits, terms.findings))
      return leader_.send(protocol::objection{std::move(*unseen)});
    checkpoint_dir_ = folder;
    settings_ = std::move(terms.settings);
    settings_->notify = notifier();
    splits_ = std::move(terms.splits);
    welcomed_ = true;
    give_up_at_.reset();
    notify("joined the leader at " + cluster().leader->text() + " as " + self_.address.text());
    report_links();
  }

  void report_links() {
    if (welcomed_) leader_.send(protocol::link_report{mesh_.linked()});
  }

  void on_launch(std::uint64_t number, protocol::launch& terms) {
    attempt_number_ = number;
    try {
      tasks_ =
          lay_out(number, terms.team, *settings_, splits_,
                  terms.from ? std::make_shared<const runtime::checkpoint>(std::move(*terms.from)) : nullptr);
    } catch (...) {
      return failed(std::nullopt, std::current_exception());
    }
    std::vector<link> peers;
    for (const protocol::node_info& each : terms.team)
      peers.push_back(peers.empty() ? leader_ : mesh_.link_to(each.token));
    state_->set_attempt(tasks_);
    run(tasks_, std::move(peers));
    report_figures_regularly(number);
  }

  void on_farewell(const protocol::farewell& news) {
    if (news.how == job_status::failed) return end(news.how, "the job failed: " + news.failure);
    if (news.how == job_status::cancelled)
      return end(job_status::failed, "the job was cancelled on the leader");
    end(news.how);
  }

  void report_figures_regularly(std::uint64_t number) {
    network().after(200ms, [this, number] {
      if (running() == nullptr || running()->number() != number) return;
      report_figures(false);
      report_figures_regularly(number);
    });
  }

  void report_figures(bool dismissed) {
    protocol::figures own{{}, sent().records, sent().bytes, dismissed};
    for (task_id id = 0; tasks_ && id < tasks_->size(); ++id) {
      if (tasks_->runs_here(id)) own.tasks.push_back(tasks_->figures(id));
    }
    report(std::move(own));
  }

  void report(protocol::message news) { leader_.send(std::move(news), attempt_number_); }

  void snapshot_taken(task_id from, runtime::checkpoint_id id, runtime::state_part part) override {
    if (running() != nullptr) report(protocol::snapshot{from, id, std::move(part)});
  }
  void committed(task_id from, runtime::checkpoint_id id) override { report(protocol::commit{from, id}); }
  void checkpoint_asked_for() override { report(protocol::checkpoint_wanted{}); }
  void input_unneeded(task_id by) override { report(protocol::input_unneeded{by}); }

  void failed(std::optional<task_id> task, const std::exception_ptr& thrown) override {
    protocol::failure news{task, task && settings_->checkpointed && prepare_restart(*task)};
    news.describe(thrown);
    report(std::move(news));
  }

  void drop_tasks() {
    dismiss();
    crew_changed();
  }

  /// Whatever comes next waits until the tasks are gone, so two attempts never overlap in one process.
  void crew_changed() override {
    if (!gone()) return;
    if (std::exchange(owes_figures_, false)) report_figures(true);
    if (tasks_) records_handled_ += tasks_->records_handled(tasks_->here());
    state_->set_attempt(nullptr);
    tasks_.reset();
    if (outcome_) return owner().quit();
    if (leader_ || std::exchange(seeking_, true)) return;
    network().after(20ms, [this] { seek_leader(); });
  }

  std::shared_ptr<job_state> state_;
  std::string own_checkpoint_dir_;
  /// Empty until it is known, and if there is none.
  std::string checkpoint_dir_;
  mesh mesh_;

  link leader_;
  bool seeking_ = false;
  bool said_waiting_ = false;
  bool welcomed_ = false;
  std::optional<std::chrono::steady_clock::time_point> give_up_at_;
  /// From the last welcome.
  std::optional<runtime::run_settings> settings_;
  runtime::split_lists splits_;

  std::uint64_t attempt_number_ = 0;
  std::shared_ptr<runtime::attempt> tasks_;
  bool owes_figures_ = false;
  std::uint64_t records_handled_ = 0;

  std::optional<job_status> outcome_;
  std::exception_ptr failure_;
};

class worker_actor final : public actor_base {
 public:
  worker_actor(caf::actor_config& config, std::shared_ptr<worker> hosted, std::shared_ptr<job_state> state,
               std::function<timestamp()> clock)
      : actor_base(config), worker_(std::move(hosted)), state_(std::move(state)), clock_(std::move(clock)) {}

  const char* name() const override { return "weir.worker"; }

  caf::behavior make_behavior() override {
    return worker_->begin(*this, clock_)
        .or_else([this](const end_request&) { worker_->end(job_status::cancelled); },
                 [](savepoint_request& request) {
                   request.reply->answer(std::make_exception_ptr(error("only the leader takes savepoints")));
                 });
  }

  void on_exit() override {
    worker_->on_exit();
    const job_status outcome = worker_->outcome();
    const std::exception_ptr failure = worker_->failure();
    worker_.reset();
    state_->update([&](job_report& report) {
      report.status = outcome;
      report.failure = failure;
    });
  }

 private:
  void on_exception(std::exception_ptr thrown) override {
    worker_->end(job_status::failed, runtime::text_of(thrown));
  }

  std::shared_ptr<worker> worker_;
  std::shared_ptr<job_state> state_;
  std::function<timestamp()> clock_;
};

}  // namespace

caf::actor spawn_worker(caf::actor_system& system, const job_spec& spec, std::shared_ptr<job_state> state) {
  state->update([](job_report& report) { report.is_worker = true; });
  auto hosted = std::make_shared<worker>(spec, state);
  return system.spawn<worker_actor>(std::move(hosted), std::move(state), spec.clock);
}

}  // namespace weir::actors
