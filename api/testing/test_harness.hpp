#pragma once

#include <memory>

#include "weir/api/connectors/sources.hpp"
#include "weir/api/job/job.hpp"

namespace weir {
namespace runtime {
class stepper;
}

/// Runs a job on the calling thread, under a clock that only the test moves. Each call returns once it has
/// taken full effect, so outputs can be read straight after it. Failures throw job_error.
///
/// `job.options.threads` is the number of shards, 1 by default. With `job.options.supervise`, sinks hold
/// their output until `checkpoint`, `restore` or `finish`, as in a real job.
class test_harness {
 public:
  explicit test_harness(const job& tested, timestamp clock = {});
  test_harness(const test_harness&) = delete;
  test_harness& operator=(const test_harness&) = delete;
  ~test_harness();

  template <class T>
  void push(const push_handle<T>& input, std::type_identity_t<T> record) {
    require_taken(input.push(std::move(record)));
  }

  template <class T>
  void watermark(const push_handle<T>& input, timestamp time) {
    require_taken(input.watermark(time));
  }

  template <class T>
  void close(const push_handle<T>& input) {
    input.close();
    settle();
  }

  /// Moves processing time on, through each timer and timeout on the way.
  void advance_clock(duration by);
  timestamp now() const;

  /// Takes in what was pushed to a handle directly, in batches as large as it came.
  void settle();

  /// Closes the push handles and runs all input to its end.
  summary finish();

  /// These need `job.options.supervise`. `restore` takes a checkpoint, throws every operator away, and
  /// rebuilds it from that, with `shards` shards if given.
  void checkpoint();
  void restore(std::optional<std::uint32_t> shards = {});

  summary current() const;

 private:
  void require_taken(bool taken);
  void require_supervision() const;

  runtime::graph graph_;
  options options_;
  std::unique_ptr<runtime::stepper> stepper_;
};

}  // namespace weir
