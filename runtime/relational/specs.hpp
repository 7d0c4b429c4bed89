#pragma once

#include <cstdint>
#include <optional>

#include "weir/runtime/time/ticks.hpp"

/// SQL's operators. Their ticks are milliseconds.
namespace weir::runtime::relational {

enum class window_kind : std::uint8_t { tumble, hop, cumulate, session };

struct window_spec {
  window_kind kind = window_kind::tumble;
  /// A session's gap.
  ticks size = 0;
  /// HOP's slide, CUMULATE's step, and otherwise the size.
  ticks step = 0;
  ticks offset = 0;
  /// The times are instants, and the bounds are readings of the session zone's clock.
  bool zoned = false;
  bool by_processing_time = false;

  bool operator==(const window_spec& other) const = default;
};

enum class join_kind : std::uint8_t {
  inner,
  left,
  right,
  full,
  /// The left rows that have a match, or that have none.
  semi,
  anti,
  /// Every left row, and whether it has a match.
  mark,
};

constexpr bool keeps_unmatched_left(join_kind kind) {
  return kind == join_kind::left || kind == join_kind::full;
}
constexpr bool keeps_unmatched_right(join_kind kind) {
  return kind == join_kind::right || kind == join_kind::full;
}
constexpr bool yields_pairs(join_kind kind) { return kind <= join_kind::full; }

/// The rows of OVER, up to the current one.
struct frame_spec {
  /// Otherwise by RANGE, which includes the current row's peers.
  bool by_rows = false;
  /// In rows or in ticks. None: unbounded.
  std::optional<std::int64_t> preceding{};
  /// For LEAD, whose sort keys are turned round: rows that sort alike are too.
  bool reversed = false;

  bool operator==(const frame_spec& other) const = default;
};

/// Which rows of each partition a top-N keeps.
struct rank_spec {
  /// Counted from 1.
  std::int64_t first = 1;
  std::int64_t last = 1;
  /// Of two rows that sort alike, the one that came later ranks higher.
  bool later_wins = false;
  /// Whether the rank is a column of the result.
  bool numbered = true;
};

}  // namespace weir::runtime::relational
