#pragma once

#include <functional>
#include <memory>

#include "weir/runtime/batch/batch.hpp"
#include "weir/runtime/codec/schema.hpp"

namespace weir::runtime {

/// What a stream carries, with the C++ type erased.
struct batch_type {
  std::function<std::unique_ptr<batch>()> make;
  /// The shape of one row, as `batch::write_rows` encodes it.
  std::function<schema()> describe;
  type_id row_type = nullptr;
  /// About how many bytes a row takes, so that batches of large rows hold fewer.
  std::size_t row_bytes = 1;
  /// False if `batch::unpack_rows` cannot make rows, whatever their shape says.
  bool can_unpack = true;

  /// The rows in a full batch, given the job's limit.
  std::size_t full_size(std::size_t limit) const;
};

/// Hands out empty batches that come back, from any thread, when their last owner lets go.
class batch_pool {
 public:
  explicit batch_pool(const batch_type& type);

  /// Thread-safe.
  batch_ptr acquire() const;

 private:
  struct shelf;
  std::shared_ptr<shelf> shelf_;
};

}  // namespace weir::runtime
