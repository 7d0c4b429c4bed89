#pragma once

#include <exception>
#include <vector>

#include <caf/actor.hpp>
#include <caf/allowed_unsafe_message_type.hpp>

#include "weir/runtime/task/task.hpp"

namespace weir::actors {

// From task to task.

struct delivery {
  std::uint32_t channel = 0;
  runtime::envelope sent;
};

struct credit {
  std::uint32_t lane = 0;
  std::uint64_t sequence = 0;
};

/// A delivery from another process. Its envelope begins at `offset`.
struct encoded_delivery {
  std::uint32_t channel = 0;
  std::string bytes;
  std::size_t offset = 0;
};

/// Carries the same to tasks in other processes. Thread-safe.
class remote_edges {
 public:
  virtual void send(runtime::peer consumer, const runtime::envelope& sent) const = 0;
  virtual void acknowledge(runtime::peer producer, std::uint64_t sequence) const = 0;

 protected:
  ~remote_edges() = default;
};

// To a task.

/// The actors of all tasks in this process. The first one starts a task; later ones follow a restart.
struct wiring {
  std::vector<caf::actor> actors;
  std::shared_ptr<const remote_edges> remote;
};

/// These tasks of another process have new actors.
struct restarted_elsewhere {
  std::vector<runtime::task_id> tasks;
};

/// From a task to itself: it has something to do.
struct go_on {};

/// From a task to itself: a time that it asked for has come.
struct alarm {
  timestamp at;
};

/// From a task to itself: it has worked since it last measured its gauges.
struct gauges_due {};

/// From a connector's thread, or another source.
struct wake_up {};

// From a task to its supervisor.

struct snapshot_report {
  runtime::task_id task = 0;
  runtime::checkpoint_id id = 0;
  runtime::state_part part;
};

struct commit_report {
  runtime::task_id task = 0;
  runtime::checkpoint_id id = 0;
};

struct checkpoint_request {};

/// The task needs no more input.
struct input_ended {
  runtime::task_id task = 0;
};

/// Other processes should hear how far this one's sources are.
struct watermarks_moved {};

/// Comes before the down message, which cannot carry an exception.
struct failure_report {
  runtime::task_id task = 0;
  std::exception_ptr thrown;
};

}  // namespace weir::actors

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::actors::delivery)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::actors::credit)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::actors::wiring)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::actors::go_on)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::actors::alarm)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::actors::gauges_due)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::actors::wake_up)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::actors::snapshot_report)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::actors::commit_report)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::actors::failure_report)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::actors::encoded_delivery)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::actors::restarted_elsewhere)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::actors::checkpoint_request)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::actors::input_ended)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::actors::watermarks_moved)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::runtime::command)
