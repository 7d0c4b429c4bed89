#include "weir/api/command/runner.hpp"

#include <algorithm>
#include <csignal>
#include <set>

#include <fmt/core.h>

#include "weir/api/command/live_table.hpp"
#include "weir/api/job/console.hpp"
#include "weir/api/monitor/site.hpp"
#include "weir/api/sql/physical/planner.hpp"
#include "weir/api/sql/plan/remote_table.hpp"
#include "weir/api/sql/syntax/parser.hpp"
#include "weir/api/sql/syntax/secrets.hpp"
#include "weir/api/sql/version1/plan_text.hpp"
#include "weir/runtime/files/file_list.hpp"
#include "weir/runtime/files/file_sink.hpp"
#include "weir/runtime/files/stdout_sink.hpp"
#include "weir/runtime/io/address.hpp"

namespace weir::command {
namespace {

statement_fingerprint get_fingerprint(const sql::outcome& prepared, const sql::catalog& known) {
  return {prepared.fingerprint, sql::version1::compute_plan_digest(prepared.sinks, known.configured)};
}

/// A closed pipe is no error, since the later statements may write elsewhere.
void print_text(const std::string& text) {
  if ((std::fwrite(text.data(), 1, text.size(), stdout) < text.size() || std::fflush(stdout) != 0) &&
      errno != EPIPE)
    runtime::throw_io_error("write to", "standard output");
}

/// Concurrent jobs cannot share a port. Port 0, which picks a free one, stays.
void offset_ports(options& chosen, std::uint32_t offset) {
  const auto shift = [&](std::string& text, runtime::address parsed) {
    if (parsed.port == 0) return;
    if (parsed.port + offset > std::numeric_limits<std::uint16_t>::max())
      throw pipeline_error(
          fmt::format("a concurrent job needs the port of '{}' plus {}, which is above 65535", text, offset));
    parsed.port = static_cast<std::uint16_t>(parsed.port + offset);
    text = parsed.text();
  };
  if (offset == 0) return;
  if (!chosen.monitor.empty()) shift(chosen.monitor, monitor::parse_monitor_address(chosen.monitor));
  for (std::string* text : {&chosen.listen, &chosen.join}) {
    if (!text->empty()) shift(*text, runtime::address::parse(*text));
  }
}

bool can_rewind_sources(const job& planned) {
  return std::ranges::all_of(planned.graph().nodes, [](const runtime::node& each) {
    return !each.reads || each.reads->can_rewind();
  });
}

/// The paths that the job reads if all are pipes, and otherwise none.
std::set<std::string> list_input_pipes(const sql::outcome& prepared) {
  std::set<std::string> paths;
  for (const sql::plan::node_ptr& each : sql::plan::running_nodes(prepared.sinks)) {
    const auto* scan = each->as<sql::plan::scan>();
    if (scan == nullptr) continue;
    const std::vector<sql::ast::option>& given = scan->source->options;
    const auto path = std::ranges::find(given, "path", [](const auto& option) { return option.key.text; });
    if (path == given.end() || !runtime::is_pipe(path->value.text)) return {};
    paths.insert(path->value.text);
  }
  return paths;
}

std::string make_job_title(const sql::location& statement) {
  constexpr std::size_t max_length = 80;
  const std::string text = sql::without_secrets(std::string(statement.text()));
  return runtime::printable(text.substr(0, text.find('\n')), max_length);
}

}  // namespace

int runner::run(std::vector<sql::script> scripts) {
  // The default action would end the background jobs, and skip the later INSERTs.
  std::signal(SIGPIPE, SIG_IGN);
  if (jobs_.list_running_ids().empty()) port_offset_ = 0;
  bool has_run_all = false;
  try {
    const std::vector<sql::ast::statement> statements = parse_scripts(std::move(scripts));
    validate_statements(statements);
    has_run_all = run_statements(statements);
  } catch (const std::exception& failure) {
    jobs_.report_error(failure.what());
  }
  if (!has_shell_) jobs_.wait_for_all();
  return jobs_.get_exit_status(!has_run_all);
}

std::vector<sql::ast::statement> runner::parse_scripts(std::vector<sql::script> scripts) {
  std::vector<sql::ast::statement> statements;
  for (sql::script& source : scripts) {
    script_digest_ = runtime::mix_bits(script_digest_) + runtime::hash_bytes(source.text);
    for (auto& statement : sql::parse(std::make_shared<sql::script>(std::move(source))))
      statements.push_back(std::move(statement));
  }
  return statements;
}

/// Reports an error in any statement before the first job runs.
void runner::validate_statements(const std::vector<sql::ast::statement>& statements) {
  job_fingerprints_.clear();
  overlapping_statements_.clear();
  if (statements.size() == 1) return;
  sql::catalog copy = known_;
  std::set<std::string> savepoint_paths;
  const sql::location* previous_insert = nullptr;
  std::set<std::string> busy_pipes;
  for (const sql::ast::statement& statement : statements) {
    const sql::outcome prepared = sql::prepare(statement, copy);
    if (prepared.sinks.empty() || prepared.is_listing) continue;
    job_fingerprints_.push_back(get_fingerprint(prepared, copy));
    // A pipe may stay open, and a job that reads only other pipes cannot depend on this one's output.
    const std::set<std::string> pipes = list_input_pipes(prepared);
    const bool is_independent = !pipes.empty() && std::ranges::none_of(pipes, [&](const auto& pipe) {
      return busy_pipes.contains(pipe);
    });
    if (previous_insert != nullptr && is_independent) {
      overlapping_statements_.insert(previous_insert);
    } else {
      busy_pipes.clear();
    }
    busy_pipes.insert_range(pipes);
    const bool can_overlap = !pipes.empty() && prepared.result() == nullptr && !has_shell_ &&
                             !copy.configured.dml_sync && !copy.configured.batch;
    previous_insert = can_overlap ? &statement.at : nullptr;

    const std::string& path = copy.configured.savepoint_path;
    if (!path.empty() && !savepoint_paths.insert(path).second) {
      sql::fail(statement.at,
                "an earlier job starts from the savepoint '" + path +
                    "'; RESET 'execution.state-recovery.path', or SET it to this job's savepoint");
    }
  }
}

bool runner::run_statements(const std::vector<sql::ast::statement>& statements) {
  for (const sql::ast::statement& statement : statements) {
    jobs_.process_events();
    if (jobs_.is_interrupted()) return false;
    const sql::outcome prepared = sql::prepare(statement, known_);
    if (const std::string notice = known_.configured.ignored->take_notice(); !notice.empty())
      detail::print_message(runtime::printable(notice));
    print_text(prepared.text);
    if (!prepared.sinks.empty()) run_job(prepared, statement.at, &statement == &statements.back());
  }
  return true;
}

void runner::run_job(const sql::outcome& prepared, const sql::location& statement, bool is_last_statement) {
  const std::size_t id = prepared.is_listing ? 0 : ++job_count_;
  const job planned = build_job(prepared, id);
  if (jobs_.is_stdout_closed()) {
    if (runtime::writes_only_to_stdout(planned.graph())) return;
    if (!planned.options.listen.empty())
      sql::fail(statement, "this statement cannot run: the workers exited when standard output was closed");
  }
  const bool writes_to_stdout = std::ranges::any_of(planned.graph().nodes, runtime::is_stdout_sink);
  // In a shell, a job that prints would write over the prompt.
  const bool is_unbounded_insert = prepared.result() == nullptr && !known_.configured.dml_sync &&
                                   sql::is_unbounded(prepared.sinks) &&
                                   (has_shell_ ? !writes_to_stdout : !is_last_statement);
  const bool overlaps_next_job = overlapping_statements_.contains(&statement);
  const bool is_background = is_unbounded_insert || overlaps_next_job;
  const bool is_concurrent = id != 0 && (is_background || port_offset_ > 0);
  started_jobs_[id] = {make_job_title(statement), writes_to_stdout};
  jobs_.start(planned, {.id = id,
                        .message_prefix = is_concurrent ? fmt::format("job {}: ", id) : "",
                        .quiet = flags_.quiet() || prepared.is_listing,
                        .on_end = claim_checkpoint_directory(prepared, planned.options)});
  if (is_background) {
    ++port_offset_;
    if (!flags_.quiet() && std::ranges::contains(jobs_.list_running_ids(), id))
      detail::print_message(fmt::format("job {}: runs in the background: {}", id, get_job_title(id)));
  }
  if (prepared.is_listing) return jobs_.wait_for(id);
  if (!is_unbounded_insert) awaited_ids_.push_back(id);
  if (overlaps_next_job) return;
  for (const std::size_t awaited_id : std::exchange(awaited_ids_, {})) jobs_.wait_for(awaited_id);
}

job runner::build_job(const sql::outcome& prepared, std::size_t id) const {
  job planned(prepared.is_listing ? options{} : make_options(id));
  const std::vector<stream_handle> results = sql::add_to_job(planned.root(), prepared.sinks, known_);
  if (const sql::plan::node* result = prepared.result()) results[0].then(make_result_sink(*result));
  planned.get_annotations()->is_batch = known_.configured.batch;
  // Checkpoints in memory still commit output and Kafka offsets.
  if (known_.configured.checkpoint_interval.count() > 0 && planned.options.checkpoint_dir.empty() &&
      !prepared.is_listing) {
    if (can_rewind_sources(planned)) {
      planned.options.supervise = true;
    } else {
      detail::print_message(
          "'execution.checkpointing.interval' is ignored, because the job reads a pipe, which cannot rewind");
    }
  }
  // Only a job that has asked for recovery holds its rows back so that a rollback cannot repeat them.
  if (!flags_.has_supervise_flag() && planned.options.checkpoint_dir.empty() &&
      planned.options.from_savepoint.empty())
    runtime::make_stdout_sinks_immediate(planned.graph());
  return planned;
}

/// The command line wins over SET.
options runner::make_options(std::size_t id) const {
  const sql::settings& configured = known_.configured;
  options chosen{.threads = configured.threads,
                 .checkpoint_dir = configured.checkpoint_dir,
                 .allow_non_restored_state = configured.ignores_unclaimed_state,
                 .identity = fmt::format("SQL with the digest {:016x}", script_digest_)};
  if (configured.checkpoint_interval.count() > 0) chosen.checkpoint_interval = configured.checkpoint_interval;
  flags_.apply_to(chosen);
  if (chosen.from_savepoint.empty()) {
    chosen.from_savepoint = configured.savepoint_path;
  } else if (job_fingerprints_.size() > 1 || id > 1) {
    throw error(
        "a savepoint is that of one job; leave only that job's query or INSERT in the script, or SET "
        "'execution.state-recovery.path' before each");
  }
  if (id > 1 && !chosen.checkpoint_dir.empty()) chosen.checkpoint_dir += fmt::format("/job-{}", id);
  offset_ports(chosen, port_offset_);
  return chosen;
}

runtime::node runner::make_result_sink(const sql::plan::node& result) const {
  runtime::table_layout layout{result.names(), result.types()};
  const runtime::session_zone& zone = known_.configured.zone;
  const bool shares_stdout = std::ranges::any_of(
      jobs_.list_running_ids(), [&](std::size_t id) { return started_jobs_.at(id).writes_to_stdout; });
  if (result.updates && !shown_.changelog && shown_.form == runtime::result_form::table && !shares_stdout &&
      runtime::stdout_is_terminal()) {
    return live_table_node(std::move(layout), zone);
  }
  return runtime::stdout_sink_node(
      result_output(shown_.form, std::move(layout), zone, shown_.changelog || result.updates));
}

std::function<void()> runner::claim_checkpoint_directory(const sql::outcome& prepared,
                                                         const options& chosen) const {
  if (chosen.checkpoint_dir.empty() || !chosen.join.empty() || !chosen.print_plan.empty()) return nullptr;
  const auto claim = std::make_shared<job_claim>(chosen.checkpoint_dir, get_fingerprint(prepared, known_));
  if (chosen.from_savepoint.empty()) claim->check(job_fingerprints_);
  claim->note_before_run();
  return [claim] { claim->note_after_run(); };
}

std::vector<std::string> runner::known_names() const {
  std::vector<std::string> names = known_.functions.names();
  for (const std::string& name : known_.names(false)) {
    names.push_back(name);
    if (const auto* defined = std::get_if<sql::table>(&known_.find(name)->is)) {
      for (std::string& column : defined->column_names()) names.push_back(std::move(column));
    }
  }
  return names;
}

}  // namespace weir::command
