#include "weir/runtime/task/stepper.hpp"

#include <condition_variable>

namespace weir::runtime {

/// Wake-ups come from connectors' threads too.
struct stepper::wake_list {
  std::mutex mutex;
  std::condition_variable changed;
  std::vector<task_id> woken;
  std::vector<task_id> sated;
};

class stepper::host final : public task_host {
 public:
  host(stepper& owner, task_id own) : owner_(owner), own_(own) {}

  void send(peer consumer, envelope sent) override {
    (*owner_.tasks_)[consumer.task].deliver(consumer.index, std::move(sent));
    owner_.turns_[consumer.task].at_once = true;
  }
  void acknowledge(peer producer, std::uint64_t sequence) override {
    (*owner_.tasks_)[producer.task].outputs().acknowledge(producer.index, sequence);
    owner_.turns_[producer.task].at_once = true;
  }
  void snapshot_taken(checkpoint_id id, state_part part) override {
    owner_.collector_->add(own_, id, std::move(part));
  }
  void committed(checkpoint_id /*id*/) override { --owner_.awaited_commits_; }

 private:
  stepper& owner_;
  task_id own_;
};

stepper::stepper(std::shared_ptr<const plan> planned, const run_settings& settings, timestamp now)
    : settings_(settings), now_(now) {
  restore(std::move(planned), nullptr);
}

stepper::~stepper() = default;

void stepper::restore(std::shared_ptr<const plan> planned, std::shared_ptr<const checkpoint> stored) {
  tasks_.reset();
  wakes_ = std::make_shared<wake_list>();
  const auto wake = [wakes = wakes_](task_id id) {
    const std::scoped_lock lock(wakes->mutex);
    wakes->woken.push_back(id);
    wakes->changed.notify_one();
  };
  const auto end_input = [wakes = wakes_](task_id id) {
    const std::scoped_lock lock(wakes->mutex);
    wakes->sated.push_back(id);
  };
  awaited_commits_ = 0;
  for (const task_plan& each : planned->tasks()) awaited_commits_ += stored && !each.of->is_source() ? 1 : 0;
  collector_ = std::make_unique<checkpoint_collector>(*planned);
  tasks_ = std::make_unique<attempt>(std::move(planned), settings_, std::move(stored),
                                     attempt_hooks{wake, [] {}, end_input});
  turns_.assign(tasks_->size(), {.at_once = true});
}

void stepper::settle() {
  for (bool any_ran = true; any_ran;) {
    {
      const std::scoped_lock lock(wakes_->mutex);
      for (const task_id id : std::exchange(wakes_->woken, {})) {
        (*tasks_)[id].wake();
        turns_[id].at_once = true;
      }
      for (const task_id id : std::exchange(wakes_->sated, {})) {
        for (const task_id source : tasks_->planned().sources_feeding_only(id))
          order(source, {command::kind::drain});
      }
    }
    any_ran = false;
    for (task_id id = 0; id < tasks_->size(); ++id) {
      if (!turns_[id].at_once && turns_[id].at.value_or(timestamp::max()) > now_) continue;
      host way_out(*this, id);
      turns_[id] = (*tasks_)[id].run(way_out, now_);
      if (!turns_[id].at_once) (*tasks_)[id].outputs().flush_where_unhindered(way_out);
      any_ran = true;
    }
  }
}

void stepper::settle_until(const std::function<bool()>& reached) {
  for (settle(); !reached(); settle()) {
    std::unique_lock lock(wakes_->mutex);
    wakes_->changed.wait(lock, [&] { return !wakes_->woken.empty(); });
  }
}

void stepper::advance_to(timestamp target) {
  for (settle(); now_ < target; settle()) {
    now_ = target;
    for (const next_turn& turn : turns_) now_ = std::min(now_, turn.at.value_or(target));
  }
}

void stepper::run_to_end() {
  settle_until([&] { return collector_->all_finished(); });
  if (settings_.checkpointed) take_checkpoint();
}

void stepper::order(task_id to, command what) {
  (*tasks_)[to].obey(what);
  turns_[to].at_once = true;
}

std::shared_ptr<const checkpoint> stepper::take_checkpoint() {
  collector_->begin(++last_checkpoint_);
  for (task_id id = 0; id < tasks_->size(); ++id) order(id, {command::kind::checkpoint, last_checkpoint_});
  std::optional<checkpoint> taken;
  settle_until([&] { return (taken = collector_->take_complete()).has_value(); });
  awaited_commits_ += tasks_->size();
  for (task_id id = 0; id < tasks_->size(); ++id)
    order(id, {command::kind::commit, collector_->commit_id(id)});
  settle_until([&] { return awaited_commits_ == 0; });
  return std::make_shared<const checkpoint>(std::move(*taken));
}

}  // namespace weir::runtime
