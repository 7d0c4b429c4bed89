#pragma once

#include "weir/runtime/relational/process_node.hpp"

namespace weir::runtime::relational {

/// Whether an operator's state covers all rows that its readers hold.
struct input_history {
  /// The processing time at which the first key may expire. `min_time` if the job read input before the
  /// operator was added to it.
  ticks complete_until = max_time;

  bool has_missed_input() const { return complete_until == min_time; }
  bool is_complete(const row_context& call) const {
    return to_ticks(call.processing_time()) < complete_until;
  }
};

/// Runs a keyed process function that needs its `input_history`, and stores that before the keyed state.
template <class Function>
class history_tracking final : public stream_operator {
  using process = keyed_process<change, Function, void, row_input>;

 public:
  history_tracking(operator_context& context, Function function, ticks lifetime)
      : stream_operator(context),
        lifetime_(lifetime),
        process_(context, one_input{}, attach(std::move(function)), get_expiry(lifetime)) {}

  static node make(node_kind kind, Function function, ticks lifetime) {
    node made =
        keyed_node<history_tracking>(std::move(kind), 1, &process::describe, std::move(function), lifetime);
    made.state->requires_history = made.is_transparent = true;
    return made;
  }

  void open() override { process_.open(); }

  step take(input& in) override {
    if (lifetime_ > 0 && in.rows->size() > 0)
      history_.complete_until = std::min(history_.complete_until, saturating_add(context().now, lifetime_));
    return process_.take(in);
  }

  ticks next_tick() const override { return process_.next_tick(); }
  step on_tick() override { return process_.on_tick(); }
  state_gauges gauges() const override { return process_.gauges(); }

  void snapshot(byte_writer& out) override {
    out.write(history_.complete_until);
    process_.snapshot(out);
  }

  void restore(std::span<byte_reader> parts) override {
    for (byte_reader& in : parts)
      history_.complete_until =
          std::min(history_.complete_until, in.rest().empty() ? min_time : in.read<ticks>());
    process_.restore(parts);
  }

 private:
  Function attach(Function function) {
    function.history = &history_;
    if constexpr (requires { function.notify; }) function.notify = context().job.notify;
    return function;
  }

  ticks lifetime_;
  input_history history_;
  process process_;
};

}  // namespace weir::runtime::relational
