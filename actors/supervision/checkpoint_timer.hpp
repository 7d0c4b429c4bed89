#pragma once

#include <functional>
#include <set>

#include "weir/actors/engine/job_events.hpp"
#include "weir/actors/engine/job_spec.hpp"

namespace weir::actors {

/// Notes where the time of the current checkpoint goes, and publishes each change.
class checkpoint_timer {
 public:
  checkpoint_timer(const job_spec& spec, std::function<void(const checkpoint_record&)> publish)
      : spec_(spec), publish_(std::move(publish)) {}

  void begin_attempt() { finished_.clear(); }
  void begin(runtime::checkpoint_id id);
  void snapshot_taken(runtime::task_id from, runtime::checkpoint_id id);
  void begin_saving(const runtime::checkpoint& taken);
  void awaits_commit_of(runtime::task_id task);
  /// Does nothing once the checkpoint is over.
  void enter(checkpoint_phase next);

 private:
  void note_if_complete(const runtime::stage& of);

  const job_spec& spec_;
  std::function<void(const checkpoint_record&)> publish_;
  checkpoint_record current_{.phase = checkpoint_phase::complete};
  std::set<runtime::task_id> finished_;
  std::set<runtime::task_id> reported_;
};

}  // namespace weir::actors
