#pragma once

#include <deque>

#include "weir/runtime/task/instance.hpp"
#include "weir/runtime/task/split_set.hpp"
#include "weir/runtime/time/watermark_merger.hpp"

namespace weir::runtime {

/// Reads its share of a source's splits in turn, and gives each its watermark.
class source_task final : public task {
 public:
  /// Opens the splits, so input that does not match the stored positions is refused here.
  source_task(const task_setup& setup, std::shared_ptr<alignment_group> group);

  void obey(command order) override { commands_.push_back(order); }

 private:
  next_turn work(task_host& host, timestamp now) override;
  const counters& counts() const override { return counts_; }
  void measure(task_gauges& to) override;
  bool is_paused() const override { return paused_; }

  next_turn take_turn(task_host& host, timestamp now);
  void start(task_host& host);
  void discover_splits(task_host& host);
  bool carry_out(task_host& host, command order);
  bool halt_splits();
  bool read_next(task_host& host, timestamp now);
  void read_from(task_host& host, std::size_t index, timestamp now);
  void run_steps(task_host& host);
  void feed_step(std::size_t step_index, batch_ptr rows, task_host& host);
  void emit(task_host& host, std::size_t index, batch_ptr rows);
  void emit_watermark(task_host& host, std::size_t index, ticks watermark);
  void confirm_first_timestamp(task_host& host, std::size_t index);
  bool is_stray_split(std::size_t index);
  void finish_split(task_host& host, std::size_t index);
  void release_watermark(task_host& host, std::size_t index);
  void set_idle(task_host& host, std::size_t index);
  void send_watermark(task_host& host, ticks watermark);
  std::optional<timestamp> watch_quiet_splits(task_host& host, timestamp now);
  bool align();
  void take_snapshot(task_host& host, checkpoint_id id);

  const stage& stage_;
  environment job_;
  watermark_policy policy_;
  counters counts_;
  batch_pool pool_;

  split_set splits_;
  /// The split whose rows are in the steps, or that was read last.
  std::size_t current_ = 0;
  std::vector<std::unique_ptr<instance>> steps_;
  watermark_merger watermarks_;
  std::vector<mark> merged_;

  std::shared_ptr<alignment_group> group_;
  std::size_t group_member_ = 0;
  ticks group_watermark_ = max_time;
  ticks reported_watermark_ = max_time;
  /// Set while all splits that have rows are too far ahead.
  std::optional<ticks> awaited_watermark_;

  std::deque<command> commands_;
  std::optional<timestamp> blocked_since_;
  ticks now_ = 0;
  bool started_ = false;
  bool paused_ = false;
  bool halted_ = false;
  bool draining_ = false;
  /// How many splits in a row have finished with a single timestamp beyond the horizon.
  std::size_t stray_split_count_ = 0;
  bool finished_ = false;
};

}  // namespace weir::runtime
