#include "weir/actors/engine/scheduler.hpp"

#include <deque>

#include <caf/actor_system_config.hpp>
#include <caf/detail/set_thread_name.hpp>
#include <caf/detail/thread_safe_actor_clock.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/scheduler/abstract_coordinator.hpp>
#include <fmt/core.h>

#include "weir/runtime/core/thread.hpp"

namespace weir::actors {
namespace {

using steady_clock = std::chrono::steady_clock;

/// The actors that wait for one worker, and that worker's place to sleep.
class alignas(64) run_queue {
 public:
  void push(caf::resumable* job) {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(job);
    has_jobs_ = true;
  }

  /// Null if there is none.
  caf::resumable* pop() {
    if (!has_jobs_) return nullptr;
    const std::scoped_lock lock(mutex_);
    if (jobs_.empty()) return nullptr;
    caf::resumable* job = jobs_.front();
    jobs_.pop_front();
    if (jobs_.empty()) has_jobs_ = false;
    return job;
  }

  void prepare_to_sleep() { asleep_ = true; }
  void sleep() {
    std::unique_lock lock(mutex_);
    woken_.wait(lock, [this] { return !asleep_; });
  }
  /// Of all who call this for one sleep, the worker included, one gets true.
  bool end_sleep() { return asleep_ && asleep_.exchange(false); }
  void notify() {
    // The worker is either before its test of `asleep_` or waiting.
    mutex_.lock();
    mutex_.unlock();
    woken_.notify_one();
  }

  /// When its worker last took a job.
  std::atomic<steady_clock::time_point> turn_began{};
  /// The worker whose queue its own has last looked at.
  std::size_t watched = 0;

 private:
  std::mutex mutex_;
  std::condition_variable woken_;
  std::deque<caf::resumable*> jobs_;
  std::atomic<bool> has_jobs_ = false;
  std::atomic<bool> asleep_ = false;
};

/// Each actor has a home worker, so its state stays in one core's cache. A stage's actors are spawned in a
/// row, which gives each worker one of them. A worker with nothing to do takes from the others before it
/// sleeps.
class queue_scheduler final : public caf::scheduler::abstract_coordinator {
 public:
  /// All threads start here, since an actor system cannot unwind from an exception in `start`.
  queue_scheduler(caf::actor_system& system, std::size_t worker_count)
      : abstract_coordinator(system), queues_(worker_count) {
    try {
      workers_.reserve(worker_count);
      for (std::size_t index = 0; index < worker_count; ++index) {
        workers_.push_back(runtime::start_thread(fmt::format("worker {} of {}", index + 1, worker_count),
                                                 [this, index] { run_worker(index); }));
      }
      clock_thread_ = runtime::start_thread("the timers", [this] { clock_.run_dispatch_loop(); });
    } catch (...) {
      join_threads();
      throw;
    }
  }
  queue_scheduler(const queue_scheduler&) = delete;
  queue_scheduler& operator=(const queue_scheduler&) = delete;
  ~queue_scheduler() override { join_threads(); }

  /// CAF's own printer takes a thread. This one ends at once, which discards what is sent to it.
  void start() override {
    utility_actors_[printer_id] = system().spawn<caf::event_based_actor, caf::hidden>();
  }

  void stop() override { join_threads(); }

  void enqueue(caf::resumable* job) override {
    const auto* actor = dynamic_cast<caf::abstract_actor*>(job);
    const std::size_t home = actor == nullptr ? 0 : actor->id();
    get_queue(home).push(job);
    wake_one(home);
  }

  caf::actor_clock& clock() noexcept override { return clock_; }

 private:
  class worker_context final : public caf::execution_unit {
   public:
    explicit worker_context(queue_scheduler& owner) : execution_unit(&owner.system()), owner_(owner) {}
    void exec_later(caf::resumable* job) override { owner_.enqueue(job); }

   private:
    queue_scheduler& owner_;
  };

  void join_threads() {
    stopping_ = true;
    for (run_queue& queue : queues_) wake(queue);
    workers_.clear();
    for (run_queue& queue : queues_) {
      while (caf::resumable* job = queue.pop()) cleanup_and_release(job);
    }
    utility_actors_ = {};
    if (!clock_thread_.joinable()) return;
    clock_.cancel_dispatch_loop();
    clock_thread_.join();
  }

  void run_worker(std::size_t index) {
    // Without a limit, an actor that sends to itself never gives up its worker.
    constexpr std::size_t max_messages_per_resume = 256;
    caf::detail::set_thread_name("weir.worker");
    worker_context context(*this);
    while (caf::resumable* job = dequeue(index)) {
      if (job->resume(&context, max_messages_per_resume) == caf::resumable::resume_later) {
        // Nobody need be woken, as this worker takes a job next.
        queues_[index].push(job);
      } else {
        intrusive_ptr_release(job);
      }
    }
  }

  /// Null once the scheduler is stopping and has no job left.
  caf::resumable* dequeue(std::size_t index) {
    run_queue& own = queues_[index];
    caf::resumable* job = take_stranded(own);
    while (job == nullptr && (job = take_any(index)) == nullptr) {
      ++sleeper_count_;
      own.prepare_to_sleep();
      // Whoever has pushed since the last look either shows in this one or sees that we sleep.
      job = take_any(index);
      if (job == nullptr) {
        if (stopping_) return nullptr;
        own.sleep();
      } else if (own.end_sleep()) {
        --sleeper_count_;
      } else {
        // That call was for another job.
        wake_one(index);
      }
    }
    own.turn_began.store(steady_clock::now(), std::memory_order_relaxed);
    return job;
  }

  run_queue& get_queue(std::size_t index) { return queues_[index % queues_.size()]; }

  /// False if the queue's worker was awake.
  bool wake(run_queue& queue) {
    if (!queue.end_sleep()) return false;
    --sleeper_count_;
    queue.notify();
    return true;
  }

  void wake_one(std::size_t preferred) {
    for (std::size_t offset = 0; offset < queues_.size() && sleeper_count_ > 0; ++offset) {
      if (wake(get_queue(preferred + offset))) return;
    }
  }

  caf::resumable* take_any(std::size_t index) {
    for (std::size_t offset = 0; offset < queues_.size(); ++offset) {
      if (caf::resumable* job = get_queue(index + offset).pop()) return job;
    }
    return nullptr;
  }

  /// A user's function can hold its worker for any time, while no other runs out of work.
  caf::resumable* take_stranded(run_queue& own) {
    constexpr auto long_turn = std::chrono::milliseconds(2);
    run_queue& other = get_queue(++own.watched);
    const bool stuck = steady_clock::now() - other.turn_began.load(std::memory_order_relaxed) > long_turn;
    return stuck ? other.pop() : nullptr;
  }

  std::vector<run_queue> queues_;
  std::atomic<bool> stopping_ = false;
  std::vector<std::jthread> workers_;
  std::jthread clock_thread_;
  /// Spares a search for a sleeping worker while all are busy.
  alignas(64) std::atomic<std::size_t> sleeper_count_ = 0;
  alignas(64) caf::detail::thread_safe_actor_clock clock_;
};

}  // namespace

void use_worker_queues(caf::actor_system_config& config, std::uint32_t threads) {
  config.module_factories.emplace_back([threads](caf::actor_system& system) -> caf::actor_system::module* {
    return new queue_scheduler(system, threads);
  });
  config.set("scheduler.max-threads", threads);
}

}  // namespace weir::actors
