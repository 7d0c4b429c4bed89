#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/runtime/operator/stream_operator.hpp"
#include "weir/runtime/source/source.hpp"
#include "weir/runtime/source/watermark_policy.hpp"

namespace weir::runtime {

using node_id = std::size_t;

/// One output of one node.
struct outlet {
  node_id node = 0;
  std::size_t port = 0;
};

/// Writes one hash per row.
using key_hasher = std::function<void(const batch& rows, key_hash* hashes)>;

struct shown_key {
  key_hash hash = 0;
  std::string text{};
};

/// One row's key, for people.
using key_reader = std::function<shown_key(const batch& rows, std::size_t row)>;

/// Folds rows that share a key before they are shuffled. What it holds is never part of a snapshot.
class combiner {
 public:
  /// Takes combined rows, with their hashes.
  using emit = std::function<void(batch_ptr)>;

  combiner() = default;
  combiner(const combiner&) = delete;
  combiner& operator=(const combiner&) = delete;
  virtual ~combiner() = default;

  virtual void add(const batch& rows, const emit& out) = 0;
  /// Gives up all that it holds.
  virtual void release(const emit& out) = 0;
  virtual state_gauges gauges() const = 0;
};

enum class routing : std::uint8_t {
  /// Rows stay together and in order.
  forward,
  by_key,
  broadcast,
};

struct edge {
  outlet from;
  /// Which input of the consumer. A union is several edges to one input.
  std::uint32_t side = 0;
  routing route = routing::forward;
  key_hasher hash_keys{};
  /// May be empty; hot keys then go unnoticed.
  key_reader key_at{};
  /// If set, the consumer receives the combiner's rows, of `combined_type`.
  std::function<std::unique_ptr<combiner>(std::size_t batch_limit)> make_combiner{};
  batch_type combined_type{};
};

/// What must stay the same for an operator's stored state to keep its meaning.
struct state_description {
  /// Such as the window, as text for people. Compared exactly, unless there is a signature.
  std::string settings;
  std::function<schema()> describe;
  /// A hash of the structure that the state depends on. Zero: none.
  std::uint64_t signature = 0;
  /// What format version 1 stored in place of the signature.
  std::string version1_settings{};
  /// The state summarizes all input so far. If the sources resume and it is not stored, the operator is
  /// restored from one empty part.
  bool requires_history = false;
};

/// What a node does.
struct node_kind {
  std::string display_name;
  /// Part of the id of an unnamed node.
  std::string stored_name;

  /// For a node without state, such as "map".
  node_kind(const char* name) : display_name(name), stored_name(name) {}
  node_kind(operator_type_name type) : display_name(type.display_name), stored_name(type.stored_name) {}
  node_kind(operator_type_name type, const std::string& table_name)
      : display_name(type.display_name + (" " + table_name)),
        stored_name(type.stored_name + (" " + table_name)) {}
};

/// A source or an operator, before it has instances.
struct node {
  node_kind kind;
  /// Given by the user; may be empty.
  std::string name{};
  std::vector<edge> inputs{};
  /// Empty for a sink.
  std::vector<port> outputs{};

  /// Exactly one of these two is set.
  std::shared_ptr<source> reads{};
  std::function<std::unique_ptr<stream_operator>(operator_context&)> make{};

  /// None: the job's threads if keyed, one per split for a source, otherwise as many as its input has.
  std::optional<std::uint32_t> parallelism{};
  /// There can be only one instance, as for a window over all keys or a callback sink.
  bool single = false;
  /// Set if the operator has anything to snapshot.
  std::optional<state_description> state{};
  /// Set if the operator gives rows their timestamps; the engine then adds the watermarks.
  std::optional<watermark_policy> watermarks{};
  /// The length of a tick on its outputs. None: as on its first input, or 1 ns for a source.
  std::optional<duration> tick{};
  /// If its watermarks are readings of a local clock: their instants, for those who watch the job.
  std::function<ticks(ticks)> from_local_clock{};

  /// What is wrong with its arguments. The job is refused with this once the node has its name.
  std::string mistake{};

  /// It keeps nothing between rows and ignores time, so it may run inside a source, split by split.
  bool stateless = false;
  /// It holds rows until the watermark passes, so the splits that feed it are aligned.
  bool waits_for_watermarks = false;
  /// User code can read the watermark, so none may be merged away.
  bool shows_watermarks = false;
  /// Its effects are its outputs alone, and they follow from its calls alone, so it may restart alone.
  bool replayable = true;
  /// Its id is no part of the ids of the nodes after it, so a planner may add it to a stored job.
  bool is_transparent = false;
  /// For a source: it is known to end.
  bool is_bounded = false;

  /// Where its instances write, if they must all see the same folder.
  std::string output_folder{};
};

/// What the user built. A node comes after all that feed it.
struct graph {
  std::deque<node> nodes;

  duration tick_of(node_id id) const {
    const node& at = nodes[id];
    return at.tick ? *at.tick : at.inputs.empty() ? duration(1) : tick_of(at.inputs.front().from.node);
  }

  node_id add(node added) {
    nodes.push_back(std::move(added));
    return nodes.size() - 1;
  }
};

}  // namespace weir::runtime
