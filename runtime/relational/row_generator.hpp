#pragma once

#include <limits>

#include "weir/runtime/columns/session_zone.hpp"
#include "weir/runtime/relational/column_operator.hpp"

namespace weir::runtime::relational {

/// How the datagen connector makes the values of a column, or of a part of one.
struct value_recipe {
  sql_type type;
  /// If set, the value is this plus the row's number.
  std::optional<std::int64_t> sequence_start{};
  /// Inclusive bounds, in the type's storage.
  int128 least = 0;
  int128 most = 0;
  double least_real = 0;
  double most_real = 0;
  /// Of text or of a collection.
  std::size_t length = 0;
  bool varies_length = false;
  /// A time lies up to this many milliseconds before the clock.
  ticks max_past = 0;
  double null_rate = 0;
  std::vector<value_recipe> parts{};
};

struct generator_settings {
  std::vector<value_recipe> columns;
  std::uint64_t rows = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t rows_per_second = 10'000;
  session_zone zone{};
};

/// One split of random or counted rows, at a bounded rate.
std::shared_ptr<source> make_row_generator(generator_settings settings);

/// One split with a row for each list of expressions.
std::shared_ptr<source> make_values_source(const types& shape, std::vector<expressions> rows);

}  // namespace weir::runtime::relational
