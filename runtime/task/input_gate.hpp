#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "weir/runtime/task/host.hpp"
#include "weir/runtime/time/watermark_merger.hpp"

namespace weir::runtime {

/// The next thing for an operator to consume.
struct gate_event {
  /// A barrier or the end comes once, when all channels have reached it.
  envelope::kind what = envelope::kind::rows;
  /// Null if only the watermark has moved.
  batch_ptr rows{};
  std::vector<mark> marks{};
  const channel_plan* from = nullptr;
  checkpoint_id checkpoint = 0;
  bool ends_turn = false;
};

/// A task's incoming channels: it queues them, merges their watermarks and aligns their barriers.
class input_gate {
 public:
  input_gate(const task_plan& planned, ticks watermark);

  /// Drops whatever is not next in sequence: around a restart, envelopes come twice or after a gap.
  void accept(std::uint32_t channel, envelope arrived);

  std::optional<gate_event> next(task_host& host);

  void acknowledge_again(task_host& host) const;

  bool idle() const { return watermarks_.idle(); }

 private:
  struct channel_state {
    const channel_plan* planned;
    std::deque<envelope> queue{};
    std::uint64_t received = 0;
    bool at_barrier = false;
    bool ended = false;
  };

  std::optional<std::size_t> choose();
  std::optional<gate_event> consume(std::size_t index, envelope taken);
  std::optional<gate_event> passed_by_all();

  std::vector<channel_state> channels_;
  /// The channels carry one ordered stream between them, turn by turn.
  bool in_turns_;
  watermark_merger watermarks_;
  std::size_t cursor_ = 0;
  std::optional<checkpoint_id> aligning_;
};

}  // namespace weir::runtime
