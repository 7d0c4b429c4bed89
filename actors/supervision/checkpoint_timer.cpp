#include "weir/actors/supervision/checkpoint_timer.hpp"

namespace weir::actors {

void checkpoint_timer::begin(runtime::checkpoint_id id) {
  current_ = {.id = id, .started = std::chrono::system_clock::now()};
  reported_ = finished_;
  for (const runtime::stage& each : spec_.planned->stages()) note_if_complete(each);
  publish_(current_);
}

void checkpoint_timer::snapshot_taken(runtime::task_id from, runtime::checkpoint_id id) {
  if (id == runtime::end_of_job) finished_.insert(from);
  if (current_.phase != checkpoint_phase::collecting) return;
  reported_.insert(from);
  note_if_complete(*spec_.planned->tasks()[from].of);
}

void checkpoint_timer::note_if_complete(const runtime::stage& of) {
  for (std::uint32_t i = 0; i < of.instances; ++i) {
    if (!reported_.contains(of.first_task + i)) return;
  }
  current_.extend_to(std::chrono::system_clock::now());
  current_.snapshot_after.emplace(of.id, current_.collecting);
  publish_(current_);
}

void checkpoint_timer::begin_saving(const runtime::checkpoint& taken) {
  if (!current_.under_way()) return;
  for (const auto& entry : taken.operators) {
    for (const runtime::state_part& part : entry.second.parts) current_.bytes += part.bytes->size();
  }
  enter(checkpoint_phase::saving);
}

void checkpoint_timer::awaits_commit_of(runtime::task_id task) {
  current_.last_to_commit = spec_.planned->tasks()[task].of->id;
  enter(checkpoint_phase::committing);
}

void checkpoint_timer::enter(checkpoint_phase next) {
  if (!current_.under_way()) return;
  current_.extend_to(std::chrono::system_clock::now());
  current_.phase = next;
  publish_(current_);
}

}  // namespace weir::actors
