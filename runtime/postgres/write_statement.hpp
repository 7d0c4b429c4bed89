#pragma once

#include "weir/runtime/postgres/postgres_sink.hpp"
#include "weir/runtime/postgres/session.hpp"

namespace weir::runtime {

/// `$1` is a JSON array of the rows to write. For upserts, `$2` is an array of their indexes among all
/// changes, and `$3` and `$4` are the same for the rows to delete, of which only the key is read. No value is
/// ever part of the text.
struct write_statement {
  /// Quoted.
  std::string schema;
  std::string text;
  /// Selects the index of each key's last change. Empty unless the sink upserts.
  std::string last_changes_query{};
};

/// Looks the table up. Throws pipeline_error if it, or the column of a field, is missing.
write_statement plan_write(postgres_session& session, const postgres_sink_options& options,
                           const std::vector<std::string>& fields);

}  // namespace weir::runtime
