#pragma once

#include "weir/runtime/checkpoint/checkpoint.hpp"
#include "weir/runtime/graph/plan.hpp"

namespace weir::runtime {

/// What travels from one task to another, in order.
struct envelope {
  enum class kind : std::uint8_t {
    rows,
    /// The producer has stopped holding the watermark back, until its next rows.
    idle,
    barrier,
    end,
  };
  kind what = kind::rows;
  batch_ptr rows{};
  checkpoint_id checkpoint = 0;
  /// Around a dealt stage: what follows comes through the next instance.
  bool ends_turn = false;
  /// Counts from 1 on each channel.
  std::uint64_t sequence = 0;
};

/// A task's way out: an actor, or the test harness.
class task_host {
 public:
  virtual void send(peer consumer, envelope sent) = 0;

  /// Returns credit: everything up to `sequence` has left the channel's queue.
  virtual void acknowledge(peer producer, std::uint64_t sequence) = 0;

  /// With `end_of_job`, the task has finished; the part has no bytes unless the job takes checkpoints.
  virtual void snapshot_taken(checkpoint_id id, state_part part) = 0;

  virtual void committed(checkpoint_id id) = 0;

 protected:
  ~task_host() = default;
};

}  // namespace weir::runtime
