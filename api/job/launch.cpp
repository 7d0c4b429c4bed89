#include "weir/api/job/launch.hpp"

#include "weir/actors/cluster/cluster_spec.hpp"
#include "weir/runtime/checkpoint/compatibility.hpp"
#include "weir/runtime/io/cpu_limit.hpp"
#include "weir/runtime/storage/directory_store.hpp"
#include "weir/runtime/task/unread_input.hpp"
#include "weir/runtime/time/timeout.hpp"

namespace weir::detail {
namespace {

void check(const options& chosen) {
  constexpr std::size_t largest_batch = 65536;
  if (chosen.batch_size == 0 || chosen.batch_size > largest_batch)
    throw pipeline_error("the batch size must be from 1 to 65536");
  if (chosen.checkpoint_interval.count() <= 0)
    throw pipeline_error("the checkpoint interval must be above zero");
  if (chosen.stop_timeout.count() <= 0) throw pipeline_error("--stop-timeout must be above zero");
  if (chosen.diagnose_after < std::chrono::milliseconds(200) || chosen.diagnose_after > std::chrono::days(30))
    throw pipeline_error("the time before a diagnosis must be from 200ms to 30d");
}

/// Null for a job in one process.
std::shared_ptr<const actors::cluster_spec> cluster_of(const runtime::graph& built, const options& chosen,
                                                       std::uint32_t threads) {
  if (chosen.nodes == 0) throw pipeline_error("a job needs at least one node");
  if (chosen.listen.empty()) {
    if (chosen.join.empty() && chosen.nodes == 1) return nullptr;
    throw pipeline_error("each node of a cluster needs --listen HOST:PORT, where the others reach it");
  }
  if (chosen.node_timeout < std::chrono::milliseconds(500) || chosen.node_timeout > std::chrono::hours(1))
    throw pipeline_error("the node timeout must be from 500ms to 1h");
  return std::make_shared<const actors::cluster_spec>(actors::cluster_spec{
      .built = built,
      .identity = chosen.identity,
      .listen = runtime::address::parse(chosen.listen),
      .leader = chosen.join.empty() ? std::nullopt : std::optional(runtime::address::parse(chosen.join)),
      .nodes = chosen.nodes,
      .threads = threads,
      .keys_folder = chosen.cluster_keys,
      .timeout = chosen.node_timeout,
      .starts_anew = !chosen.from_savepoint.empty()});
}

thread_local bool hears_notice = false;

/// Notices come from the supervisor and the tasks, which must outlast whatever the listener does.
std::function<void(const std::string&)> guarded(std::function<void(const std::string&)> listener) {
  return [hear = std::move(listener), mutex = std::make_shared<std::mutex>()](const std::string& notice) {
    const std::scoped_lock lock(*mutex);
    hears_notice = true;
    try {
      hear(notice);
    } catch (...) {
      // There is nobody else to tell.
    }
    hears_notice = false;
  };
}

/// Exit status 0 must not hide input that no run will read.
void check_unread_input(actors::job_spec& spec, const options& chosen) {
  const std::optional<std::string> unread = runtime::find_unread_input(*spec.resume_from, *spec.planned);
  if (!unread) return;
  if (chosen.allow_unread_input) {
    if (spec.notify) spec.notify(*unread + ", which stays unread");
    return;
  }
  spec.failure_at_finish =
      std::make_exception_ptr(checkpoint_error("the job has finished, but " + *unread +
                                               ". To read all input again, use a new checkpoint directory; "
                                               "to read input as it arrives, watch or follow "
                                               "it; to leave it unread, pass --allow-unread-input"));
  if (spec.resume_from->finished) std::rethrow_exception(spec.failure_at_finish);
  // An unbounded job never reaches that error.
  if (spec.notify) spec.notify(*unread + ", which stays unread; to read it, watch or follow it");
}

void find_start(actors::job_spec& spec, const options& chosen) {
  runtime::starting_point start;
  if (!chosen.checkpoint_dir.empty()) {
    const auto store = std::make_shared<runtime::directory_store>(chosen.checkpoint_dir);
    start = chosen.from_savepoint.empty() ? store->load_newest() : store->load_from(chosen.from_savepoint);
    spec.store = store;
  } else if (!chosen.from_savepoint.empty()) {
    start = runtime::load_savepoint(chosen.from_savepoint);
  }
  if (!start.from) return;
  start.from =
      std::make_shared<const runtime::checkpoint>(runtime::adapt_to_plan(*start.from, *spec.planned));
  if (!chosen.allow_non_restored_state) runtime::require_all_claimed(*start.from, *spec.planned);
  if (spec.notify && !start.from->finished) spec.notify(start.notice);
  spec.resume_from = std::move(start.from);
  check_unread_input(spec, chosen);
}

}  // namespace

void require_outside_notice() {
  if (hears_notice) throw error("on_notice must not wait for the job; use request_end");
}

std::uint32_t threads_for(const options& chosen) {
  if (chosen.threads > runtime::key_group_count) throw pipeline_error("a job can have at most 4096 threads");
  return chosen.threads > 0 ? chosen.threads : runtime::count_usable_cpus();
}

actors::job_spec prepare_launch(const runtime::graph& built, const options& chosen) {
  check(chosen);
  const bool supervised =
      chosen.supervise || !chosen.checkpoint_dir.empty() || !chosen.from_savepoint.empty();
  actors::job_spec spec;
  const std::uint32_t threads = threads_for(chosen);
  spec.cluster = cluster_of(built, chosen, threads);
  spec.settings = {.batch_limit = chosen.batch_size,
                   .checkpointed = supervised,
                   .checkpoint_dir = chosen.checkpoint_dir,
                   .replay_log_bytes = supervised ? chosen.replay_log_bytes : 0};
  spec.checkpoint_interval = runtime::clamp_timeout(chosen.checkpoint_interval);
  spec.restarts = chosen.restarts;
  spec.stop_timeout = chosen.stop_timeout;
  spec.on_stop_blocked = chosen.on_stop_blocked;
  if (chosen.on_notice) spec.notify = spec.settings.notify = guarded(chosen.on_notice);
  // A worker is told all else by its leader.
  if (!chosen.join.empty()) return spec;
  spec.planned = std::make_shared<const runtime::plan>(built, threads);
  if (supervised) runtime::require_recoverable(*spec.planned);
  find_start(spec, chosen);
  return spec;
}

}  // namespace weir::detail
