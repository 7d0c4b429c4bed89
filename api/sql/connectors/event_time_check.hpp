#pragma once

#include "weir/api/sql/catalog/catalog.hpp"

namespace weir::sql {

/// Rejects the rows for which `event_time` is NULL or fails, while their position in the input is still
/// known. Retractions pass, as they may have only a key. Empty if `event_time` is null.
runtime::row_check make_event_time_check(const expression_ptr& event_time);

}  // namespace weir::sql
