#include "simulator.hpp"

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/scheduler/test_coordinator.hpp>
#include <caf/send.hpp>

#include "weir/actors/supervision/supervisor.hpp"
#include "weir/api/job/launch.hpp"

namespace weir::test {

/// A save takes until `finish_save`.
class simulator::store final : public runtime::checkpoint_store {
 public:
  runtime::checkpoint_id next_id() const override { return last_id_ + 1; }
  void begin(savepoint_handler /*want_savepoint*/) override {}
  void check_savepoint_name(const std::string& /*name*/) const override {}

  void save(std::shared_ptr<const runtime::checkpoint> taken, std::vector<std::string> /*savepoints*/,
            completion done) override {
    if (saving() || taken->id <= last_id_) throw std::logic_error("a save is out of turn");
    last_id_ = taken->id;
    pending_ = std::move(taken);
    done_ = std::move(done);
  }

  bool saving() const { return pending_ != nullptr; }

  void finish_save(bool fails) {
    const auto taken = std::exchange(pending_, nullptr);
    if (!fails) durable = taken;
    std::exchange(done_, nullptr)(fails ? std::make_exception_ptr(error("the disk is full")) : nullptr);
  }

  std::shared_ptr<const runtime::checkpoint> durable;

 private:
  runtime::checkpoint_id last_id_ = 0;
  std::shared_ptr<const runtime::checkpoint> pending_;
  completion done_;
};

/// One run of the job, with an actor system of its own.
class simulator::process {
 public:
  process(simulator& world, actors::job_spec spec, store& disk)
      : world_(world), dice_(world.dice_), disk_(disk), system_(config_) {
    system_.await_actors_before_shutdown(false);
    spec.clock = [this] { return now(); };
    supervisor_ = actors::spawn_supervisor(system_, std::move(spec), state_);
  }

  actors::job_report run() {
    constexpr std::uint64_t most_steps = 2'000'000;
    for (std::uint64_t taken = 0; scheduler().has_job() || !state_->wait(duration(0)); ++taken) {
      if (taken > most_steps || now() > started_ + 10min) throw std::runtime_error("the job hangs");
      inject_faults();
      step();
    }
    world_.now_ = now();
    return state_->report();
  }

 private:
  struct config : caf::actor_system_config {
    config() { set("scheduler.policy", caf::atom("testing")); }
  };

  caf::scheduler::test_coordinator& scheduler() {
    return static_cast<caf::scheduler::test_coordinator&>(system_.scheduler());
  }

  timestamp now() { return started_ + (scheduler().clock().now() - clock_start_); }

  void inject_faults() {
    if (!tasks_.empty() && world_.strikes(&fault_plan::kills, 4)) {
      // Mostly one of the latest, as the others may be dead.
      const std::size_t back = dice_.below(std::min<std::size_t>(tasks_.size(), 12));
      caf::anon_send<caf::message_priority::high>(tasks_.rbegin()[static_cast<std::ptrdiff_t>(back)],
                                                  caf::exit_msg{{}, caf::exit_reason::kill});
    }
    if (world_.strikes(&fault_plan::interruptions, 8))
      caf::anon_send(supervisor_,
                     actors::end_request{dice_.pick({job_status::cancelled, job_status::stopped})});
  }

  void step() {
    const bool idle = !scheduler().has_job();
    if ((idle || dice_.one_in(8)) && world_.push_some()) return;
    if (disk_.saving() && (idle || dice_.one_in(save_delay_))) {
      const bool fails = world_.injected_.failed_saves < world_.planned_.failed_saves && dice_.one_in(3);
      world_.injected_.failed_saves += fails ? 1 : 0;
      return disk_.finish_save(fails);
    }
    if (idle && !scheduler().trigger_timeout()) throw std::runtime_error("the job hangs with nothing to do");
    if (idle) return;
    run_some_actor();
    scheduler().advance_time(std::chrono::microseconds(dice_.below(40)));
  }

  void run_some_actor() {
    auto& jobs = scheduler().jobs;
    // Some actors are slow for a whole run, which gives backpressure and long alignments.
    for (std::uint64_t tries = 0; tries <= bias_; ++tries) {
      std::swap(jobs.front(), jobs[dice_.below(jobs.size())]);
      if (runtime::mix_bits(front_actor().id() + bias_salt_) % 4 != 0) break;
    }
    if (front_actor().name() == std::string_view("weir.task")) {
      const auto handle = caf::actor_cast<caf::actor>(&front_actor());
      if (std::ranges::find(tasks_, handle) == tasks_.end()) tasks_.push_back(handle);
    }
    scheduler().run_once();
  }

  caf::scheduled_actor& front_actor() { return scheduler().next_job<caf::scheduled_actor>(); }

  simulator& world_;
  dice& dice_;
  store& disk_;
  config config_;
  caf::actor_system system_;
  timestamp started_ = world_.now_;
  caf::actor_clock::time_point clock_start_ = scheduler().clock().now();
  std::uint64_t save_delay_ = dice_.pick({1, 20, 400});
  std::uint64_t bias_ = dice_.pick({0, 2, 20});
  std::uint64_t bias_salt_ = dice_.below(1000);
  std::shared_ptr<actors::job_state> state_ = std::make_shared<actors::job_state>();
  caf::actor supervisor_;
  std::vector<caf::actor> tasks_;
};

simulator::simulator(std::uint64_t seed, fault_plan faults)
    : dice_(seed), planned_(faults), rarity_(dice_.pick({5, 30, 150})) {}

bool simulator::strikes(std::uint64_t fault_plan::* kind, std::uint64_t odds) {
  if (injected_.*kind == planned_.*kind || !dice_.one_in(odds * rarity_)) return false;
  ++(injected_.*kind);
  return true;
}

probe simulator::fault_point() {
  return [this](const event& /*seen*/) {
    if (strikes(&fault_plan::exceptions, 4)) throw std::runtime_error("injected");
  };
}

void simulator::feed(push_handle<event> handle, events records) {
  feeders_.push_back({std::move(handle), std::move(records)});
}

bool simulator::push_some() {
  bool any = false;
  for (feeder& each : feeders_) {
    for (auto left = 1 + dice_.below(20); left > 0 && each.handle.is_open(); --left, any = true) {
      if (each.next == each.records.size()) {
        each.handle.close();
      } else if (each.handle.try_push(each.records[each.next])) {
        ++each.next;
      } else {
        break;
      }
    }
  }
  return any;
}

summary simulator::run(const job& built) {
  const auto disk = std::make_shared<store>();
  options chosen = built.options;
  for (summary before;; chosen.threads = 1 + static_cast<std::uint32_t>(dice_.below(4))) {
    actors::job_spec spec = detail::prepare_launch(built.graph(), chosen);
    if (planned_.failed_saves + planned_.interruptions > 0) spec.store = disk;
    spec.resume_from = disk->durable;
    const actors::job_report report = process(*this, std::move(spec), *disk).run();
    if (report.failure) std::rethrow_exception(report.failure);
    summary total = summary::of(report);
    total.actor_restarts += before.actor_restarts;
    total.rollbacks += before.rollbacks;
    if (report.status == job_status::finished || (disk->durable && disk->durable->finished)) return total;
    before = total;
  }
}

}  // namespace weir::test
