#include <algorithm>
#include <array>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <re2/re2.h>

#include "weir/api/sql/connectors/delivery_options.hpp"
#include "weir/runtime/formats/json.hpp"
#include "weir/runtime/postgres/postgres_lookup.hpp"
#include "weir/runtime/postgres/postgres_sink.hpp"

namespace weir::sql {
namespace {

runtime::postgres_field_type to_postgres_field_type(const sql_type& type) {
  using kind = runtime::postgres_field_type::kind;
  if (type.is_binary()) return {kind::bytes};
  if (type.is_timestamp()) return {type.is(type_kind::timestamp_ltz) ? kind::instant : kind::local_timestamp};
  if (!type.is(type_kind::array) && !type.is(type_kind::row)) return {};
  runtime::postgres_field_type nested{type.is(type_kind::array) ? kind::array : kind::row, {}, type.names};
  for (const sql_type& part : type.parts) nested.children.push_back(to_postgres_field_type(part));
  return nested;
}

runtime::postgres_field_types to_postgres_field_types(const runtime::table_layout& layout) {
  runtime::postgres_field_types types;
  for (std::size_t i = 0; i < layout.names.size(); ++i)
    types[layout.names[i]] = to_postgres_field_type(layout.types[i]);
  return types;
}

/// PostgreSQL reads a fixed offset in POSIX notation, where zones east of Greenwich are negative.
std::string to_postgres_time_zone(const runtime::session_zone& zone) {
  if (std::string name = zone.get_database_name(); !name.empty()) return name;
  const std::int64_t minutes = zone.offset_at_instant(0) / 60;
  if (minutes == 0) return "UTC";
  return fmt::format("<{0}{2:02}{3:02}>{1}{2}:{3:02}", minutes < 0 ? '-' : '+', minutes < 0 ? '+' : '-',
                     std::abs(minutes) / 60, std::abs(minutes) % 60);
}

bool only_tunes_java_driver(std::string_view parameter) {
  constexpr std::array<std::string_view, 9> names{
      "defaultRowFetchSize", "loginTimeout",          "preferQueryMode", "preparedStatementCacheQueries",
      "prepareThreshold",    "reWriteBatchedInserts", "socketTimeout",   "stringtype",
      "tcpKeepAlive"};
  return std::ranges::contains(names, parameter);
}

/// Keys go to the server, and rows come back, as JSON.
class jdbc_client final : public runtime::relational::lookup_client {
 public:
  jdbc_client(const runtime::postgres_lookup_options& options, const runtime::output_format& keys,
              const runtime::input_format& rows, const runtime::environment& job)
      : table_(options.table), server_(options, job.notify), keys_(keys.make()), rows_(rows.make(table_)) {}

  std::vector<std::size_t> find(const runtime::column_batch& keys, runtime::column_batch& rows) override {
    std::string asked;
    keys_->encode(keys, 0, keys.size(), asked);
    runtime::postgres_lookup::found_rows found = server_.find(asked);
    const std::size_t size = found.lines.size();
    if (size == 0) return {};
    found.lines.resize(size + runtime::text_padding);
    std::vector<bad_record> bad;
    rows_->decode({found.lines.data(), size}, {.rows = found.keys.size(), .record_bytes = size}, rows, bad);
    if (!bad.empty())
      throw pipeline_error("PostgreSQL table " + runtime::printable(table_) + ": " + bad[0].cause);
    return std::move(found.keys);
  }

  void stop() override { server_.stop(); }

 private:
  std::string table_;
  runtime::postgres_lookup server_;
  std::unique_ptr<runtime::encoder> keys_;
  std::unique_ptr<runtime::decoder> rows_;
};

class jdbc final : public connector {
 public:
  jdbc(const table& of, table_options& options, const settings& configured)
      : connector({.writes = true, .accepts_changes = !of.primary_key.empty(), .looks_up = true}),
        name_(of.title.text),
        layout_(of.stored_layout()),
        style_{.zone = configured.zone} {
    if (const ast::name* url = options.require("url")) url_ = *url;
    if (const ast::name* target = options.require("table-name")) sink_.table = target->text;
    sink_.connection = {.text = {},
                        .user = options.text("username"),
                        .password = options.text("password"),
                        .time_zone = to_postgres_time_zone(configured.zone),
                        .names = runtime::option_names::for_sql()};
    lookup_max_retries_ = options.get("lookup.max-retries", sink_.connection.max_retries, integer_of, 0);
    sink_.connection.max_retries =
        options.get("sink.max-retries", sink_.connection.max_retries, integer_of, 0);
    sink_.guarantee = read_guarantee(options, sink_.guarantee);
    sink_.on_rejected = read_dead_letters(options);
    for (const ast::name& column : of.primary_key)
      sink_.key.push_back(layout_.names[table{of.title, of.stored_columns()}.index_of(column)]);
    sink_.upserts = can.accepts_changes;
    if (sink_.upserts) sink_.deletes = retracts;
    sink_.field_types = to_postgres_field_types(layout_);
    if (const ast::name* mode = options.find("compatible-mode"))
      fail(mode->at, "'compatible-mode' applies only to OceanBase; the jdbc connector supports PostgreSQL");
    // A cache would only make lookups staler, and a table is never scanned.
    options.ignore_tuning_options(configured, {"driver",
                                               "connection.max-retry-timeout",
                                               "filter.handling.policy",
                                               "lookup.cache",
                                               "lookup.cache.max-rows",
                                               "lookup.cache.ttl",
                                               "lookup.cache.caching-missing-key",
                                               "lookup.partial-cache.max-rows",
                                               "lookup.partial-cache.expire-after-write",
                                               "lookup.partial-cache.expire-after-access",
                                               "lookup.partial-cache.cache-missing-key",
                                               "scan.auto-commit",
                                               "scan.fetch-size",
                                               "scan.partition.column",
                                               "scan.partition.num",
                                               "scan.partition.lower-bound",
                                               "scan.partition.upper-bound",
                                               "sink.buffer-flush.interval",
                                               "sink.buffer-flush.max-rows",
                                               "sink.parallelism"});
  }

  runtime::relational::lookup_connector look_up(const lookup_request& request) const override {
    const runtime::table_layout keys{select_columns(layout_, request.key).names, request.key_types};
    runtime::postgres_lookup_options options{parse_url(),
                                             sink_.table,
                                             keys.names,
                                             select_columns(layout_, request.columns).names,
                                             to_postgres_field_types(keys),
                                             sink_.field_types};
    options.connection.max_retries = lookup_max_retries_;
    const runtime::output_format asked = runtime::json_output(make_column_writer(keys, {}));
    const runtime::input_format found =
        runtime::json_input(make_column_reader(layout_, request.columns, style_));
    return [=](const runtime::environment& job) {
      return std::make_unique<jdbc_client>(options, asked, found, job);
    };
  }

  void write(const stream_handle& rows) const override {
    runtime::postgres_sink_options options = sink_;
    options.connection = parse_url();
    try {
      runtime::node sink =
          runtime::postgres_sink_node(make_column_writer(layout_, style_), std::move(options));
      sink.kind = {runtime::operator_types::table_sink, name_};
      rows.then(std::move(sink));
    } catch (const pipeline_error& problem) {
      fail(url_.at, problem.what());
    }
  }

 private:
  /// Empty for one that only tunes the Java driver.
  std::string to_libpq_parameter(const std::string& name, std::string value) const {
    // The Java driver allows '=' within a value, and libpq does not.
    boost::replace_all(value, "=", "%3D");
    if (name == "ApplicationName") return "application_name=" + value;
    if (name == "connectTimeout") return "connect_timeout=" + value;
    if (name == "ssl") return value == "false" || url_.text.contains("sslmode=") ? "" : "sslmode=verify-full";
    if (only_tunes_java_driver(name)) return "";
    try {
      runtime::check_connection_text("postgresql://?" + name + "=");
    } catch (const pipeline_error&) {
      refuse(url_.at, "the URL's parameter '" + name + "'");
    }
    return name + '=' + value;
  }

  runtime::postgres_connection_options parse_url() const {
    if (!url_.text.starts_with("jdbc:postgresql://"))
      refuse(url_.at, "a URL that does not start with jdbc:postgresql://");
    const std::size_t query = std::min(url_.text.find('?'), url_.text.size());
    std::string uri = url_.text.substr(0, query).substr(url_.text.find(':') + 1);
    static const RE2 parameter("[?&]+([^&=]+)=?([^&]*)");
    re2::StringPiece rest(url_.text.data() + query, url_.text.size() - query);
    std::string schemas;
    for (std::string name, value; RE2::Consume(&rest, parameter, &name, &value);) {
      if (name == "currentSchema") {
        schemas = value;
      } else if (const std::string translated = to_libpq_parameter(name, value); !translated.empty()) {
        uri += (uri.contains('?') ? '&' : '?') + translated;
      }
    }
    runtime::postgres_connection_options connection = sink_.connection;
    try {
      runtime::check_connection_text(uri);
      connection.search_path = runtime::decode_uri_value(schemas);
    } catch (const pipeline_error& problem) {
      fail(url_.at, problem.what());
    }
    connection.text = std::move(uri);
    return connection;
  }

  std::string name_;
  runtime::table_layout layout_;
  runtime::cell_style style_;
  ast::name url_;
  runtime::postgres_sink_options sink_;
  std::int64_t lookup_max_retries_ = 0;
};

}  // namespace

std::shared_ptr<const connector> jdbc_connector(const table& of, table_options& options,
                                                const settings& configured) {
  return std::make_shared<jdbc>(of, options, configured);
}

}  // namespace weir::sql
