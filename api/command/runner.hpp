#pragma once

#include <set>

#include "weir/api/command/job_claim.hpp"
#include "weir/api/job/job_group.hpp"
#include "weir/api/sql/statement.hpp"
#include "weir/runtime/columns/table_format.hpp"

namespace weir::command {

struct display {
  runtime::result_form form = runtime::result_form::table;
  bool changelog = false;
};

/// Runs statements in order, each query or INSERT as a job of its own. The next statement waits for the job,
/// unless that is an INSERT over unbounded input, which runs in the background, or both read only pipes.
class runner {
 public:
  /// With `has_shell`, background jobs outlast `run`.
  runner(command_line flags, display shown, bool has_shell)
      : flags_(std::move(flags)), shown_(shown), has_shell_(has_shell) {}

  /// Stops at the first statement that fails, prints why, and returns the exit status.
  int run(std::vector<sql::script> scripts);

  detail::job_group& get_jobs() { return jobs_; }

  /// The first line of the statement of a job that `get_jobs` lists.
  const std::string& get_job_title(std::size_t id) const { return started_jobs_.at(id).title; }

  /// The names that a shell can complete.
  std::vector<std::string> known_names() const;

 private:
  struct started_job {
    std::string title;
    bool writes_to_stdout = false;
  };

  std::vector<sql::ast::statement> parse_scripts(std::vector<sql::script> scripts);
  void validate_statements(const std::vector<sql::ast::statement>& statements);
  /// Returns false if an interruption has kept a statement from running.
  bool run_statements(const std::vector<sql::ast::statement>& statements);
  void run_job(const sql::outcome& prepared, const sql::location& statement, bool is_last_statement);
  job build_job(const sql::outcome& prepared, std::size_t id) const;
  options make_options(std::size_t id) const;
  runtime::node make_result_sink(const sql::plan::node& result) const;
  /// Throws if the directory belongs to another statement. Returns what to call after the job.
  std::function<void()> claim_checkpoint_directory(const sql::outcome& prepared, const options& chosen) const;

  command_line flags_;
  display shown_;
  bool has_shell_;
  sql::catalog known_;
  /// Of all scripts so far. Nodes compare this rather than the text, which may hold passwords.
  std::uint64_t script_digest_ = 0;
  /// Of the jobs of the script that runs, if it has several statements.
  std::vector<statement_fingerprint> job_fingerprints_;
  /// Jobs are numbered from 1. A listing, such as SHOW TABLES, has the id 0.
  std::size_t job_count_ = 0;
  /// The number of background jobs so far, which all nodes of a cluster count alike.
  std::uint32_t port_offset_ = 0;
  std::map<std::size_t, started_job> started_jobs_;
  /// The statements whose jobs read pipes, and run together with the next job because that does too.
  std::set<const sql::location*> overlapping_statements_;
  /// The jobs that must finish before the script goes on from a run of such statements.
  std::vector<std::size_t> awaited_ids_;
  detail::job_group jobs_;
};

}  // namespace weir::command
