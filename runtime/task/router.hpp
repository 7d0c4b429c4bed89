#pragma once

#include <span>
#include <vector>

#include "weir/runtime/task/key_sampler.hpp"
#include "weir/runtime/task/lane.hpp"
#include "weir/runtime/task/shuffler.hpp"

namespace weir::runtime {

/// A task's outgoing edges. It gathers rows into full batches per consumer and tracks their credit.
class router {
 public:
  router(const task_plan& planned, std::size_t batch_limit, bool keeps_sent);

  /// Throws job_error, naming the consumer, if its key function or aggregate throws.
  void route(task_host& host, std::size_t port, batch_ptr rows);

  /// Sends all that is held, then `signal` on every lane.
  void announce(task_host& host, const envelope& signal);

  /// Tells every consumer whether this task holds the watermark back, if that has changed.
  void set_idle(task_host& host, bool idle);

  /// In a dealt stage: all output of the current turn has been routed.
  void end_turn(task_host& host, bool idle);

  /// Sends the part-filled batches whose consumers have nothing of ours left to do, and counts them. So
  /// batches fill up under load and leave at once when there is none.
  std::size_t flush_where_unhindered(task_host& host);
  bool holds_batches() const;

  void acknowledge(std::uint32_t lane_index, std::uint64_t sequence) {
    lanes_[lane_index].acknowledge(sequence);
  }

  /// Repeats what `consumer` has not acknowledged.
  void send_again(task_host& host, task_id consumer) const;

  bool blocked() const;

  /// Fills in the watermark, the idleness, the batches and the routes.
  void measure(task_gauges& to);

 private:
  struct route_state {
    const route_plan* planned;
    std::span<lane> lanes;
    batch_pool pool;
    std::size_t full_size;
    std::unique_ptr<combiner> combines;
    /// For a dealt consumer: whose turn it is, and the last watermark that any of them got.
    std::size_t turn = 0;
    ticks watermark = min_time;
    key_sampler keys{};
  };

  void send_along(task_host& host, route_state& route, batch_ptr rows);
  void shuffle(task_host& host, route_state& route, batch_ptr rows);
  void release(task_host& host, route_state& route);
  static void forward(task_host& host, const route_state& route, lane& target, batch_ptr rows);
  static void deal(task_host& host, route_state& route, envelope dealt);

  std::vector<lane> lanes_;
  std::vector<route_state> routes_;
  shuffler shuffler_;
  buffer<key_hash> hashes_;
  bool idle_ = false;
  ticks last_watermark_ = min_time;
};

}  // namespace weir::runtime
