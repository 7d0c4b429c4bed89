#include "weir/runtime/operator/stream_operator.hpp"

#include <algorithm>

namespace weir::runtime {

step stream_operator::take(input& in) {
  while (true) {
    if (!within_watermark_) {
      if (skips_watermarks_) skip_marks(in);
      const bool has_mark = in.next_mark < in.marks.size();
      const std::size_t end = has_mark ? in.marks[in.next_mark].position : in.rows->size();
      if (in.position < end) {
        if (const step result = on_rows(in, end); result != step::done) return result;
      }
      if (!has_mark) return step::done;
      context_.watermark = next_watermark(in);
      within_watermark_ = true;
    }
    if (const step result = on_watermark(); result != step::done) return result;
    within_watermark_ = false;
    out().add_mark(context_.watermark);
    if (context_.watermark == in.marks[in.next_mark].time) ++in.next_mark;
  }
}

step stream_operator::on_rows(input& in, std::size_t end) {
  in.position = end;
  return step::done;
}

ticks stream_operator::watermark_at(const input& in, std::size_t position) const {
  const auto after = std::ranges::upper_bound(in.marks, position, {}, &mark::position);
  return after == in.marks.begin() ? context_.watermark : std::prev(after)->time;
}

void stream_operator::skip_marks(input& in) const {
  const ticks deadline = next_deadline();
  while (in.next_mark + 1 < in.marks.size() && in.marks[in.next_mark].time < deadline) ++in.next_mark;
}

/// The next mark's time, unless the shuffle merged into it an earlier watermark that fires something.
ticks stream_operator::next_watermark(const input& in) const {
  const ticks target = in.marks[in.next_mark].time;
  const auto& trail = in.rows->trail;
  if (trail.empty()) return target;
  const ticks due = std::max(next_deadline(), context_.watermark + 1);
  if (due >= target) return target;
  const auto list =
      std::ranges::partition_point(trail, [&](const auto& times) { return times->back() < due; });
  return list == trail.end() ? target : std::min(target, *std::ranges::lower_bound(**list, due));
}

}  // namespace weir::runtime
