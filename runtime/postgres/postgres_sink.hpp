#pragma once

#include "weir/runtime/formats/rows.hpp"
#include "weir/runtime/postgres/connection_options.hpp"
#include "weir/runtime/postgres/field_type.hpp"
#include "weir/runtime/remote/remote_sink.hpp"

namespace weir::runtime {

struct postgres_sink_options {
  postgres_connection_options connection;
  /// As SQL names it, perhaps with its schema.
  std::string table;

  /// Whether a row replaces the one with the same key.
  bool upserts = false;
  /// The fields of that key. None: the table's primary key.
  std::vector<std::string> key{};
  /// Whether a row deletes the one with its key. Its other fields are ignored. It needs `upserts`.
  std::function<bool(const batch&, std::size_t row)> deletes{};
  postgres_field_types field_types{};

  /// Exactly once keeps a marker in the table `weir_commits`, beside the other.
  delivery guarantee = delivery::exactly_once;
  std::function<void(const rejected_record&)> on_rejected{};
};

/// Fields go to the columns of the same name. Throws pipeline_error if the options are wrong.
node postgres_sink_node(std::shared_ptr<const row_writer> rows, postgres_sink_options options);

}  // namespace weir::runtime
