#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "weir/runtime/codec/bytes.hpp"
#include "weir/runtime/core/buffer.hpp"
#include "weir/runtime/state/key.hpp"
#include "weir/runtime/time/ticks.hpp"

namespace weir::runtime {

/// A watermark inside a batch. It holds from the row at `position` on; `size()` means after the last row.
struct mark {
  std::size_t position = 0;
  ticks time = min_time;
};

/// Row numbers within a batch, ascending.
using selection = std::span<const std::uint32_t>;

/// Rows and the watermarks between them. A subclass holds the rows: as records, or as SQL columns.
class batch {
 public:
  batch() = default;
  batch(const batch&) = delete;
  batch& operator=(const batch&) = delete;
  virtual ~batch() = default;

  /// One per row, `min_time` in a stream without event time. Its length is the batch's size.
  buffer<ticks> times;
  /// One per row on an edge that is routed by key; otherwise empty.
  buffer<key_hash> hashes;
  /// Ascending in position and in time.
  std::vector<mark> marks;
  /// A shuffle merges the marks between two rows of a shard. For an operator that shows the watermark
  /// to user code it leaves all of them here, in lists that the shards share.
  std::vector<std::shared_ptr<const std::vector<ticks>>> trail;

  std::size_t size() const { return times.size(); }
  /// No rows and no marks.
  bool blank() const { return times.empty() && marks.empty(); }

  /// Puts a watermark after the rows so far.
  void add_mark(ticks time) { marks.push_back({size(), time}); }

  /// Appends rows and their times from a batch of the same type, moving them out of it if `may_move`.
  void append(batch& from, selection rows, bool may_move);

  void clear();

  /// Encodes the rows from `first` up to `last`, without their times. Encoding two adjacent ranges
  /// gives the same bytes as encoding both at once.
  virtual void write_rows(byte_writer& out, std::size_t first, std::size_t last) const = 0;

  /// Encodes all rows for another process of the same program, in whatever form is quickest.
  virtual void pack_rows(byte_writer& out) const { write_rows(out, 0, size()); }
  /// Decodes that into a batch that has its `times` and no rows yet.
  virtual void unpack_rows(byte_reader& in) = 0;

 private:
  virtual void append_rows(batch& from, selection rows, bool may_move) = 0;
  virtual void clear_rows() = 0;
};

/// A batch with several owners is read-only.
using batch_ptr = std::shared_ptr<batch>;

bool is_sole_owner(const batch_ptr& rows);

/// The selection 0, 1, ..., count - 1. Valid until this thread's next call.
selection all_rows(std::size_t count);

/// Adds `marks` to `to`, which has just been given the `kept` rows of the batch that they came from.
void append_marks(batch& to, std::span<const mark> marks, selection kept);

}  // namespace weir::runtime
