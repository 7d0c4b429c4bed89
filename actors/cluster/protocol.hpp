#pragma once

#include <set>
#include <variant>

#include "weir/actors/engine/job_state.hpp"
#include "weir/runtime/io/address.hpp"
#include "weir/runtime/wire/job_outline.hpp"

/// What nodes say to each other. CAF carries it as strings, since its own encoding mangles floating-point
/// numbers, hangs on infinity and trusts lengths.
namespace weir::actors::protocol {

/// Drawn at random by each process.
using node_token = std::uint64_t;

struct node_info {
  node_token token = 0;
  runtime::address address;
  std::uint32_t threads = 0;
};

// Between strangers. Any two versions must understand these, so they and their places in `message` never
// change.

/// From a worker that wants to join.
struct hello {
  runtime::job_outline outline;
  node_info self;
};

struct refusal {
  std::string reason;
};

/// From a worker to one that it has dialled, and back.
struct greeting {
  node_token from = 0;
  node_token to = 0;
  bool is_answer = false;
};

// From the leader.

struct welcome {
  runtime::run_settings settings;
  runtime::split_lists splits;
  std::vector<std::string> findings;
  /// A file that the leader has put in each folder that must be shared.
  std::string probe;
};

/// All workers. Each keeps a connection to every other.
struct roster {
  std::vector<node_info> workers;
};

struct launch {
  /// By process; the leader is first.
  std::vector<node_info> team;
  /// Without the state that the receiver has no use for.
  std::optional<runtime::checkpoint> from;
};

struct order {
  runtime::task_id task = 0;
  runtime::command what;
};

struct restart {
  std::vector<runtime::task_id> tasks;
};

struct dismiss {};

struct farewell {
  job_status how = job_status::failed;
  std::string failure;
};

// To the leader.

/// The answer to `welcome` if the worker cannot see the job's folders or input.
struct objection {
  std::string reason;
};

/// The answer otherwise, and again at each change: the workers that it is connected to.
struct link_report {
  std::set<node_token> linked;
};

struct snapshot {
  runtime::task_id task = 0;
  runtime::checkpoint_id id = 0;
  runtime::state_part part;
};

struct commit {
  runtime::task_id task = 0;
  runtime::checkpoint_id id = 0;
};

struct checkpoint_wanted {};

struct input_unneeded {
  runtime::task_id task = 0;
};

struct failure {
  enum class kind : std::uint8_t { ordinary, lasting, replay, output_closed };
  std::optional<runtime::task_id> task;
  bool can_restart_alone = false;
  kind what = kind::ordinary;
  std::string operator_name{};
  std::string cause{};
  std::string place{};

  void describe(const std::exception_ptr& thrown);
  std::exception_ptr as_exception(const runtime::address& node) const;
};

/// Comes a few times a second, and once more as the answer to `dismiss`.
struct figures {
  std::vector<runtime::task_figures> tasks;
  /// In all attempts.
  std::uint64_t records_sent = 0;
  std::uint64_t bytes_sent = 0;
  bool dismissed = false;
};

// Between any two nodes of an attempt.

/// The envelope's bytes follow the message.
struct envelope_head {
  runtime::task_id task = 0;
  std::uint32_t channel = 0;
};

struct credit {
  runtime::task_id task = 0;
  std::uint32_t lane = 0;
  std::uint64_t sequence = 0;
};

struct watermarks {
  runtime::process_id from = 0;
  runtime::group_watermarks least;
};

struct restarted {
  std::vector<runtime::task_id> tasks;
};

using message = std::variant<hello, refusal, greeting, welcome, roster, launch, order, restart, dismiss,
                             farewell, objection, link_report, snapshot, commit, checkpoint_wanted,
                             input_unneeded, failure, figures, envelope_head, credit, watermarks, restarted>;

struct frame {
  /// Fences off what belongs to another attempt. 0 for what belongs to none.
  std::uint64_t attempt = 0;
  message body;
};

void write(byte_writer& out, const frame& said);
frame read(byte_reader& in);

}  // namespace weir::actors::protocol
