#pragma once

#include <deque>

#include "weir/runtime/task/input_gate.hpp"
#include "weir/runtime/task/instance.hpp"
#include "weir/runtime/task/replay_log.hpp"
#include "weir/runtime/task/task.hpp"

namespace weir::runtime {

/// Drives one operator through its life: it picks the next call, routes the output and takes snapshots.
class operator_task final : public task {
 public:
  explicit operator_task(const task_setup& setup);

  void deliver(std::uint32_t channel, envelope&& arrived) override {
    gate_.accept(channel, std::move(arrived));
  }
  void obey(command order) override;
  bool restart() override;
  void acknowledge_again(task_host& host) override { gate_.acknowledge_again(host); }
  bool is_encoding_snapshot() const override { return is_encoding_snapshot_; }

 private:
  next_turn work(task_host& host, timestamp now) override;
  const counters& counts() const override { return operator_ ? operator_->context().counts : start_counts_; }
  void measure(task_gauges& to) override;
  bool waits_for_the_outside() const override { return waiting_; }

  void start(task_host& host, timestamp now);
  void request_barrier_if_due(ticks now);
  void rebuild();
  void replay();
  bool begin_next_call(task_host& host, ticks now);
  void begin_call(call next, std::size_t row_bytes = 0);
  step run_round(task_host& host, timestamp now);
  void after_call(task_host& host, call::kind what, checkpoint_id checkpoint, timestamp now);
  void take_snapshot(task_host& host, checkpoint_id id, timestamp now);
  void trim_log(timestamp now);

  const stage& stage_;
  run_settings settings_;
  environment job_;
  restored_state start_;
  counters start_counts_;
  key_range keys_;
  ticks start_watermark_;

  input_gate gate_;
  replay_log log_;
  std::unique_ptr<instance> operator_;
  /// Stands in for the rows when only the watermark moves.
  batch_ptr no_rows_;
  std::deque<checkpoint_id> commits_;
  std::uint64_t snapshot_bytes_ = 0;
  duration snapshot_time_{};
  std::atomic<bool> is_encoding_snapshot_ = false;

  bool started_ = false;
  bool can_verify_output_ = true;
  bool waiting_ = false;
  bool tick_wanted_ = false;
  ticks barrier_due_ = max_time;
  bool just_ticked_ = false;
  bool turn_ends_ = false;
  bool finished_ = false;
  /// The failure, if any, left more than the operator in an unknown state.
  bool beyond_restart_ = false;
};

}  // namespace weir::runtime
