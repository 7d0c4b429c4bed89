#pragma once

#include "weir/api/sql/syntax/ast.hpp"

namespace weir::sql {

/// Parses a whole script, so that a syntax error at its end is found before its start has run.
std::vector<ast::statement> parse(const std::shared_ptr<const script>& source);

}  // namespace weir::sql
