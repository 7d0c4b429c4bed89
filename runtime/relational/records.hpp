#pragma once

#include "weir/runtime/codec/codec.hpp"
#include "weir/runtime/columns/column_batch.hpp"
#include "weir/runtime/columns/packed.hpp"

namespace weir::runtime {

/// Equal keys nearly always have equal padding too, and then three words settle it without a call.
[[gnu::always_inline]] inline bool same_key(const packed_key& a, const packed_key& b) {
  return std::memcmp(static_cast<const void*>(&a), static_cast<const void*>(&b), sizeof a) == 0 || a == b;
}

}  // namespace weir::runtime

/// The two record types of all keyed SQL operators, so that the engine's templates are instantiated once.
namespace weir::runtime::relational {

/// What goes in.
struct keyed_row {
  packed_key key;
  packed_row row;
  row_kind kind = row_kind::insert;
};
WEIR_RECORD(keyed_row, key, row, kind)

/// What comes out. Results are wider than inputs, since they join two rows or add a window's bounds.
struct change {
  packed<88> row;
  row_kind kind = row_kind::insert;

  change() = default;
  change(row_kind does, std::string_view fields, std::string_view more = {})
      : row(fields, more), kind(does) {}
};
WEIR_RECORD(change, row, kind)

}  // namespace weir::runtime::relational
