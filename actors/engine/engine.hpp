#pragma once

#include <future>
#include <memory>

#include "weir/actors/engine/job_spec.hpp"
#include "weir/actors/engine/job_state.hpp"
#include "weir/actors/engine/stop_watchdog.hpp"

namespace weir::actors {

/// One running job, with an actor system of its own. Thread-safe. Destroying it cancels and joins the job.
class engine {
 public:
  /// Throws if the job cannot start from its checkpoint or its input.
  explicit engine(job_spec spec);
  engine(const engine&) = delete;
  engine& operator=(const engine&) = delete;
  ~engine();

  const job_state& state() const { return *state_; }
  std::shared_ptr<const job_state> shared_state() const { return state_; }

  /// Asks for `drained`, `stopped` or `cancelled`. A stop fails the job if it exceeds
  /// `job_spec::stop_timeout`.
  void request_end(job_status how);

  /// Ready once the savepoint is durable; it holds an error if that failed or the job ended first.
  std::future<void> take_savepoint(std::string name);

 private:
  struct system;

  std::shared_ptr<job_state> state_;
  stop_watchdog watchdog_;
  std::unique_ptr<system> system_;
};

}  // namespace weir::actors
