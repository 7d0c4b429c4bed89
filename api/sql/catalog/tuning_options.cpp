#include "weir/api/sql/catalog/tuning_options.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace weir::sql {
namespace {

/// The keys of Flink 2.2, with their deprecated spellings. A group that also has a key with an effect is
/// listed key by key, so that a misspelling of that key is an error.
// clang-format off
constexpr auto tuning_setting_patterns = std::to_array<std::string_view>({
    // Deployment, processes, networking and monitoring.
    "akka.*", "blob.*", "classloader.*", "cleanup-strategy*", "client.*", "cluster.*", "env.*", "events.*",
    "external-resource*", "heartbeat.*", "high-availability*", "historyserver.*", "io.tmp.dirs", "jmx.*",
    "job-event.*", "job-result-store.*", "jobmanager.*", "jobstore.*", "kubernetes.*", "metrics.*", "pekko.*",
    "plugin.*", "process.*", "queryable-state.*", "resourcemanager.*", "rest.*", "scheduler-mode",
    "security.*", "shuffle-service-factory.*", "slot.*", "slotmanager.*", "slow-task-detector.*",
    "sql-client.*", "sql-gateway.*", "task.*", "taskmanager.*", "traces.*", "user.artifacts.*", "web.*",
    "yarn.*", "zookeeper.*",
    "flink.yarn.*", "job-manager.*", "library-cache-manager.*", "local.number-taskmanager", "minicluster.*",
    "query.client.*", "query.proxy.*", "query.server.*", "recovery.*",
    // Plugins. A function, connector or path that needs one is rejected where it is used.
    "flink.hadoop.*", "fs.allowed-fallback-filesystems", "fs.azure.*", "fs.oss.*",
    "fs.output.always-create-directory", "fs.s3.*", "fs.s3a.*", "gs.*", "materialized-table.*", "python.*",
    "s3.*",
    // Scheduling and restarts.
    "compiler.*", "execution.allow-client-job-configurations", "execution.async-state.*",
    "execution.attached", "execution.batch-shuffle-mode", "execution.batch-state-backend.enabled",
    "execution.batch.*", "execution.buffer-timeout*", "execution.job-listeners",
    "execution.job-status-changed-listeners", "execution.program-config.*", "execution.shutdown-on-*",
    "execution.sort-*", "execution.sorted-inputs.*", "execution.submit-failed-job-on-application-error",
    "execution.target", "pipeline.*", "restart-strategy*", "sink.committer.retries", "source.reader.*",
    // State backends and checkpoints.
    "dstl.*", "savepoints.state.backend.fs.dir", "state.backend*", "state.changelog.*",
    "state.checkpoint-storage", "state.checkpoint.cleaner.*", "state.checkpoints.create-subdir",
    "state.checkpoints.num-retained", "state.latency-track.*", "state.savepoints.dir", "state.size-track.*",
    "state.storage.*", "timerservice.*", "execution.checkpointing.aligned-checkpoint-timeout",
    "execution.checkpointing.alignment-timeout", "execution.checkpointing.approximate-local-recovery",
    "execution.checkpointing.checkpoints-after-tasks-finish*", "execution.checkpointing.cleaner.*",
    "execution.checkpointing.create-subdir", "execution.checkpointing.data-inline-threshold",
    "execution.checkpointing.externalized-checkpoint-retention", "execution.checkpointing.file-merging.*",
    "execution.checkpointing.incremental", "execution.checkpointing.interval-during-backlog",
    "execution.checkpointing.local-backup.*", "execution.checkpointing.max-concurrent-checkpoints",
    "execution.checkpointing.min-pause", "execution.checkpointing.mode",
    "execution.checkpointing.num-retained", "execution.checkpointing.recover-without-channel-state.*",
    "execution.checkpointing.savepoint-dir", "execution.checkpointing.snapshot-compression",
    "execution.checkpointing.storage", "execution.checkpointing.timeout",
    "execution.checkpointing.tolerable-failed-checkpoints", "execution.checkpointing.unaligned*",
    "execution.checkpointing.write-buffer-size", "execution.savepoint-restore-mode",
    "execution.state-recovery.approximate-local-recovery", "execution.state-recovery.claim-mode",
    "execution.state-recovery.from-local", "execution.state-recovery.without-channel-state.*",
    // The planner and its operators.
    "table.catalog-modification.listeners", "table.display.*", "table.dynamic-table-options.enabled",
    "table.generated-code.*", "table.legacy-nested-row-nullability", "table.optimizer.*", "table.plan.*",
    "table.resources.download-dir", "table.rtas-ctas.atomicity-enabled",
    "table.exec.async-lookup.key-ordered-enabled", "table.exec.async-lookup.output-mode",
    "table.exec.async-ml-predict.*", "table.exec.async-scalar.*", "table.exec.async-state.enabled",
    "table.exec.async-table.*", "table.exec.async-vector-search.*", "table.exec.deduplicate.*",
    "table.exec.delta-join.*", "table.exec.disabled-operators",
    "table.exec.interval-join.min-cleanup-interval", "table.exec.legacy-transformation-uids",
    "table.exec.local-hash-agg.*", "table.exec.mini-batch.allow-latency", "table.exec.mini-batch.size",
    "table.exec.operator-fusion-codegen.enabled", "table.exec.range-sort.enabled",
    "table.exec.rank.topn-cache-size", "table.exec.resource.external-buffer-memory",
    "table.exec.resource.hash-agg.memory", "table.exec.resource.hash-join.memory",
    "table.exec.resource.sort.memory", "table.exec.shuffle-mode", "table.exec.simplify-operator-name-enabled",
    "table.exec.sink.keyed-shuffle", "table.exec.sink.rowtime-inserter",
    "table.exec.sink.upsert-materialize-strategy.*", "table.exec.sort.async-merge-enabled",
    "table.exec.sort.max-num-file-handles", "table.exec.spill-compression.*", "table.exec.topn.cache-size",
    "table.exec.uid.*", "table.exec.unbounded-over.version", "table.exec.window-agg.buffer-size-limit",
    // Flink reads these only if early or late firing is enabled, which is rejected.
    "table.exec.emit.allow-lateness", "table.exec.emit.early-fire.delay", "table.exec.emit.late-fire.delay",
});
// clang-format on

}  // namespace

bool matches_key_pattern(std::string_view key, std::string_view pattern) {
  return pattern.ends_with('*') ? key.starts_with(pattern.substr(0, pattern.size() - 1)) : key == pattern;
}

bool is_tuning_setting(std::string_view key) {
  return std::ranges::any_of(tuning_setting_patterns,
                             [&](std::string_view pattern) { return matches_key_pattern(key, pattern); });
}

std::vector<std::string> list_tuning_settings() {
  return {tuning_setting_patterns.begin(), tuning_setting_patterns.end()};
}

void ignored_options::add_key(const std::string& key) {
  if (all_keys_.insert(key).second) unreported_keys_.push_back(key);
}

std::string ignored_options::take_notice() {
  if (unreported_keys_.empty()) return {};
  return fmt::format("these options only tune Flink and are ignored: '{}'",
                     fmt::join(std::exchange(unreported_keys_, {}), "', '"));
}

}  // namespace weir::sql
