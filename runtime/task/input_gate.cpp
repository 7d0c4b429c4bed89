#include "weir/runtime/task/input_gate.hpp"

#include <algorithm>

namespace weir::runtime {

input_gate::input_gate(const task_plan& planned, ticks watermark)
    : in_turns_(planned.of->restores_order), watermarks_(in_turns_ ? 1 : planned.channels.size(), watermark) {
  for (const channel_plan& channel : planned.channels) channels_.push_back({&channel});
}

void input_gate::accept(std::uint32_t channel, envelope arrived) {
  channel_state& target = channels_[channel];
  if (arrived.sequence != target.received + 1) return;
  ++target.received;
  target.queue.push_back(std::move(arrived));
}

std::optional<gate_event> input_gate::next(task_host& host) {
  while (const auto index = choose()) {
    channel_state& channel = channels_[*index];
    envelope taken = std::move(channel.queue.front());
    channel.queue.pop_front();
    host.acknowledge(channel.planned->producer, taken.sequence);
    if (!in_turns_ || taken.ends_turn) cursor_ = (*index + 1) % channels_.size();
    if (auto event = consume(*index, std::move(taken))) return event;
  }
  return std::nullopt;
}

std::optional<std::size_t> input_gate::choose() {
  for (std::size_t offset = 0; offset < channels_.size(); ++offset) {
    const std::size_t index = (cursor_ + offset) % channels_.size();
    const channel_state& channel = channels_[index];
    if (channel.at_barrier || channel.ended) continue;
    if (!channel.queue.empty()) return index;
    if (in_turns_) break;
  }
  return std::nullopt;
}

std::optional<gate_event> input_gate::consume(std::size_t index, envelope taken) {
  channel_state& channel = channels_[index];
  const std::size_t feed = in_turns_ ? 0 : index;
  gate_event event{.what = taken.what, .from = channel.planned, .ends_turn = taken.ends_turn};
  switch (taken.what) {
    case envelope::kind::rows:
      watermarks_.merge(feed, taken.rows->marks, event.marks);
      event.rows = std::move(taken.rows);
      return event;
    case envelope::kind::idle:
      if (const auto advanced = watermarks_.set_idle(feed)) event.marks.push_back({0, *advanced});
      return event;
    case envelope::kind::barrier:
      channel.at_barrier = true;
      aligning_ = taken.checkpoint;
      break;
    case envelope::kind::end:
      channel.ended = true;
      break;
  }
  return passed_by_all();
}

std::optional<gate_event> input_gate::passed_by_all() {
  // A channel that has ended has passed every barrier to come.
  if (!std::ranges::all_of(channels_,
                           [](const channel_state& each) { return each.at_barrier || each.ended; })) {
    return std::nullopt;
  }
  if (!aligning_) return gate_event{.what = envelope::kind::end};
  for (channel_state& each : channels_) each.at_barrier = false;
  return gate_event{.what = envelope::kind::barrier, .checkpoint = *std::exchange(aligning_, std::nullopt)};
}

void input_gate::acknowledge_again(task_host& host) const {
  for (const channel_state& channel : channels_) {
    host.acknowledge(channel.planned->producer, channel.received - channel.queue.size());
  }
}

}  // namespace weir::runtime
