#include "weir/actors/tasks/task_actor.hpp"

#include <caf/actor_system.hpp>

#include "weir/actors/actor_base.hpp"
#include "weir/actors/tasks/flush_pacer.hpp"
#include "weir/runtime/wire/envelope_codec.hpp"

namespace weir::actors {
namespace {

using runtime::peer;
using runtime::task_id;

class task_actor final : public actor_base, private runtime::task_host {
 public:
  task_actor(caf::actor_config& config, std::shared_ptr<runtime::attempt> tasks, task_id id,
             caf::actor supervisor, std::function<timestamp()> clock)
      : actor_base(config),
        tasks_(std::move(tasks)),
        id_(id),
        supervisor_(std::move(supervisor)),
        clock_(std::move(clock)) {}

  const char* name() const override { return "weir.task"; }

  caf::behavior make_behavior() override {
    return {
        [this](delivery& arrived) {
          task().deliver(arrived.channel, std::move(arrived.sent));
          want_turn();
        },
        [this](credit returned) {
          task().outputs().acknowledge(returned.lane, returned.sequence);
          want_turn();
        },
        [this](go_on) {
          ++messages_;
          going_on_ = false;
          take_turn();
        },
        [this](wake_up) {
          task().wake();
          want_turn();
        },
        [this](alarm rung) {
          if (alarm_at_ == rung.at) alarm_at_.reset();
          want_turn();
        },
        [this](gauges_due) {
          gauges_due_ = false;
          task().publish_gauges(messages_);
        },
        [this](runtime::command order) {
          task().obey(order);
          want_turn();
        },
        [this](wiring& current) {
          remote_ = std::move(current.remote);
          rewire(std::move(current.actors));
          want_turn();
        },
        [this](const encoded_delivery& arrived) {
          task().deliver(arrived.channel, decode(arrived));
          want_turn();
        },
        [this](const restarted_elsewhere& news) {
          for (const task_id other : news.tasks) task().outputs().send_again(*this, other);
          task().acknowledge_again(*this);
        },
    };
  }

  /// Gives up the worker after a turn. Other messages cost next to nothing, and a shard can have hundreds.
  resume_result resume(caf::execution_unit* worker, std::size_t most_messages) override {
    had_turn_ = false;
    resume_result result = resume_later;
    for (std::size_t taken = 0; result == resume_later && taken < most_messages && !had_turn_; ++taken)
      result = actor_base::resume(worker, 1);
    return result;
  }

  /// A dead actor's members live as long as any handle to it, and handles form cycles.
  void on_exit() override {
    task().publish_gauges(messages_);
    peers_.clear();
    remote_.reset();
    pools_.clear();
    supervisor_ = nullptr;
    tasks_.reset();
  }

 private:
  runtime::task& task() const { return (*tasks_)[id_]; }

  /// Whatever was in a dead actor's mailbox is lost, so both ends of its channels say their piece again.
  void rewire(std::vector<caf::actor> current) {
    const std::vector<caf::actor> former = std::exchange(peers_, std::move(current));
    for (task_id other = 0; other < peers_.size(); ++other) {
      if (former.empty() || former[other] != peers_[other]) task().outputs().send_again(*this, other);
    }
    task().acknowledge_again(*this);
  }

  runtime::envelope decode(const encoded_delivery& arrived) {
    const runtime::batch_type* type = task().planned().channels[arrived.channel].type;
    byte_reader in(std::string_view(arrived.bytes).substr(arrived.offset));
    try {
      return runtime::read_envelope(in, pools_.try_emplace(type, *type).first->second);
    } catch (...) {
      throw runtime::lasting_error(
          task().planned().of->name,
          "records from another node cannot be decoded: " + runtime::current_exception_text());
    }
  }

  /// The turn queues behind the other messages, so one turn serves all that have piled up.
  void want_turn() {
    ++messages_;
    go_on_soon();
  }

  void go_on_soon() {
    if (!peers_.empty() && !std::exchange(going_on_, true)) actor_base::send(this, go_on{});
  }

  void take_turn() {
    had_turn_ = true;
    if (!std::exchange(gauges_due_, true)) delayed_send(this, std::chrono::milliseconds(100), gauges_due{});
    const timestamp now = clock_();
    const runtime::next_turn next = task().run(*this, now);
    if (const auto due = flushes_.after_turn(task().outputs(), *this, now, next.at_once))
      set_alarm(*due, now);
    if (next.at_once) {
      go_on_soon();
    } else if (next.at) {
      set_alarm(*next.at, now);
    }
  }

  void set_alarm(timestamp wanted, timestamp now) {
    // A delayed message cannot be cancelled, and the wall clock can jump; short naps suit both.
    const timestamp at = std::clamp(wanted, now, now + std::chrono::seconds(1));
    if (alarm_at_ && *alarm_at_ <= at) return;
    alarm_at_ = at;
    delayed_send(this, at - now, alarm{at});
  }

  void send(peer consumer, runtime::envelope sent) override {
    if (!tasks_->runs_here(consumer.task)) return remote_->send(consumer, sent);
    actor_base::send(peers_[consumer.task], delivery{consumer.index, std::move(sent)});
  }
  void acknowledge(peer producer, std::uint64_t sequence) override {
    if (!tasks_->runs_here(producer.task)) return remote_->acknowledge(producer, sequence);
    actor_base::send(peers_[producer.task], credit{producer.index, sequence});
  }
  void snapshot_taken(runtime::checkpoint_id id, runtime::state_part part) override {
    actor_base::send(supervisor_, snapshot_report{id_, id, std::move(part)});
  }
  void committed(runtime::checkpoint_id id) override {
    actor_base::send(supervisor_, commit_report{id_, id});
  }
  void on_exception(std::exception_ptr thrown) override {
    actor_base::send(supervisor_, failure_report{id_, std::move(thrown)});
  }

  std::shared_ptr<runtime::attempt> tasks_;
  task_id id_;
  caf::actor supervisor_;
  std::function<timestamp()> clock_;
  std::vector<caf::actor> peers_;
  std::shared_ptr<const remote_edges> remote_;
  /// For the batches that come from other processes.
  std::map<const runtime::batch_type*, runtime::batch_pool> pools_;
  flush_pacer flushes_;
  std::uint64_t messages_ = 0;
  bool had_turn_ = false;
  bool going_on_ = false;
  bool gauges_due_ = false;
  std::optional<timestamp> alarm_at_;
};

}  // namespace

caf::actor spawn_task_actor(caf::actor_system& system, std::shared_ptr<runtime::attempt> tasks, task_id id,
                            caf::actor supervisor, std::function<timestamp()> clock) {
  return system.spawn<task_actor>(std::move(tasks), id, std::move(supervisor), std::move(clock));
}

}  // namespace weir::actors
