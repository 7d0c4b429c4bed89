#pragma once

#include "weir/api/sql/connectors/payload_format.hpp"
#include "weir/runtime/columns/column.hpp"
#include "weir/runtime/kafka/message_decoder.hpp"

// How the columns of a table lie in Kafka's messages.

namespace weir::sql {

/// What a METADATA column can show.
struct metadata_kind {
  std::string_view name;
  sql_type type;
  void (*read)(const kafka_message&, runtime::column& to);
  /// Null if it cannot be written. The value is not NULL.
  void (*write)(const runtime::column& from, std::size_t row, kafka_metadata& to) = nullptr;
};

/// Throws sql_error if there is none of that name.
const metadata_kind& find_metadata(const ast::name& name);

/// The key or the value of a message.
struct message_part {
  payload_format format;
  /// As the format names them.
  runtime::table_layout held{};
  /// Where they are among the table's stored columns.
  positions columns{};
  /// Those that a query reads from here, as positions in `held`.
  positions projection{};
};

struct message_layout {
  message_part value;
  std::optional<message_part> key{};
  std::vector<const metadata_kind*> metadata{};
  /// Whether a message updates its key, and a tombstone deletes it.
  bool upserts = false;
  /// For the decoded rows. May be empty.
  runtime::row_check check_rows{};
};

/// Its batches have the projected columns of the value and of the key, and then the metadata.
runtime::message_input column_messages(const message_layout& layout);

}  // namespace weir::sql
