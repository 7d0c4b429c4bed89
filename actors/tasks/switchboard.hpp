#pragma once

#include <mutex>
#include <shared_mutex>
#include <vector>

#include <caf/actor.hpp>
#include <caf/send.hpp>

#include "weir/actors/tasks/messages.hpp"

namespace weir::actors {

/// How threads outside the actor system reach a job's actors. They may outlive the system, so they hold this
/// rather than handles, and the supervisor disconnects it before it ends.
class switchboard {
 public:
  void connect(caf::actor supervisor, std::vector<caf::actor> tasks) {
    const std::scoped_lock lock(mutex_);
    supervisor_ = std::move(supervisor);
    tasks_ = std::move(tasks);
  }

  void wake(runtime::task_id task) const {
    const std::shared_lock lock(mutex_);
    if (task < tasks_.size() && tasks_[task]) caf::anon_send(tasks_[task], wake_up{});
  }

  /// False if it is not connected.
  template <class Message>
  bool tell_supervisor(Message message) const {
    const std::shared_lock lock(mutex_);
    if (supervisor_) caf::anon_send(supervisor_, std::move(message));
    return supervisor_ != nullptr;
  }

 private:
  mutable std::shared_mutex mutex_;
  caf::actor supervisor_;
  std::vector<caf::actor> tasks_;
};

}  // namespace weir::actors
