#pragma once

#include <random>

#include "pipelines.hpp"

namespace weir::test {

class dice {
 public:
  explicit dice(std::uint64_t seed) : bits_(seed) {}

  std::uint64_t below(std::uint64_t limit) { return bits_() % limit; }
  bool one_in(std::uint64_t odds) { return below(odds) == 0; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::mt19937_64 bits_;
};

/// How many faults of each kind are still to come.
struct fault_plan {
  std::uint64_t exceptions = 0;
  std::uint64_t kills = 0;
  std::uint64_t failed_saves = 0;
  /// The job is cancelled or stopped, and resumes from its store with another thread count.
  std::uint64_t interruptions = 0;
};

/// Runs a job's real actors on CAF's deterministic scheduler. The order of their turns, the clock, the
/// store's pace and every fault follow from the seed.
class simulator {
 public:
  simulator(std::uint64_t seed, fault_plan faults);

  /// For the job's user code: it throws now and then.
  probe fault_point();

  /// Pushes the records bit by bit while the job runs, and then closes the handle.
  void feed(push_handle<event> handle, events records);

  /// Runs to the end, and adds up the restarts of all runs. Throws if the job fails or hangs.
  summary run(const job& built);

  /// The faults that have happened.
  const fault_plan& injected() const { return injected_; }

 private:
  class process;
  class store;
  struct feeder {
    push_handle<event> handle;
    events records;
    std::size_t next = 0;
  };

  bool strikes(std::uint64_t fault_plan::* kind, std::uint64_t odds);
  bool push_some();

  dice dice_;
  fault_plan planned_;
  fault_plan injected_;
  std::uint64_t rarity_;
  std::vector<feeder> feeders_;
  timestamp now_{std::chrono::hours(1)};
};

}  // namespace weir::test
