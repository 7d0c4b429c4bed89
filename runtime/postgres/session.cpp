#include "weir/runtime/postgres/session.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <poll.h>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/formats/scanning.hpp"
#include "weir/runtime/remote/blocking_call.hpp"

namespace weir::runtime {
namespace {

using connection_ptr = std::unique_ptr<PGconn, destroyer<PQfinish>>;
using escaped_text = std::unique_ptr<char, destroyer<PQfreemem>>;

constexpr const char* disable_statement_timeout = "SET LOCAL statement_timeout = 0";

bool has_prefix(std::string_view state, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return state.starts_with(prefix); });
}

std::string get_error_field(const PGresult& failed, int field) {
  const char* text = PQresultErrorField(&failed, field);
  return text == nullptr ? "" : text;
}

/// The connection has failed if the server is unreachable. Throws pipeline_error if the server refuses the
/// login although `was_reached` is false.
connection_ptr open_connection(const postgres_connection_options& options, const std::string& peer,
                               bool was_reached) {
  // The user's text overrides what comes before it, and an empty value is ignored.
  const std::array<const char*, 9> names{"connect_timeout",
                                         "keepalives_idle",
                                         "tcp_user_timeout",
                                         "fallback_application_name",
                                         "dbname",
                                         "client_encoding",
                                         "user",
                                         "password",
                                         nullptr};
  const std::array<const char*, 9> values{"5",
                                          "30",
                                          "60000",
                                          "weir",
                                          options.text.c_str(),
                                          "UTF8",
                                          options.user.c_str(),
                                          options.password.c_str(),
                                          nullptr};
  connection_ptr connection(PQconnectdbParams(names.data(), values.data(), 1));
  if (PQstatus(connection.get()) == CONNECTION_OK || was_reached ||
      PQpingParams(names.data(), values.data(), 1) != PQPING_OK)
    return connection;
  // The server is up. Unless it has only just started, it objects to the password or the database.
  connection.reset(PQconnectdbParams(names.data(), values.data(), 1));
  if (PQstatus(connection.get()) != CONNECTION_OK)
    throw pipeline_error(peer + ": " + printable(trim(PQerrorMessage(connection.get()))));
  return connection;
}

postgres_session::result_rows read_rows(const PGresult* result) {
  postgres_session::result_rows rows(PQntuples(result));
  for (int row = 0; row < PQntuples(result); ++row) {
    for (int column = 0; column < PQnfields(result); ++column)
      rows[row].emplace_back(PQgetvalue(result, row, column));
  }
  return rows;
}

auto parse_connection_text(const std::string& connection) {
  std::unique_ptr<PQconninfoOption, destroyer<PQconninfoFree>> parsed(
      PQconninfoParse(connection.c_str(), nullptr));
  if (!parsed) {
    throw pipeline_error(
        "the PostgreSQL connection is neither a URI, as in postgresql://user@host/database, nor keywords, as "
        "in 'host=localhost dbname=shop', or it has a parameter that libpq does not know");
  }
  return parsed;
}

}  // namespace

void check_connection_text(const std::string& connection) { parse_connection_text(connection); }

std::string decode_uri_value(const std::string& value) {
  const auto parsed = parse_connection_text("postgresql://?options=" + value);
  for (const PQconninfoOption* option = parsed.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) return option->val;
  }
  return {};
}

postgres_session::postgres_session(postgres_connection_options options, remote_link& link)
    : options_(std::move(options)),
      link_(link),
      connection_(call_until_stopped(
          link, std::bind_front(open_connection, options_, link.peer(), link.ever_reached()))) {
  if (PQstatus(connection_.get()) != CONNECTION_OK) fail_connection();
  PQsetNoticeProcessor(connection_.get(), [](void* /*context*/, const char* /*notice*/) {}, nullptr);
  PQsetnonblocking(connection_.get(), 1);
  PQenterPipelineMode(connection_.get());
}

/// The idle timeout releases the marker's lock if this process is cut off. JIT compilation would take far
/// longer than the statements run.
postgres_session::statement postgres_session::make_local_settings() const {
  statement settings{
      "SELECT set_config('TimeZone', $1, true), set_config('jit', 'off', true), "
      "set_config('search_path', coalesce(nullif($2, ''), current_setting('search_path')), true), ",
      {options_.time_zone.c_str(), options_.search_path.c_str()}};
  settings.text += in_transaction_ ? "set_config('idle_in_transaction_session_timeout', '60s', true)"
                                   : "set_config('transaction_read_only', 'on', true)";
  return settings;
}

void postgres_session::begin_transaction() {
  in_transaction_ = true;
  // A deferred constraint would fail the commit, whose error names no row.
  run_pipeline(
      {{"BEGIN ISOLATION LEVEL READ COMMITTED"}, make_local_settings(), {"SET CONSTRAINTS ALL IMMEDIATE"}});
}

void postgres_session::commit_transaction() {
  run_pipeline({{disable_statement_timeout}, {"COMMIT"}});
  in_transaction_ = false;
}

postgres_session::result_rows postgres_session::run_without_timeout(std::string text,
                                                                    std::vector<const char*> parameters) {
  return run_pipeline({{disable_statement_timeout},
                       {std::move(text), std::move(parameters)},
                       {"SET LOCAL statement_timeout TO DEFAULT"}});
}

postgres_session::result_rows postgres_session::run_pipeline(std::vector<statement> statements) {
  if (!in_transaction_) statements.insert(statements.begin(), make_local_settings());
  for (const auto& [text, parameters] : statements) {
    if (PQsendQueryParams(connection_.get(), text.c_str(), static_cast<int>(parameters.size()), nullptr,
                          parameters.data(), nullptr, nullptr, 0) == 0)
      fail_connection();
  }
  if (PQpipelineSync(connection_.get()) == 0) fail_connection();
  result last_query;
  result failure;
  for (std::size_t remaining = statements.size(); remaining > 0; --remaining) {
    while (result next = await_result()) {
      const ExecStatusType status = PQresultStatus(next.get());
      if (status == PGRES_TUPLES_OK) {
        last_query = std::move(next);
      } else if (status == PGRES_FATAL_ERROR) {
        // Any other severity closes the connection, so no more results follow.
        if (get_error_field(*next, PG_DIAG_SEVERITY_NONLOCALIZED) != "ERROR") fail(*next);
        failure = std::move(next);
      }
    }
  }
  if (PQresultStatus(await_result().get()) != PGRES_PIPELINE_SYNC) fail_connection();
  if (failure) fail(*failure);
  return read_rows(last_query.get());
}

void postgres_session::split_until_complete(
    std::span<const std::string_view> rows, std::string_view retries_option,
    const std::function<void(std::span<const std::string_view>)>& attempt) {
  for (std::int64_t retry_count = 0;; ++retry_count) {
    try {
      return attempt(rows);
    } catch (const statement_canceled& cause) {
      if (rows.size() > 1) break;
      if (retry_count == options_.max_retries) {
        throw pipeline_error(fmt::format(
            "{}: a statement of one row was canceled {} times: {}; raise the server's limit{}, or look for a "
            "lock or a missing index",
            link_.peer(), retry_count + 1, printable(cause.what()),
            options_.names.is_sql() ? fmt::format(" or '{}'", retries_option) : ""));
      }
      link_.wait_out(cause.what());
    }
  }
  split_until_complete(rows.first(rows.size() / 2), retries_option, attempt);
  split_until_complete(rows.subspan(rows.size() / 2), retries_option, attempt);
}

postgres_session::result postgres_session::await_result() {
  while (true) {
    const int unsent = PQflush(connection_.get());
    if (unsent < 0) fail_connection();
    if (unsent == 0 && PQisBusy(connection_.get()) == 0) return result(PQgetResult(connection_.get()));
    link_.check_stop();
    pollfd socket{PQsocket(connection_.get()), static_cast<short>(unsent > 0 ? POLLIN | POLLOUT : POLLIN), 0};
    ::poll(&socket, 1, remote_link::stop_latency.count());
    if (PQconsumeInput(connection_.get()) == 0) fail_connection();
  }
}

void postgres_session::fail(const PGresult& failed) const {
  const std::string state = get_error_field(failed, PG_DIAG_SQLSTATE);
  if (state.empty() || PQstatus(connection_.get()) != CONNECTION_OK) fail_connection();
  const std::string cause = get_error_field(failed, PG_DIAG_MESSAGE_PRIMARY);
  // statement_timeout or a cancel request; temp_file_limit.
  if (has_prefix(state, {"57014", "53400"})) throw statement_canceled(cause);
  // Connection, deadlock, resources, locks, shutdown, I/O, a stalled transaction; a standby after a failover.
  if (has_prefix(state, {"08", "40", "53", "55P03", "57", "58", "25P03"}) ||
      (state == "25006" && in_transaction_))
    throw outage(cause);
  // An upsert of one row twice, values, constraints, a view's check, a trigger's exception, a key that is too
  // large for its index. The conflicts are with a foreign key, a unique key and an exclusion constraint.
  if (has_prefix(state, {"21", "22", "23", "44", "P0", "54000"}))
    throw row_refusal(cause, has_prefix(state, {"23503", "23505", "23P01"}));
  throw pipeline_error(link_.peer() + ": " + printable(cause));
}

void postgres_session::fail_connection() const {
  throw outage(std::string(trim(first_line(PQerrorMessage(connection_.get())))));
}

std::string postgres_session::quote(const std::string& name) const {
  const escaped_text quoted(PQescapeIdentifier(connection_.get(), name.data(), name.size()));
  if (!quoted) throw pipeline_error("'" + printable(name) + "' cannot name a PostgreSQL column");
  return quoted.get();
}

std::string postgres_session::quote_literal(const std::string& text) const {
  const escaped_text quoted(PQescapeLiteral(connection_.get(), text.data(), text.size()));
  if (!quoted) throw pipeline_error("'" + printable(text) + "' is not valid UTF-8");
  return quoted.get();
}

}  // namespace weir::runtime
