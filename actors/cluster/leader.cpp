#include "weir/actors/cluster/leader.hpp"

#include <fmt/core.h>

#include "weir/actors/cluster/node.hpp"
#include "weir/runtime/wire/shared_view.hpp"
#include "weir/runtime/wire/team.hpp"

namespace weir::actors {
namespace {

using protocol::node_info;
using protocol::node_token;
using runtime::process_id;
using runtime::task_id;

/// `from`, with the bytes only of those parts that the tasks of one process restore.
runtime::checkpoint state_for(process_id process, const runtime::attempt& tasks, runtime::checkpoint from) {
  std::map<std::string, std::vector<runtime::key_range>> wanted;
  for (task_id id = 0; id < tasks.size(); ++id) {
    const runtime::task_plan& task = tasks.planned().tasks()[id];
    if (tasks.process_of(id) != process) continue;
    wanted[task.of->id].push_back(task.of->is_keyed()
                                      ? runtime::key_range::of_shard(task.instance, task.of->instances)
                                      : runtime::key_range{});
  }
  const auto nothing = std::make_shared<const std::string>();
  for (auto& entry : from.operators) {
    for (runtime::state_part& part : entry.second.parts) {
      const auto overlaps = [&](runtime::key_range keys) { return keys.overlaps(part.keys); };
      if (std::ranges::none_of(wanted[entry.first], overlaps)) part.bytes = nothing;
    }
  }
  return from;
}

class leader final : public node {
 public:
  leader(const job_spec& spec, std::shared_ptr<job_state> state)
      : node(spec),
        state_(std::move(state)),
        settings_(spec.settings),
        splits_(spec.planned->splits()),
        awaited_(cluster().nodes),
        resumes_(spec.resume_from != nullptr && !cluster().starts_anew) {
    if (!settings_.checkpoint_dir.empty())
      settings_.checkpoint_dir = std::filesystem::absolute(settings_.checkpoint_dir);
    notify(fmt::format(
        "listening on {}{}", self_.address.text(),
        awaited_ > 1 ? fmt::format(", waiting for {} more node{}", awaited_ - 1, awaited_ > 2 ? "s" : "")
                     : ""));
  }

  caf::message_handler attach(actor_base& owner, crew::listener& heard_by,
                              std::function<timestamp()> clock) override {
    caf::message_handler handlers = node::attach(owner, heard_by, std::move(clock));
    // A node that was lost for good must not keep a restarted leader from resuming.
    if (resumes_) network().after(3 * cluster().timeout, [this] { stop_waiting(); });
    return handlers;
  }

  std::shared_ptr<runtime::attempt> prepare(const job_spec& /*spec*/,
                                            std::shared_ptr<const runtime::checkpoint> from) override {
    std::vector<node_info> team = best_team();
    if (team.size() < awaited_) return nullptr;
    auto tasks = lay_out(runtime::new_attempt_number(), team, settings_, splits_, from);
    if (awaited_ == 0 || team.size() > 1)
      notify(fmt::format("running on {} node{}", team.size(), team.size() > 1 ? "s" : ""));
    awaited_ = 0;
    team_ = std::move(team);
    from_ = std::move(from);
    return tasks;
  }

  void start(std::shared_ptr<runtime::attempt> tasks) override {
    attempt_ = tasks;
    records_in_attempt_.assign(team_.size(), 0);
    std::vector<link> peers(1);
    for (process_id process = 1; process < team_.size(); ++process) {
      worker& chosen = *find(team_[process].token);
      chosen.process = process;
      protocol::launch order{team_, std::nullopt};
      if (from_) order.from = state_for(process, *tasks, *from_);
      peers.emplace_back(chosen.way).send(std::move(order), tasks->number());
    }
    from_.reset();
    run(std::move(tasks), std::move(peers));
  }

  void order(task_id task, runtime::command what) override {
    if (running() == nullptr) return;
    running()->runs_here(task) ? node::order(task, what) : send_to_home_of(task, protocol::order{task, what});
  }

  bool prepare_restart(task_id task) override {
    return running()->runs_here(task) ? node::prepare_restart(task) : ready_to_restart_ == task;
  }

  void restart(const std::vector<task_id>& failed) override {
    for (const task_id task : failed)
      running()->runs_here(task) ? node::restart({task}) : send_to_home_of(task, protocol::restart{{task}});
  }

  void dismiss() override {
    if (running() == nullptr) return;
    for (const worker& each : workers_) {
      if (each.process) each.way.send(protocol::dismiss{}, running()->number());
    }
    node::dismiss();
  }

  bool gone() const override {
    return node::gone() &&
           std::ranges::none_of(workers_, [](const worker& each) { return each.process.has_value(); });
  }

  void release() override {
    publish_figures(0, sent().records, sent().bytes);
    attempt_.reset();
  }

  bool could_grow() const override { return threads_of(best_team()) > threads_of(team_); }

  bool conclude(job_status how, const std::exception_ptr& failure) override {
    if (!std::exchange(concluding_, true)) {
      for (const worker& each : workers_)
        each.way.send(protocol::farewell{how, failure ? runtime::text_of(failure) : ""});
      // Each worker answers by leaving.
      network().after(cluster().timeout, [this] {
        workers_.clear();
        heard_by().crew_changed();
      });
    }
    return workers_.empty();
  }

 private:
  struct worker {
    node_info info;
    link way;
    /// Until the worker has answered its welcome.
    std::unique_ptr<runtime::folder_probe> probe;
    std::set<node_token> linked{};
    /// While it has tasks.
    std::optional<process_id> process{};
  };

  static std::uint32_t threads_of(const std::vector<node_info>& team) {
    std::uint32_t total = 0;
    for (const node_info& each : team) total += each.threads;
    return total;
  }

  std::vector<worker>::iterator find(node_token token) {
    return std::ranges::find(workers_, token, [](const worker& each) { return each.info.token; });
  }

  std::vector<node_info> best_team() const {
    std::vector<runtime::candidate> candidates;
    std::vector<node_info> admitted;
    for (const worker& each : workers_) {
      if (each.probe) continue;
      candidates.push_back({each.info.token, each.info.threads, each.linked});
      admitted.push_back(each.info);
    }
    std::vector<node_info> team{self_};
    for (const std::size_t chosen : runtime::choose_team(candidates)) team.push_back(admitted[chosen]);
    return team;
  }

  void stop_waiting() {
    if (awaited_ == 0) return;
    notify("resuming without the missing nodes; they are taken in when they come");
    awaited_ = 0;
    heard_by().crew_changed();
  }

  void send_to_home_of(task_id task, protocol::message body) {
    const auto home = std::ranges::find(workers_, running()->process_of(task), &worker::process);
    if (home != workers_.end()) home->way.send(std::move(body), running()->number());
  }

  void on_message(const link& from, protocol::frame& said) override {
    if (const auto* joining = std::get_if<protocol::hello>(&said.body)) return on_hello(from, *joining);
    const auto sender = std::ranges::find(workers_, from, &worker::way);
    if (sender == workers_.end() || concluding_) return;
    if (const auto* report = std::get_if<protocol::link_report>(&said.body))
      return on_link_report(*sender, report->linked);
    if (const auto* objection = std::get_if<protocol::objection>(&said.body)) {
      refuse(from, sender->info, objection->reason);
      workers_.erase(sender);
    } else if (sender->process && said.attempt == attempt_->number()) {
      on_report(*sender, said.body);
    }
  }

  void refuse(const link& way, const node_info& refused, const std::string& reason) {
    notify("refused node " + refused.address.text() + ": " + reason);
    way.send(protocol::refusal{reason});
  }

  void on_hello(const link& from, const protocol::hello& joining) {
    // It may be the next job of the same program, and tries again once this one has closed its port.
    if (concluding_) return;
    if (const auto former = find(joining.self.token); former != workers_.end()) drop(former);
    if (const auto difference = joining.outline.difference_from(outline()))
      return refuse(from, joining.self, *difference);
    try {
      auto probe = std::make_unique<runtime::folder_probe>(cluster().built, settings_.checkpoint_dir);
      from.send(protocol::welcome{settings_, splits_, runtime::findings_of(cluster().built), probe->name()});
      workers_.push_back({joining.self, from, std::move(probe)});
    } catch (const error& obstacle) {
      refuse(from, joining.self, obstacle.what());
    }
  }

  void on_link_report(worker& sender, std::set<node_token> linked) {
    sender.linked = std::move(linked);
    if (sender.probe) {
      sender.probe.reset();
      const bool too_late = awaited_ == 0 && !settings_.checkpointed;
      notify(
          fmt::format("node {} joined{}", sender.info.address.text(),
                      too_late ? ", but stands by: only a job with checkpoints can take in more nodes" : ""));
      send_roster();
    }
    const auto cut_off = std::ranges::find_if(workers_, [&](const worker& other) {
      return other.process && &other != &sender && !sender.linked.contains(other.info.token);
    });
    if (running() != nullptr && sender.process && cut_off != workers_.end()) {
      const std::string how = "node " + sender.info.address.text() + " lost its connection to node " +
                              cut_off->info.address.text();
      // If only one of the two can stay, it is the one that spoke: the other may well be dead.
      std::rotate(cut_off, cut_off + 1, workers_.end());
      heard_by().node_lost(how);
    } else if (running() != nullptr && could_grow()) {
      heard_by().checkpoint_asked_for();
    } else {
      heard_by().crew_changed();
    }
  }

  void on_report(worker& sender, protocol::message& body) {
    if (const auto* figures = std::get_if<protocol::figures>(&body)) {
      for (const runtime::task_figures& each : figures->tasks) attempt_->take_figures(each);
      publish_figures(0, sent().records, sent().bytes);
      publish_figures(*sender.process, figures->records_sent, figures->bytes_sent);
      if (!figures->dismissed) return;
      sender.process.reset();
      return heard_by().crew_changed();
    }
    if (running() == nullptr) return;
    if (auto* snapshot = std::get_if<protocol::snapshot>(&body)) {
      heard_by().snapshot_taken(snapshot->task, snapshot->id, std::move(snapshot->part));
    } else if (const auto* commit = std::get_if<protocol::commit>(&body)) {
      heard_by().committed(commit->task, commit->id);
    } else if (const auto* failure = std::get_if<protocol::failure>(&body)) {
      ready_to_restart_ = failure->can_restart_alone ? failure->task : std::nullopt;
      heard_by().failed(failure->task, failure->as_exception(sender.info.address));
    } else if (const auto* sated = std::get_if<protocol::input_unneeded>(&body)) {
      heard_by().input_unneeded(sated->task);
    } else if (std::holds_alternative<protocol::checkpoint_wanted>(body)) {
      heard_by().checkpoint_asked_for();
    }
  }

  void publish_figures(process_id process, std::uint64_t records_sent, std::uint64_t bytes_sent) {
    if (!attempt_) return;
    const node_info& info = team_[process];
    const std::uint64_t handled = attempt_->records_handled(process);
    const std::size_t row = report_rows_.try_emplace(info.token, report_rows_.size()).first->second;
    state_->update([&](job_report& report) {
      if (row == report.nodes.size()) report.nodes.push_back({info.address.text(), info.threads});
      node_summary& figures = report.nodes[row];
      figures.records += handled - std::exchange(records_in_attempt_[process], handled);
      figures.records_sent = records_sent;
      figures.bytes_sent = bytes_sent;
    });
  }

  void on_lost(const link& lost) override {
    if (const auto found = std::ranges::find(workers_, lost, &worker::way); found != workers_.end())
      drop(found);
  }

  void drop(std::vector<worker>::iterator lost) {
    const bool had_tasks = lost->process && running() != nullptr;
    const std::string how = "node " + lost->info.address.text() + " was lost";
    workers_.erase(lost);
    if (!concluding_) send_roster();
    if (had_tasks) return heard_by().node_lost(how);
    if (!concluding_) notify(how);
    heard_by().crew_changed();
  }

  void send_roster() const {
    protocol::roster all;
    for (const worker& each : workers_) {
      if (!each.probe) all.workers.push_back(each.info);
    }
    for (const worker& each : workers_) {
      if (!each.probe) each.way.send(all);
    }
  }

  std::shared_ptr<job_state> state_;
  runtime::run_settings settings_;
  runtime::split_lists splits_;
  /// How many nodes the first attempt needs; then 0.
  std::uint32_t awaited_;
  bool resumes_;
  bool concluding_ = false;
  /// Those that are preferred come first.
  std::vector<worker> workers_;
  std::map<node_token, std::size_t> report_rows_;

  // Of the latest attempt.
  std::vector<node_info> team_;
  std::shared_ptr<const runtime::checkpoint> from_;
  std::shared_ptr<runtime::attempt> attempt_;
  std::vector<std::uint64_t> records_in_attempt_;
  /// The remote task whose failure is being reported, if it can restart alone.
  std::optional<task_id> ready_to_restart_;
};

}  // namespace

std::unique_ptr<crew> make_leader(const job_spec& spec, std::shared_ptr<job_state> state) {
  return std::make_unique<leader>(spec, std::move(state));
}

}  // namespace weir::actors
