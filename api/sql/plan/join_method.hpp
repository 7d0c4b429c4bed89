#pragma once

#include "weir/api/sql/plan/plan.hpp"

namespace weir::sql::plan {

/// How a join runs, which its condition and its inputs' time attributes decide.
struct join_method {
  enum class kind : std::uint8_t {
    /// Keeps both inputs for ever.
    regular,
    window,
    interval,
    /// Each left row meets the version of its key that held at its event time.
    temporal,
    /// Each left row meets the right input as a whole, which is read first.
    lookup,
  };

  struct key {
    /// Each over its own input. Their types may differ.
    expression_ptr left;
    expression_ptr right;
    bool matches_null = false;

    /// Whether a side loses digits in their common type, so that unequal values may share a key.
    bool rounds(const expression_ptr& side) const;
  };

  kind is = kind::regular;
  std::vector<key> keys{};
  /// What else a pair must satisfy.
  expressions residual{};
  /// Each over its own input: the windows' ends, or the time attributes.
  expression_ptr left_time{};
  expression_ptr right_time{};
  /// Of an interval join: the least and the greatest right time minus left time.
  ticks lower = runtime::min_time;
  ticks upper = runtime::max_time;
};

join_method method_of(const join& operation, const node& left, const node& right);

}  // namespace weir::sql::plan
