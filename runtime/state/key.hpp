#pragma once

#include <bit>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>

#include "weir/runtime/core/record.hpp"

namespace weir::runtime {

/// Computed once per record. It decides where a key's stored state belongs, so it may never change.
using key_hash = std::uint32_t;

/// The top bits of a hash are its key group. A shard owns a range of groups, so this caps the shards.
inline constexpr unsigned key_group_bits = 12;
inline constexpr std::uint32_t key_group_count = 1U << key_group_bits;

constexpr std::uint32_t key_group_of(key_hash hash) { return hash >> (32 - key_group_bits); }
constexpr std::uint32_t shard_of(key_hash hash, std::uint32_t shards) {
  return (key_group_of(hash) * shards) >> key_group_bits;
}

/// The key groups from `first` up to but excluding `last`.
struct key_range {
  std::uint32_t first = 0;
  std::uint32_t last = key_group_count;

  static constexpr key_range of_shard(std::uint32_t shard, std::uint32_t shards) {
    const auto start = [&](std::uint32_t index) { return (index * key_group_count + shards - 1) / shards; };
    return {start(shard), start(shard + 1)};
  }
  constexpr bool contains(key_hash hash) const { return key_group_of(hash) - first < last - first; }
  constexpr bool overlaps(key_range other) const { return first < other.last && other.first < last; }
};

/// The key of an operator that is not keyed.
struct no_key {};

/// XXH3, 64 bits, seed 0.
std::uint64_t hash_bytes(std::string_view bytes);

/// The same for the standard containers.
struct bytes_hash {
  using is_transparent = void;
  std::size_t operator()(std::string_view bytes) const { return hash_bytes(bytes); }
};

constexpr std::uint64_t mix_bits(std::uint64_t bits) {
  constexpr std::uint64_t factor = 0x9E3779B97F4A7C15U;
  bits ^= 0x2D358DCCAA6C78A5U;
  return static_cast<std::uint64_t>((__uint128_t{bits} * factor) >> 64U) ^ (bits * factor);
}

/// Strings, and any other type that is compared by the bytes that it converts to.
template <class T>
concept text_key = std::is_class_v<T> && std::is_convertible_v<const T&, std::string_view>;
template <class T>
concept compound_key = described<T> || tuple_like<T>;
template <class T>
concept list_key = !text_key<T> && !compound_key<T> && requires(const T& items) { items[items.size()]; };

template <class Key>
std::uint64_t hash_value(const Key& key) {
  if constexpr (std::is_integral_v<Key> || std::is_enum_v<Key>) {
    return mix_bits(static_cast<std::uint64_t>(key));
  } else if constexpr (std::is_floating_point_v<Key>) {
    // Adding zero turns -0.0 into 0.0, which it equals.
    const double canonical = std::isnan(key) ? std::numeric_limits<double>::infinity() : double{key} + 0.0;
    return mix_bits(std::bit_cast<std::uint64_t>(canonical));
  } else if constexpr (text_key<Key>) {
    return hash_bytes(key);
  } else if constexpr (is_optional<Key>) {
    return key ? hash_value(*key) : 0;
  } else if constexpr (compound_key<Key>) {
    std::uint64_t hash = 0;
    std::apply([&](const auto&... part) { ((hash = mix_bits(hash + hash_value(part))), ...); },
               tie_parts(key));
    return hash;
  } else if constexpr (list_key<Key>) {
    std::uint64_t hash = 0;
    for (const auto& item : key) hash = mix_bits(hash + hash_value(item));
    return hash;
  } else if constexpr (requires { key.time_since_epoch(); }) {
    return hash_value(key.time_since_epoch());
  } else if constexpr (requires { key.count(); }) {
    return hash_value(key.count());
  } else if constexpr (std::is_same_v<Key, std::chrono::year_month_day>) {
    return hash_value(std::chrono::sys_days(key));
  } else {
    static_assert(std::is_empty_v<Key>, "a key is a number, string, time, tuple or struct with WEIR_RECORD");
    return 0;
  }
}

template <class Key>
key_hash hash_key(const Key& key) {
  // One round of mixing leaves runs of integers in a pattern that crowds some buckets.
  return static_cast<key_hash>((hash_value(key) * 0xD6E8FEB86659FD93U) >> 32U);
}

/// Equality that agrees with hash_key: structs need no operator==, and NaN is one key.
template <class Key, class Other>
bool same_key(const Key& a, const Other& b) {
  if constexpr (std::is_floating_point_v<Key>) {
    return a == b || (std::isnan(a) && std::isnan(b));
  } else if constexpr (text_key<Key>) {
    return std::string_view(a) == std::string_view(b);
  } else if constexpr (is_optional<Key>) {
    return a && b ? same_key(*a, *b) : !a && !b;
  } else if constexpr (compound_key<Key>) {
    const auto left = tie_parts(a);
    const auto right = tie_parts(b);
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return (same_key(std::get<I>(left), std::get<I>(right)) && ...);
    }(std::make_index_sequence<std::tuple_size_v<decltype(left)>>{});
  } else if constexpr (list_key<Key>) {
    bool same = a.size() == b.size();
    for (std::size_t i = 0; same && i < a.size(); ++i) same = same_key(a[i], b[i]);
    return same;
  } else if constexpr (std::is_empty_v<Key>) {
    return true;
  } else {
    return a == b;
  }
}

}  // namespace weir::runtime
