#include "weir/runtime/batch/batch.hpp"

#include <atomic>

namespace weir::runtime {

void batch::append(batch& from, selection rows, bool may_move) {
  append_rows(from, rows, may_move);
  times.append(rows.size(), [source = from.times.data(), rows](std::size_t i) { return source[rows[i]]; });
}

void batch::clear() {
  clear_rows();
  times.clear();
  hashes.clear();
  marks.clear();
  trail.clear();
}

bool is_sole_owner(const batch_ptr& rows) {
  if (rows.use_count() != 1) return false;
  // use_count() is a relaxed load; the former owners' reads must be over before we write.
  std::atomic_thread_fence(std::memory_order_acquire);
  return true;
}

selection all_rows(std::size_t count) {
  thread_local buffer<std::uint32_t> numbers;
  while (numbers.size() < count) numbers.push_back(static_cast<std::uint32_t>(numbers.size()));
  return {numbers.data(), count};
}

void append_marks(batch& to, std::span<const mark> marks, selection kept) {
  const std::size_t base = to.size() - kept.size();
  std::size_t before = 0;
  for (const mark& next : marks) {
    while (before < kept.size() && kept[before] < next.position) ++before;
    to.marks.push_back({base + before, next.time});
  }
}

}  // namespace weir::runtime
