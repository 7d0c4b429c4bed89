#pragma once

#include <memory>
#include <span>
#include <vector>

#include <libpq-fe.h>

#include "weir/runtime/postgres/connection_options.hpp"
#include "weir/runtime/remote/destroyer.hpp"
#include "weir/runtime/remote/remote_link.hpp"

namespace weir::runtime {

/// A statement has failed because of the values in some row.
class row_refusal : public error {
 public:
  row_refusal(const std::string& cause, bool conflict) : error(cause), is_conflict(conflict) {}

  /// The row violates a constraint between rows, so it may be accepted after a change to another row.
  bool is_conflict;
};

/// The server has canceled a statement, as for `statement_timeout`. One with fewer rows may succeed.
class statement_canceled : public error {
 public:
  using error::error;
};

/// A connection to PostgreSQL. Its calls block. They throw `outage` if a new connection may succeed,
/// `row_refusal`, `statement_canceled` or `link_stopped`, and otherwise pipeline_error.
///
/// It changes no state of the server's session, which a pooler shares with other clients: every setting is
/// local to a transaction.
class postgres_session {
 public:
  using result_rows = std::vector<std::vector<std::string>>;

  struct statement {
    std::string text;
    /// `$1` and so on.
    std::vector<const char*> parameters{};
  };

  postgres_session(postgres_connection_options options, remote_link& link);

  void begin_transaction();
  void commit_transaction();

  /// Runs the statements in one round trip, and returns the rows of the last query among them. Without
  /// `begin_transaction` they form a read-only transaction of their own.
  result_rows run_pipeline(std::vector<statement> statements);
  result_rows run(std::string text, std::vector<const char*> parameters = {}) {
    return run_pipeline({{std::move(text), std::move(parameters)}});
  }

  /// Like `run` within a transaction, for a statement that cannot be split. `statement_timeout` does not
  /// apply.
  result_rows run_without_timeout(std::string text, std::vector<const char*> parameters);

  /// Calls `attempt(rows)`, and after `statement_canceled` calls it for each half, in order. A single row is
  /// retried `max_retries` times, and then ends the job with a message that names `retries_option`.
  void split_until_complete(std::span<const std::string_view> rows, std::string_view retries_option,
                            const std::function<void(std::span<const std::string_view>)>& attempt);

  /// A name as an identifier, and a text as a literal.
  std::string quote(const std::string& name) const;
  std::string quote_literal(const std::string& text) const;

 private:
  using result = std::unique_ptr<PGresult, destroyer<PQclear>>;

  statement make_local_settings() const;
  result await_result();
  [[noreturn]] void fail(const PGresult& failed) const;
  [[noreturn]] void fail_connection() const;

  postgres_connection_options options_;
  remote_link& link_;
  std::unique_ptr<PGconn, destroyer<PQfinish>> connection_;
  bool in_transaction_ = false;
};

}  // namespace weir::runtime
