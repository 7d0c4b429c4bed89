#pragma once

#include <memory>
#include <optional>

#include "weir/api/job/summary.hpp"
#include "weir/api/monitor/metrics.hpp"

namespace weir {
namespace detail {
class running_job;
}

/// A running job. All calls are thread-safe. Destroying the handle cancels the job and waits for its threads.
class [[nodiscard]] job_handle {
 public:
  /// `cancels_on_stop` is for a job that can neither store a checkpoint nor drain.
  job_handle(std::unique_ptr<detail::running_job> running,
             std::vector<std::shared_ptr<runtime::source>> sources, bool cancels_on_stop = false);
  job_handle(job_handle&& other) noexcept;
  job_handle& operator=(job_handle&& other) noexcept;
  ~job_handle();

  /// Waits for the end. Throws the job's error if it failed.
  summary wait() const;

  /// The same, but gives up after `patience`.
  std::optional<summary> wait_for(duration patience) const;

  /// Ends the input here, fires the open windows, and waits.
  summary drain() const;

  /// Takes a last checkpoint, leaves the open windows in it, and waits. With no checkpoint directory it
  /// drains, or cancels a job with SQL in batch mode.
  summary stop() const;

  /// Drops all work in progress, and waits.
  summary cancel() const;

  /// Asks for `drained`, `stopped` or `cancelled` without waiting.
  void request_end(job_status how) const;

  /// Waits until a checkpoint is stored under this name, where it is never pruned.
  void savepoint(const std::string& name) const;

  /// The figures so far. Never throws the job's error.
  summary current() const;

  /// The figures of each operator and shard, and the diagnoses.
  job_metrics metrics() const;

  /// Where `options::monitor` serves them, for as long as this handle lives; empty without it.
  std::string monitor_url() const;

  /// The share of the input that has been read, if every source knows its own.
  std::optional<double> progress() const;

 private:
  /// Null if the job had finished before.
  std::unique_ptr<detail::running_job> running_;
  std::vector<std::shared_ptr<runtime::source>> sources_;
  bool cancels_on_stop_;
};

}  // namespace weir
