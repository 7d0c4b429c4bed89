#pragma once

#include <vector>

#include "weir/runtime/codec/codec.hpp"
#include "weir/runtime/state/key_index.hpp"

namespace weir::runtime {

/// For each id in a snapshot, the id that it has now; `no_id` if it went to another shard.
using id_map = std::vector<key_id>;

/// Reads an id that was stored with `write_size`.
inline key_id read_id(byte_reader& in, const id_map& ids) {
  const std::uint64_t stored = in.read_size();
  if (stored >= ids.size()) byte_reader::fail("it refers to a key that it does not hold");
  return ids[stored];
}

/// A value per key, in the order in which the keys came.
template <class Key, class Value>
class key_table {
 public:
  struct entry {
    [[no_unique_address]] Key key;
    [[no_unique_address]] Value value;
  };

  key_id find(const auto& key, key_hash hash) const {
    return index_.find(hash, [&](key_id id) { return same_key(entries_[id].key, key); });
  }

  /// Finds the key, or adds it with the value `make()`. `hint` is any id; the right one saves the search.
  [[gnu::always_inline]] key_id intern(const auto& key, key_hash hash, key_id hint, const auto& make) {
    if (hint < entries_.size() && same_key(entries_[hint].key, key) && index_.is_live(hint)) [[likely]]
      return hint;
    return find_or_add(key, hash, make);
  }
  [[gnu::always_inline]] key_id intern(const auto& key, key_hash hash, key_id hint = no_id) {
    return intern(key, hash, hint, [] { return Value(); });
  }

  void erase(key_id id) {
    index_.erase(id);
    // Moving out frees what the entry owns.
    [[maybe_unused]] const entry gone = std::move(entries_[id]);
  }

  /// Keeps the order of the others, and changes their ids. Not for a table that `erase` is used on.
  void remove_if(const auto& unwanted) {
    buffer<key_hash> kept;
    for (key_id id = 0; id < id_limit(); ++id) {
      if (unwanted(entries_[id].value)) continue;
      if (kept.size() != id) entries_[kept.size()] = std::move(entries_[id]);
      kept.push_back(index_.hash_of(id));
    }
    entries_.truncate(kept.size());
    index_.clear();
    for (const key_hash hash : kept) index_.add(hash);
  }

  void clear() {
    index_.clear();
    entries_.clear();
  }

  entry& operator[](key_id id) { return entries_[id]; }
  const entry& operator[](key_id id) const { return entries_[id]; }
  std::size_t size() const { return index_.size(); }
  bool empty() const { return size() == 0; }
  key_id id_limit() const { return index_.id_limit(); }
  const key_index& index() const { return index_; }

  /// Whether lookups would miss the processor's nearer caches.
  bool is_large() const { return entries_.size() * (sizeof(entry) + 16) > (std::size_t{640} << 10U); }

  void prefetch_index(key_hash hash) const { index_.prefetch(hash); }
  void prefetch_text([[maybe_unused]] key_id id) const {
    if constexpr (text_key<Key>) {
      if (id < entries_.size()) prefetch_line(std::string_view(entries_[id].key).data());
    }
  }
  void prefetch_id(key_id id) const {
    const char* bytes = reinterpret_cast<const char*>(entries_.data() + id);
    prefetch_line(bytes);
    if constexpr (64 % sizeof(entry) != 0)
      prefetch_line(bytes + std::min<std::size_t>(sizeof(entry), 65) - 1);
  }

  void snapshot(byte_writer& out) const {
    out.write_size(id_limit());
    for (key_id id = 0; id < id_limit(); ++id) {
      out.write(index_.is_live(id));
      if (index_.is_live(id)) out.write(entries_[id].key, entries_[id].value);
    }
  }

  /// Adds the stored keys that fall in `range`.
  id_map restore(byte_reader& in, key_range range) {
    const std::size_t count = in.read_size();
    if (count > in.rest().size()) byte_reader::fail("it ends early");
    id_map ids;
    ids.reserve(count);
    // What other shards' keys leave unused is never touched.
    entries_.reserve(entries_.size() + count);
    buffer<key_hash> hashes;
    for (std::size_t i = 0; i < count; ++i) {
      key_id& id = ids.emplace_back(no_id);
      if (!in.read<bool>()) continue;
      entry stored{read_value<Key>(in), read_value<Value>(in)};
      const key_hash hash = hash_key(stored.key);
      if (!range.contains(hash)) continue;
      id = static_cast<key_id>(entries_.size());
      entries_.push_back(std::move(stored));
      hashes.push_back(hash);
    }
    index_.add_all(hashes);
    return ids;
  }

 private:
  template <class Make>
  [[gnu::noinline]] key_id find_or_add(const auto& key, key_hash hash, const Make& make) {
    const key_id id = find(key, hash);
    return id != no_id ? id : add(hash, [&](std::size_t /*offset*/) { return entry{Key(key), make()}; });
  }

  key_id add(key_hash hash, const auto& make_entry) {
    const key_id id = index_.add(hash);
    entries_.put(id, make_entry);
    return id;
  }

  key_index index_;
  buffer<entry> entries_;
};

/// How many steps ahead a loop over scattered ids prefetches.
inline constexpr std::size_t prefetch_distance = 16;

/// The schema of a key. Unlike other state it may not gain fields, as that would change its hash.
template <class Key>
schema key_schema() {
  return frozen(schema_of<Key>("key"));
}

}  // namespace weir::runtime
