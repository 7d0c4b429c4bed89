#pragma once

#include <span>

#include "weir/runtime/core/option_names.hpp"
#include "weir/runtime/graph/graph.hpp"

namespace weir {

/// A record that a server refuses for good, such as one that breaks a constraint.
struct rejected_record {
  /// Such as the table.
  std::string destination;
  std::string cause;
  /// The record as it was sent.
  std::string text;
};
WEIR_RECORD(rejected_record, destination, cause, text)

enum class delivery : std::uint8_t {
  /// Records are sent at once, and a checkpoint waits until they are acknowledged.
  at_least_once,
  /// Records wait in the checkpoint, and are then published in one transaction with a marker.
  exactly_once,
};

namespace runtime {

class remote_link;

/// Records in the form that a destination takes.
using chunk = std::string;

/// What a transaction stores beside its records: how many chunks a writer has published in its life.
struct publication_marker {
  std::string writer;
  std::uint64_t before = 0;
  std::uint64_t after = 0;
};

/// One connection to where a sink's records go. Its calls block, on the sink's own thread. After one of them
/// has thrown `outage`, it is replaced with a new one.
class destination {
 public:
  /// Takes a record that is refused for good, before the others are committed. It throws if none may be lost.
  using rejection_handler = std::function<void(const std::string& cause, std::string_view record)>;

  destination() = default;
  destination(const destination&) = delete;
  destination& operator=(const destination&) = delete;
  virtual ~destination() = default;

  /// Settles any transaction that an earlier connection of this writer left open, and returns the writer's
  /// marker, or 0. It comes before any `publish` with a marker.
  virtual std::uint64_t claim(const std::string& /*writer*/) { return 0; }

  /// Returns once the server has the records. With a marker, it has both or neither.
  virtual void publish(std::span<const chunk> chunks, const publication_marker* marker,
                       const rejection_handler& reject) = 0;
};

struct remote_sink_options {
  node_kind kind;
  /// For messages. It holds no secret.
  std::string peer;
  delivery guarantee = delivery::at_least_once;
  std::function<std::function<chunk(const batch&)>()> make_encoder{};
  /// The link outlives the destination.
  std::function<std::unique_ptr<destination>(remote_link&)> connect{};
  /// If set, a rejected record is counted and handed to it, at least once, and the job goes on.
  std::function<void(const rejected_record&)> on_rejected{};
  option_names names{};
  /// Whether the server has ever answered. It outlives a rollback.
  std::shared_ptr<std::atomic<bool>> has_answered = std::make_shared<std::atomic<bool>>();
};

/// A sink of one instance that writes to a server, in order. An outage holds the job back and is no failure.
node remote_sink_node(remote_sink_options options);

}  // namespace runtime
}  // namespace weir
