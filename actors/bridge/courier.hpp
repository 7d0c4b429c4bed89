#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include <caf/actor.hpp>
#include <caf/message.hpp>

namespace weir::actors {

/// Takes one request at a time to an actor of the user's own system. It outlives a sink's instances, so that
/// a rollback neither overtakes a message nor forgets that one was refused.
class courier : public std::enable_shared_from_this<courier> {
 public:
  explicit courier(caf::actor receiver);

  /// Whether the last message has been answered; if not, `wake` is called when it is. Throws if the answer
  /// was an error.
  bool ready(const std::function<void()>& wake);

  void send(caf::message content);

 private:
  void answered(std::optional<std::string> failure);

  caf::actor receiver_;
  std::mutex mutex_;
  bool busy_ = false;
  std::optional<std::string> failure_;
  std::function<void()> wake_;
};

}  // namespace weir::actors
