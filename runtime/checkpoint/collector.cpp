#include "weir/runtime/checkpoint/collector.hpp"

#include <algorithm>

#include "weir/runtime/checkpoint/compatibility.hpp"

namespace weir::runtime {

void checkpoint_collector::begin(checkpoint_id id) {
  last_id_ = id;
  collecting_ = true;
}

void checkpoint_collector::add(task_id from, checkpoint_id id, state_part part) {
  (id == end_of_job ? slots_[from].at_end : slots_[from].at_barrier) = std::move(part);
}

std::optional<checkpoint> checkpoint_collector::take_complete() {
  if (!collecting_ ||
      !std::ranges::all_of(slots_, [](const slot& each) { return each.at_barrier || each.at_end; })) {
    return std::nullopt;
  }
  collecting_ = false;
  checkpoint whole{.id = last_id_, .finished = false, .operators = {}};
  for (const stage& each : plan_.stages()) {
    operator_state& state = whole.operators[each.id] = describe_state(each);
    for (slot& from : std::span(slots_).subspan(each.first_task, each.instances)) {
      from.stood_in = !from.at_barrier;
      state.parts.push_back(from.stood_in ? *from.at_end : *std::exchange(from.at_barrier, std::nullopt));
    }
  }
  return whole;
}

bool checkpoint_collector::all_finished() const {
  return std::ranges::all_of(slots_, [](const slot& each) { return each.at_end.has_value(); });
}

}  // namespace weir::runtime
