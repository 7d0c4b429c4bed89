#pragma once

#include "weir/runtime/columns/session_zone.hpp"
#include "weir/runtime/relational/column_operator.hpp"

namespace weir::runtime::relational {

/// Shows the keys of keyed rows, which are the values of `key`, as SQL displays them.
key_reader key_reader_for(const expressions& key, const session_zone& zone);

}  // namespace weir::runtime::relational
