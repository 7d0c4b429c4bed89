#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "weir/runtime/core/buffer.hpp"
#include "weir/runtime/state/key.hpp"

namespace weir::runtime {

/// Small and dense, so that state and timers can live in plain arrays beside the keys.
using key_id = std::uint32_t;
inline constexpr key_id no_id = ~key_id{0};

/// Finds a key's id from its hash. Library maps cannot take a ready hash or prefetch for it, and both
/// decide the speed here. A probe reads half a cache line and compares six tags in one word.
class key_index {
 public:
  key_index() { buckets_.resize(1); }

  /// `matches(id)` compares the keys themselves.
  template <class Matches>
  key_id find(key_hash hash, Matches matches) const {
    for (std::size_t at = hash & mask_;; at = (at + 1) & mask_) {
      const bucket& probed = buckets_[at];
      for (std::uint64_t hits = probed.match(hash); hits != 0; hits &= hits - 1) {
        const key_id id = probed.ids[std::countr_zero(hits) / 8];
        if (matches(id)) [[likely]]
          return id;
      }
      if (probed.overflow() == 0) [[likely]]
        return no_id;
    }
  }

  void prefetch(key_hash hash) const { prefetch_line(&buckets_[hash & mask_]); }

  /// The id that `find` would most likely give, or 0. For prefetching only.
  [[gnu::always_inline]] key_id guess(key_hash hash) const {
    const bucket& probed = buckets_[hash & mask_];
    const std::uint64_t hits = probed.match(hash);
    const key_id id = probed.ids[std::countr_zero(hits | 0x800000000000U) / 8];
    return id & -key_id{hits != 0};
  }

  /// Gives a new key an id: one that was erased, or else the next.
  key_id add(key_hash hash);
  /// Gives new keys the ids from `id_limit()` on. Their cache misses overlap.
  void add_all(const buffer<key_hash>& hashes);
  void erase(key_id id);
  void clear();

  std::size_t size() const { return hashes_.size() - free_.size(); }
  /// All ids are below this.
  key_id id_limit() const { return static_cast<key_id>(hashes_.size()); }
  bool is_live(key_id id) const { return id >= erased_.size() || !erased_[id]; }
  key_hash hash_of(key_id id) const { return hashes_[id]; }
  std::span<const key_hash> hashes() const { return hashes_; }
  void prefetch_hash(key_id id) const { prefetch_line(hashes_.data() + id); }

 private:
  struct alignas(32) bucket {
    static constexpr std::uint64_t tag_flags = 0x808080808080U;

    /// Bytes 0 to 5 tag the slots, 0 if free. Byte 7 counts the keys that found this bucket full.
    std::uint64_t tags;
    std::array<key_id, 6> ids;

    static std::uint64_t tag_of(key_hash hash) { return 0x80U | (hash * 0x9E3779B1U) >> 25U; }
    std::uint64_t overflow() const { return tags >> 56U; }
    std::uint64_t match(key_hash hash) const {
      constexpr std::uint64_t ones = 0x010101010101U;
      const std::uint64_t differences = tags ^ (tag_of(hash) * ones);
      return (differences - ones) & ~differences & tag_flags;
    }
  };

  void place(key_id id);
  void place_from(key_id first);
  void make_room(std::size_t keys);
  void rebuild(std::size_t bucket_count);

  buffer<bucket> buckets_;
  std::size_t mask_ = 0;
  buffer<key_hash> hashes_;
  buffer<key_id> free_;
  buffer<bool> erased_;
};

}  // namespace weir::runtime
