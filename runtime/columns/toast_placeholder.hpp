#pragma once

#include <string>
#include <string_view>

#include "weir/runtime/codec/cell.hpp"
#include "weir/runtime/columns/sql_type.hpp"

namespace weir::runtime {

struct connect_schema;

/// What Debezium sends in place of a large value that an update has not changed (PostgreSQL's TOAST).
inline constexpr std::string_view toast_placeholder = "__debezium_unavailable_value";

/// Whether `value` is the placeholder, in any of the forms that it takes in an event's JSON.
bool is_toast_placeholder(const cell& value, const connect_schema& schema);

/// The value that stands for the placeholder in a column of `type`: the text itself for text and bytes, and
/// one such element for an ARRAY of those. None for other types.
std::optional<std::string> make_toast_placeholder(const sql_type& type);

}  // namespace weir::runtime
