#include "weir/runtime/postgres/server_table.hpp"

#include <algorithm>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/formats/values.hpp"

namespace weir::runtime {

server_table::server_table(postgres_session& session, const std::string& written) {
  // The server reads the name and quotes it.
  const postgres_session::result_rows found = session.run(
      "SELECT oid::regclass, relnamespace::regnamespace FROM pg_class WHERE oid = to_regclass($1)",
      {written.c_str()});
  if (found.empty()) throw pipeline_error("PostgreSQL has no table '" + printable(written) + "'");
  name = found[0][0];
  schema = found[0][1];
  const postgres_session::result_rows attributes = session.run(
      "SELECT attname, format_type(atttypid, atttypmod), format_type(atttypid, -1), "
      "(SELECT format(' COLLATE %s.%I', collnamespace::regnamespace, collname) FROM pg_collation "
      "WHERE oid = attcollation AND collname <> 'default'), "
      "EXISTS (SELECT FROM pg_constraint WHERE conrelid = attrelid AND contype = 'p' "
      "AND attnum = ANY (conkey)), atttypid "
      "FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
      {name.c_str()});
  for (const std::vector<std::string>& row : attributes) {
    plain_names_.push_back(row[0]);
    columns.push_back(
        {session.quote(row[0]), row[1], row[2], row[3], row[4] == "t", load_type(session, row[5])});
  }
}

const server_type* server_table::load_type(postgres_session& session, const std::string& oid) {
  if (const auto known = types_by_oid_.find(oid); known != types_by_oid_.end()) return &known->second;
  // A composite type has a row for each attribute, and any other type has one row.
  const postgres_session::result_rows rows = session.run(
      "SELECT nullif(typbasetype, 0), format_type(pg_type.oid, NULL), "
      "CASE typcategory WHEN 'A' THEN nullif(typelem, 0) END, attname, atttypid FROM pg_type "
      "LEFT JOIN pg_attribute ON attrelid = typrelid AND attnum > 0 AND NOT attisdropped "
      "WHERE pg_type.oid = $1",
      {oid.c_str()});
  const std::vector<std::string>& first = rows.at(0);
  if (!first[0].empty()) return load_type(session, first[0]);
  server_type type{first[1], first[2].empty() ? nullptr : load_type(session, first[2])};
  for (const std::vector<std::string>& row : rows) {
    if (!row[4].empty()) type.attributes[row[3]] = load_type(session, row[4]);
  }
  return &(types_by_oid_[oid] = std::move(type));
}

const server_table::column& server_table::find_column(const std::string& field) const {
  auto found = std::ranges::find(plain_names_, field);
  if (found == plain_names_.end())
    found = std::ranges::find_if(plain_names_,
                                 [&](const std::string& each) { return similar_names(each, field); });
  if (found == plain_names_.end())
    throw pipeline_error(
        printable("PostgreSQL table " + name + " has no column for the field '" + field + "'"));
  return columns[found - plain_names_.begin()];
}

}  // namespace weir::runtime
