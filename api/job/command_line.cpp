#include "weir/api/job/command_line.hpp"

#include <charconv>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/core.h>

#include "weir/api/windows/assigners.hpp"
#include "weir/runtime/state/key.hpp"

namespace weir {
namespace {

duration parse_duration(const std::string& flag, const std::string& text) {
  using namespace std::chrono_literals;
  const std::map<std::string_view, duration> units{{"ns", 1ns},   {"us", 1us}, {"ms", 1ms}, {"s", 1s},
                                                   {"min", 1min}, {"h", 1h},   {"d", 24h}};
  double count = -1;
  const char* suffix = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
  const auto unit = units.find(suffix + std::strspn(suffix, " "));
  const double nanoseconds = unit == units.end() ? -1 : count * static_cast<double>(unit->second.count());
  if (!(nanoseconds >= 0 && nanoseconds < 9e18)) {
    throw CLI::ValidationError(flag, "'" + text + "' is not a duration such as 500ms, 10s, 5min, 2h or 1d");
  }
  return duration(std::llround(nanoseconds));
}

/// Nodes that disagree print each other's arguments, and any but a number with its unit may hold a password.
/// The digest is too short to confirm a guess.
std::string without_secret(const std::string& argument) {
  const std::size_t digits = std::strspn(argument.c_str(), "0123456789.-");
  const bool is_quantity = digits > 0 && argument.size() - digits <= std::strlen("min");
  return is_quantity ? argument : fmt::format("#{:04x}", runtime::hash_bytes(argument) % 65536);
}

CLI::Option* declare(CLI::App& app, std::string name, const command_line::target& value,
                     const std::string& help) {
  const bool optional = name.starts_with('-') || name.starts_with('[');
  if (name.starts_with('[')) name = name.substr(1, name.size() - 2);
  const auto add = [&]<class T>(T* stored) {
    if constexpr (std::is_same_v<T, bool>) {
      return app.add_flag(name, *stored, help);
    } else if constexpr (std::is_same_v<T, duration>) {
      const auto store = [stored, name](const std::string& text) { *stored = parse_duration(name, text); };
      return app.add_option_function<std::string>(name, store, help)
          ->type_name("TIME")
          ->default_str(detail::duration_text(*stored));
    } else {
      CLI::Option* added = app.add_option(name, *stored, help);
      return optional ? added->capture_default_str() : added;
    }
  };
  return std::visit(add, value)->required(!optional);
}

}  // namespace

std::vector<command_line::parameter> command_line::standard_flags(options& chosen) {
  return {
      {"--threads", &chosen.threads, "Worker threads; 0 means all usable CPUs"},
      {"--batch-size", &chosen.batch_size, "Records in a full batch"},
      {"--checkpoint-dir", &chosen.checkpoint_dir, "Take checkpoints here, and resume from the newest"},
      {"--checkpoint-interval", &chosen.checkpoint_interval,
       "Time between checkpoints; without a directory, it implies --supervise"},
      {"--from-savepoint", &chosen.from_savepoint, "Start from this savepoint: a name or a path"},
      {"--allow-non-restored-state", &chosen.allow_non_restored_state,
       "Drop stored state that no operator claims"},
      {"--allow-unread-input", &chosen.allow_unread_input,
       "Succeed although input was added after the job finished reading it"},
      {"--stop-timeout", &chosen.stop_timeout, "Time without progress after which a stop fails"},
      {"--supervise", &chosen.supervise, "Recover from failures with checkpoints in memory"},
      {"--restart-budget", &chosen.restarts.budget, "Restarts before the job fails; see --restart-refill"},
      {"--restart-refill", &chosen.restarts.refill, "Time in which one restart is earned back"},
      {"--restart-backoff", &chosen.restarts.backoff,
       "Pause before the second restart in a row; it then doubles"},
      {"--restart-max-backoff", &chosen.restarts.max_backoff, "Longest pause before a restart"},
      {"--replay-log-bytes", &chosen.replay_log_bytes,
       "Input that an actor keeps so that it can restart alone"},
      {"--listen", &chosen.listen, "HOST:PORT of this node of a cluster; it leads unless it joins"},
      {"--nodes", &chosen.nodes, "How many nodes the leader waits for, itself included"},
      {"--join", &chosen.join, "HOST:PORT of the leader to work for"},
      {"--cluster-keys", &chosen.cluster_keys,
       "Folder with the cluster's keys; by default ~/.config/weir/cluster"},
      {"--node-timeout", &chosen.node_timeout, "Silence after which a node counts as lost"},
      {"--monitor", &chosen.monitor, "Serve a live page and metrics at HOST:PORT, or at PORT on loopback"},
      {"--diagnose-after", &chosen.diagnose_after, "How long a stall or the like must last to be reported"},
      {"--print-plan", &chosen.print_plan, "Print the plan as text or graphviz, and run nothing"},
  };
}

void command_line::parse(int argc, const char* const* argv) {
  CLI::App app(description_);
  std::vector<const CLI::Option*> own;
  for (const parameter& each : own_) own.push_back(declare(app, each.name, each.value, each.help));
  const std::string group = "Running the job";
  std::vector<const CLI::Option*> standard;
  for (const parameter& each : standard_flags(parsed_))
    standard.push_back(declare(app, each.name, each.value, each.help)->group(group));
  declare(app, "--quiet", &quiet_, "Print no progress or summary")->group(group);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& mistake) {
    std::exit(app.exit(mistake) == 0 ? 0 : 2);  // NOLINT(concurrency-mt-unsafe): no job has started.
  }
  own_arguments_.clear();
  for (const CLI::Option* each : own) {
    for (const std::string& value : each->results()) {
      if (!own_arguments_.empty()) own_arguments_ += ' ';
      if (!each->get_positional()) own_arguments_ += each->get_name() + ' ';
      own_arguments_ += without_secret(value);
    }
  }
  named_.clear();
  for (const CLI::Option* each : standard) named_.push_back(each->count() > 0);
}

void command_line::apply_to(options& chosen) const {
  if (chosen.identity.empty()) chosen.identity = own_arguments_;
  options given = parsed_;
  const std::vector<parameter> from = standard_flags(given);
  const std::vector<parameter> to = standard_flags(chosen);
  for (std::size_t i = 0; i < named_.size(); ++i) {
    if (!named_[i]) continue;
    std::visit([&]<class T>(T* stored) { *stored = *std::get<T*>(from[i].value); }, to[i].value);
    // Without a directory, the checkpoints stay in memory, and still commit output and Kafka offsets.
    if (to[i].value == target(&chosen.checkpoint_interval)) chosen.supervise = true;
  }
}

}  // namespace weir
