#pragma once

#include "weir/api/sql/plan/plan.hpp"

namespace weir::sql {

/// What a statement leaves for its caller to do.
struct outcome {
  /// An optimised plan to run, if any: one query's result, or INSERTs.
  std::vector<plan::node_ptr> sinks{};
  /// The plan only shows what is defined, and reads no table.
  bool is_listing = false;
  /// To be shown as it is.
  std::string text{};
  /// Identifies a job by the tokens of its statement and of the views that it reads, whatever its plan.
  std::uint64_t fingerprint = 0;

  /// Null unless the statement has rows to show.
  const plan::node* result() const {
    return sinks.size() == 1 && !sinks[0]->as<plan::sink>()->target ? sinks[0].get() : nullptr;
  }
};

/// Carries out a statement's definitions and settings, and plans the rest. Throws sql_error, and then
/// changes nothing.
outcome prepare(const ast::statement& statement, catalog& known);

}  // namespace weir::sql
