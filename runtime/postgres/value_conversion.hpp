#pragma once

#include "weir/runtime/postgres/field_type.hpp"
#include "weir/runtime/postgres/server_table.hpp"

// Rows travel as JSON. These functions build the SQL for the values whose JSON the server would otherwise
// misread or write in another form: bytes and timestamps, also within arrays and composite types.

namespace weir::runtime {

/// How a statement gets a column's value from a field of a JSON parameter.
struct parameter_conversion {
  /// The field's type for json_to_recordset.
  std::string declared_type;
  std::string expression;
};

/// `parameter` is the SQL expression for the field, and `target_type` the column's type with or without its
/// length.
parameter_conversion convert_parameter(const postgres_session& session, const postgres_field_types& types,
                                       const std::string& field, const server_table::column& column,
                                       const std::string& parameter, const std::string& target_type);

/// An expression whose JSON is the field's value. `value` is the SQL expression for the column.
std::string convert_result(const postgres_session& session, const postgres_field_types& types,
                           const std::string& field, const server_table::column& column,
                           const std::string& value);

}  // namespace weir::runtime
