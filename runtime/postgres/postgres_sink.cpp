#include "weir/runtime/postgres/postgres_sink.hpp"

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/formats/json.hpp"
#include "weir/runtime/formats/scanning.hpp"
#include "weir/runtime/postgres/change_writer.hpp"

namespace weir::runtime {
namespace {

/// A chunk has a line for each row.
std::function<chunk(const batch&)> make_row_encoder(const output_format& json,
                                                    const postgres_sink_options& options) {
  return [encoding = std::shared_ptr(json.make()), deletes = options.deletes](const batch& rows) {
    std::string text;
    encoding->encode(rows, 0, rows.size(), text);
    chunk lines;
    lines.reserve(text.size() + rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const std::string_view line = first_line(std::string_view(text).substr(lines.size() - row));
      lines.append(1, deletes && deletes(rows, row) ? delete_line_tag : write_line_tag).append(line);
    }
    return lines;
  };
}

class postgres_destination final : public destination {
 public:
  postgres_destination(const postgres_sink_options& options, const std::vector<std::string>& fields,
                       remote_link& link)
      : session_(options.connection, link),
        statement_(plan_write(session_, options, fields)),
        markers_(statement_.schema + ".weir_commits"),
        names_(options.connection.names) {}

  std::uint64_t claim(const std::string& writer) override {
    session_.begin_transaction();
    session_.run("SET LOCAL statement_timeout = 0");
    if (session_.run("SELECT to_regclass($1)", {markers_.c_str()})[0][0].empty()) create_markers();
    // This waits for the lock of a transaction that is still under way, and then sees its outcome.
    const auto marker = session_.run("INSERT INTO " + markers_ +
                                         " (writer, published) VALUES ($1, 0) ON CONFLICT (writer) "
                                         "DO UPDATE SET updated = now() RETURNING published",
                                     {writer.c_str()});
    session_.commit_transaction();
    return std::stoull(marker[0][0]);
  }

  void publish(std::span<const chunk> chunks, const publication_marker* marker,
               const rejection_handler& reject) override {
    session_.begin_transaction();
    if (marker != nullptr) advance(*marker);
    change_writer(session_, statement_, reject).write_chunks(chunks);
    session_.commit_transaction();
  }

 private:
  void create_markers() {
    try {
      session_.run("SELECT pg_advisory_xact_lock(hashtext('weir_commits'))");
      session_.run("CREATE TABLE IF NOT EXISTS " + markers_ +
                   " (writer text PRIMARY KEY, published bigint NOT NULL, updated timestamptz NOT NULL "
                   "DEFAULT now())");
    } catch (const pipeline_error& refusal) {
      throw pipeline_error(
          std::string(refusal.what()) + "; exactly once needs the table " + printable(markers_) +
          ", so have it created, or " +
          (names_.is_sql() ? "set 'sink.delivery-guarantee' to 'at-least-once'" : "call at_least_once()"));
    }
  }

  void advance(const publication_marker& marker) {
    const std::string before = std::to_string(marker.before);
    const std::string after = std::to_string(marker.after);
    const auto moved = session_.run_without_timeout(
        "UPDATE " + markers_ +
            " SET published = $3, updated = now() WHERE writer = $1 AND published = $2 RETURNING 1",
        {marker.writer.c_str(), before.c_str(), after.c_str()});
    if (moved.empty())
      throw checkpoint_error("another job that started from the same checkpoint writes to this table");
  }

  postgres_session session_;
  write_statement statement_;
  std::string markers_;
  option_names names_;
};

}  // namespace

node postgres_sink_node(std::shared_ptr<const row_writer> rows, postgres_sink_options options) {
  check_connection_text(options.connection.text);
  if (options.deletes && !options.upserts)
    throw pipeline_error("a PostgreSQL sink can delete only if it upserts");
  const std::vector<std::string> fields = rows->columns;
  for (const std::string& name : options.key) {
    if (std::ranges::find(fields, name) == fields.end())
      throw pipeline_error("the record has no field '" + printable(name) + "' for the key");
  }
  return remote_sink_node({.kind = operator_types::postgres_sink,
                           .peer = "PostgreSQL table " + options.table,
                           .guarantee = options.guarantee,
                           .make_encoder = [json = json_output(std::move(rows)),
                                            options] { return make_row_encoder(json, options); },
                           .connect =
                               [options, fields](remote_link& link) {
                                 return std::make_unique<postgres_destination>(options, fields, link);
                               },
                           .on_rejected = options.on_rejected,
                           .names = options.connection.names});
}

}  // namespace weir::runtime
