#include "weir/runtime/task/shuffler.hpp"

#include <bit>

namespace weir::runtime {
namespace {

batch& open_batch(lane& target, const batch_pool& pool) {
  if (!target.open) target.open = pool.acquire();
  return *target.open;
}

void add_mark(batch& to, std::size_t rows_to_come, ticks time) {
  const std::size_t position = to.size() + rows_to_come;
  if (!to.marks.empty() && to.marks.back().position == position) {
    to.marks.back().time = time;
  } else {
    to.marks.push_back({position, time});
  }
}

std::shared_ptr<const std::vector<ticks>> times_of(const std::vector<mark>& marks) {
  auto times = std::make_shared<std::vector<ticks>>();
  times->reserve(marks.size());
  for (const mark& each : marks) times->push_back(each.time);
  return times;
}

}  // namespace

void shuffler::spread(batch& rows, const key_hash* hashes, bool may_move, bool keeps_trail,
                      const batch_pool& pool, std::span<lane> lanes) {
  const auto shards = static_cast<std::uint32_t>(lanes.size());
  const auto mark_count = static_cast<std::uint32_t>(rows.marks.size());
  // The padding keeps the shards' lists from falling into the same cache sets.
  const std::size_t stride = rows.size() + 16;
  if (storage_size_ < stride * shards) {
    storage_size_ = std::bit_ceil(stride * shards);
    storage_ = std::make_unique_for_overwrite<std::uint32_t[]>(storage_size_);
  }
  picks_.resize(shards);
  for (std::uint32_t shard = 0; shard < shards; ++shard) picks_[shard] = {storage_.get() + stride * shard};

  pick* const picks = picks_.data();
  std::uint32_t row = 0;
  for (std::uint32_t passed = 0; passed <= mark_count; ++passed) {
    const std::size_t end = passed < mark_count ? rows.marks[passed].position : rows.size();
    for (; row < end; ++row) {
      const std::uint32_t shard = shard_of(hashes[row], shards);
      pick& chosen = picks[shard];
      if (chosen.marks_passed != passed) [[unlikely]] {
        add_mark(open_batch(lanes[shard], pool), chosen.count, rows.marks[passed - 1].time);
        chosen.marks_passed = passed;
      }
      chosen.rows[chosen.count++] = row;
    }
  }

  const auto trail = keeps_trail && mark_count > 0 ? times_of(rows.marks) : nullptr;
  for (std::uint32_t shard = 0; shard < shards; ++shard) {
    const selection own(picks[shard].rows, picks[shard].count);
    if (own.empty() && mark_count == 0) continue;
    batch& to = open_batch(lanes[shard], pool);
    to.append(rows, own, may_move);
    to.hashes.append(own.size(), [=](std::size_t i) { return hashes[own[i]]; });
    if (picks[shard].marks_passed != mark_count) add_mark(to, 0, rows.marks.back().time);
    if (trail) to.trail.push_back(trail);
  }
}

}  // namespace weir::runtime
