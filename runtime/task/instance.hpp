#pragma once

#include <optional>

#include "weir/runtime/checkpoint/checkpoint.hpp"
#include "weir/runtime/graph/plan.hpp"
#include "weir/runtime/task/call.hpp"

namespace weir::runtime {

/// One operator object with its context and the call that it is in. This is what a restart throws away.
class instance {
 public:
  instance(const stage& of, environment job, key_range keys);

  /// Takes over the parts that concern it.
  void restore(std::span<const state_part> parts, const field_layouts* layouts);

  /// Takes over from a failed twin, at one of its snapshots, and opens.
  void resume(const state_part& own);

  /// With `may_consume`, the operator may take the call's rows apart if nobody else has them.
  void begin(call next, bool may_consume);
  bool in_call() const { return call_.has_value(); }
  const call& current() const { return *call_; }

  /// Runs one round of the current call; its output is then in the outbox.
  step run_round();

  state_part snapshot(bool with_bytes);

  ticks next_tick() const { return operator_->next_tick(); }
  bool holds_rows() const { return operator_->holds_rows(); }
  state_gauges gauges() const { return operator_->gauges(); }
  operator_context& context() { return context_; }

 private:
  step dispatch();

  const stage& stage_;
  operator_context context_;
  std::unique_ptr<stream_operator> operator_;
  std::optional<call> call_;
  input input_;
  std::size_t last_snapshot_size_ = 0;
};

}  // namespace weir::runtime
