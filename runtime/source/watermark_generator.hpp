#pragma once

#include <vector>

#include "weir/runtime/batch/batch.hpp"
#include "weir/runtime/source/watermark_policy.hpp"

namespace weir::runtime {

/// The watermark of one split. It moves with each record, so batch sizes cannot change what is late.
class watermark_generator {
 public:
  /// Replaces the batch's marks, which are explicit watermarks, with all the advances within it.
  void apply(const watermark_policy& policy, batch& rows);

  ticks watermark() const { return watermark_; }

  /// A split's first timestamp has no predecessor to be compared with. It moves the watermark just before
  /// the second record, unless it is beyond that one's horizon.
  bool awaits_second_record() const { return greatest_ == min_time && !unconfirmed_.empty(); }

  /// While it `awaits_second_record`: accepts the first timestamp if it is within the horizon of `reference`,
  /// and returns the watermark that follows from it.
  std::optional<ticks> confirm_first_timestamp(const watermark_policy& policy, ticks reference);

 private:
  void scan(const watermark_policy& policy, const batch& rows, std::size_t first, std::size_t last);
  ticks get_lagged_watermark(const watermark_policy& policy) const;
  void observe(ticks time, ticks horizon);
  void raise(ticks watermark, std::size_t position);

  ticks watermark_ = min_time;
  ticks greatest_ = min_time;
  /// The latest records' timestamps, while each of them is beyond the horizon.
  std::vector<ticks> unconfirmed_;
  std::vector<mark> advances_;

  friend struct weir::codec<watermark_generator>;
};

}  // namespace weir::runtime

template <>
struct weir::codec<weir::runtime::watermark_generator> {
  static void write(byte_writer& out, const runtime::watermark_generator& generator);
  static void read(byte_reader& in, runtime::watermark_generator& generator);
};
