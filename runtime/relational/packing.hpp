#pragma once

#include "weir/runtime/relational/column_operator.hpp"

// The steps before and after each keyed operator. Each function gives a node that lacks only its input.
namespace weir::runtime::relational {

/// Must never decrease. It is not asked about the end of the input. Empty: no change.
using time_map = std::function<ticks(ticks)>;

struct packing {
  expressions key;
  expressions row;
  /// Null: all rows have the last time that there is, so the end of the input releases them. Such rows are
  /// fleeting, as `row_packer` has it.
  expression_ptr time{};
  time_map map_time{};
  time_map map_watermark{};
  /// If a key with one of these positions is NULL, the row's key gets `null_tag` too, so that it equals no
  /// key with another tag.
  std::vector<std::size_t> strict_keys{};
  std::int64_t null_tag = 0;
  /// A watermark that comes before all rows, to tell that this input does not hold the operator back.
  bool announces_start = false;
  /// Without `time`: each row keeps the time that it has in its batch.
  bool keeps_batch_time = false;
  /// With `time`: a deletion takes effect at its time in the batch, where that is later than the deleted
  /// row's.
  bool dates_deletions = false;
  /// As for column_operator.
  bool is_updating = false;
};

/// From column batches to keyed_row.
node pack_node(const packing& how);

struct unpacking {
  types shape;
  time_map map_watermark{};
  /// Leaves out a row and its retraction where one batch has both.
  bool consolidates = false;
};

/// From change to column batches.
node unpack_node(const unpacking& how);

}  // namespace weir::runtime::relational
