#include "weir/runtime/postgres/postgres_lookup.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/formats/scanning.hpp"
#include "weir/runtime/postgres/value_conversion.hpp"

namespace weir::runtime {
namespace {

/// `$1` is a JSON array of keys. No value is ever part of the text.
std::string plan_lookup(postgres_session& session, const postgres_lookup_options& options) {
  const server_table table(session, options.table);
  std::vector<std::string> declared;
  std::vector<std::string> aliases;
  std::vector<std::string> matches;
  for (const std::string& field : options.key) {
    const server_table::column& column = table.find_column(field);
    // A key that is too large for its column has no match, which is no error.
    const bool narrow = column.type == "smallint" || column.type == "integer";
    aliases.push_back(fmt::format("k{}", aliases.size()));
    const parameter_conversion key =
        convert_parameter(session, options.key_types, field, column, "given." + aliases.back(),
                          narrow ? "bigint" : column.unlimited_type);
    declared.push_back(session.quote(field) + ' ' + key.declared_type);
    matches.push_back("stored." + column.name + " = " + key.expression);
  }
  std::vector<std::string> values;
  for (const std::string& field : options.fields) {
    const server_table::column& column = table.find_column(field);
    values.push_back(convert_result(session, options.field_types, field, column, "stored." + column.name) +
                     " AS " + session.quote(field));
  }
  return fmt::format(
      "SELECT given.ordinal - 1, (SELECT to_jsonb(fields.*) FROM (SELECT {}) AS fields) "
      "FROM ROWS FROM (json_to_recordset($1::json) AS ({})) WITH ORDINALITY AS given ({}, ordinal) "
      "JOIN {} AS stored ON {}",
      fmt::join(values, ", "), fmt::join(declared, ", "), fmt::join(aliases, ", "), table.name,
      fmt::join(matches, " AND "));
}

}  // namespace

postgres_lookup::postgres_lookup(postgres_lookup_options options,
                                 std::function<void(const std::string&)> notify)
    : options_(std::move(options)), link_("PostgreSQL table " + options_.table, std::move(notify)) {}

postgres_lookup::~postgres_lookup() = default;

void postgres_lookup::connect() {
  session_ = std::make_unique<postgres_session>(options_.connection, link_);
  statement_ = plan_lookup(*session_, options_);
  link_.reached();
}

void postgres_lookup::append_rows(std::span<const std::string_view> keys, std::size_t first_index,
                                  found_rows& to) {
  const std::string array = fmt::format("[{}]", fmt::join(keys, ","));
  for (const std::vector<std::string>& row : session_->run(statement_, {array.c_str()})) {
    to.keys.push_back(first_index + std::stoull(row[0]));
    to.lines.append(row[1]).push_back('\n');
  }
}

postgres_lookup::found_rows postgres_lookup::find(std::string_view keys) {
  std::vector<std::string_view> lines;
  while (!keys.empty()) keys.remove_prefix(lines.emplace_back(first_line(keys)).size());
  while (true) {
    try {
      if (!session_) connect();
      found_rows found;
      session_->split_until_complete(lines, "lookup.max-retries",
                                     [&](std::span<const std::string_view> part) {
                                       append_rows(part, part.data() - lines.data(), found);
                                     });
      link_.reached();
      return found;
    } catch (const outage& cause) {
      session_.reset();
      link_.wait_out(cause.what());
    } catch (const row_refusal& cause) {
      throw pipeline_error(link_.peer() + " refuses a lookup: " + printable(cause.what()));
    }
  }
}

}  // namespace weir::runtime
