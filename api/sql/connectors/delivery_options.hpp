#pragma once

#include "weir/api/sql/connectors/payload_format.hpp"
#include "weir/runtime/remote/remote_sink.hpp"

// What a table does about records that cannot be read or written.

namespace weir::sql {

/// Reads 'sink.delivery-guarantee'.
delivery read_guarantee(table_options& options, delivery otherwise);

/// Reads 'sink.dead-letter-file'. If it is given, the function appends a line of JSON to it for each record.
std::function<void(const rejected_record&)> read_dead_letters(table_options& options);

/// The same for 'source.dead-letter-file'. Without it, the function is set if the format skips bad records.
std::function<void(const bad_record&)> read_bad_records(table_options& options, const payload_format& format);

}  // namespace weir::sql
