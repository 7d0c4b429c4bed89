#pragma once

#include <span>
#include <vector>

#include "weir/runtime/batch/batch_pool.hpp"
#include "weir/runtime/task/lane.hpp"

namespace weir::runtime {

/// Spreads rows over the shards' lanes by their hashes. A shard gets a mark only where it has a row after
/// it, and the last one, so the cost does not grow with advances times shards.
class shuffler {
 public:
  void spread(batch& rows, const key_hash* hashes, bool may_move, bool keeps_trail, const batch_pool& pool,
              std::span<lane> lanes);

 private:
  struct pick {
    std::uint32_t* rows = nullptr;
    std::uint32_t count = 0;
    /// How many of the batch's marks this shard is up to date with.
    std::uint32_t marks_passed = 0;
  };

  /// Not a buffer: most of it is never touched, and huge pages would make all of it count.
  std::unique_ptr<std::uint32_t[]> storage_;
  std::size_t storage_size_ = 0;
  std::vector<pick> picks_;
};

}  // namespace weir::runtime
