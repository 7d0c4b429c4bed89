#include "weir/runtime/state/key_index.hpp"

#include <cstring>

#include "weir/runtime/core/error.hpp"

namespace weir::runtime {
namespace {

constexpr std::uint64_t one_overflow = std::uint64_t{1} << 56U;
/// A count that has reached this stays, as the true number is lost.
constexpr std::uint64_t overflow_cap = 255;

/// Three keys to six slots leave about one key in sixty outside its own bucket.
constexpr std::size_t keys_per_bucket = 3;

}  // namespace

void key_index::make_room(std::size_t keys) {
  if (keys > no_id / 2) throw error("a shard holds at most a billion keys in one window or function");
  std::size_t bucket_count = buckets_.size();
  while (keys > bucket_count * keys_per_bucket) bucket_count *= 2;
  if (bucket_count > buckets_.size()) rebuild(bucket_count);
}

void key_index::add_all(const buffer<key_hash>& hashes) {
  make_room(size() + hashes.size());
  const key_id first = id_limit();
  hashes_.append(hashes.size(), [&](std::size_t i) { return hashes[i]; });
  place_from(first);
}

key_id key_index::add(key_hash hash) {
  if (size() >= buckets_.size() * keys_per_bucket) [[unlikely]]
    make_room(size() + 1);
  key_id id = id_limit();
  if (free_.empty()) {
    hashes_.push_back(hash);
  } else {
    id = free_.back();
    free_.pop_back();
    erased_[id] = false;
    hashes_[id] = hash;
  }
  place(id);
  return id;
}

void key_index::place(key_id id) {
  const key_hash hash = hashes_[id];
  for (std::size_t at = hash & mask_;; at = (at + 1) & mask_) {
    bucket& target = buckets_[at];
    if (const std::uint64_t free_slots = ~target.tags & bucket::tag_flags; free_slots != 0) [[likely]] {
      const int slot = std::countr_zero(free_slots) / 8;
      target.tags |= bucket::tag_of(hash) << (8 * slot);
      target.ids[slot] = id;
      return;
    }
    if (target.overflow() < overflow_cap) target.tags += one_overflow;
  }
}

void key_index::erase(key_id id) {
  if (erased_.size() <= id) erased_.resize(hashes_.size());
  erased_[id] = true;
  free_.push_back(id);
  const key_hash hash = hashes_[id];
  for (std::size_t at = hash & mask_;; at = (at + 1) & mask_) {
    bucket& target = buckets_[at];
    for (std::uint64_t hits = target.match(hash); hits != 0; hits &= hits - 1) {
      const int slot = std::countr_zero(hits) / 8;
      if (target.ids[slot] != id) continue;
      target.tags &= ~(std::uint64_t{0xFF} << (8 * slot));
      return;
    }
    if (target.overflow() < overflow_cap) target.tags -= one_overflow;
  }
}

void key_index::clear() {
  // The next window is likely as large as this one; only a table that was mostly empty shrinks.
  const bool oversized = size() * 4 < buckets_.size();
  hashes_.clear();
  free_.clear();
  erased_.clear();
  rebuild(oversized ? std::max<std::size_t>(buckets_.size() / 4, 1) : buckets_.size());
}

void key_index::rebuild(std::size_t bucket_count) {
  buckets_.clear();
  buckets_.resize_for_overwrite(bucket_count);
  std::memset(buckets_.data(), 0, bucket_count * sizeof(bucket));
  mask_ = bucket_count - 1;
  place_from(0);
}

void key_index::place_from(key_id first) {
  constexpr key_id lookahead = 16;
  for (key_id id = first; id < id_limit(); ++id) {
    if (id + lookahead < id_limit()) prefetch(hashes_[id + lookahead]);
    if (is_live(id)) place(id);
  }
}

}  // namespace weir::runtime
