#include <map>
#include <random>

#include "support/catch.hpp"
#include "weir/runtime/state/key_table.hpp"
#include "weir/runtime/state/timer_service.hpp"

using namespace weir::runtime;

TEST_CASE("a key table agrees with std::map, also when hashes collide") {
  const key_hash mask = GENERATE(~0U, 0x3U);
  std::mt19937 random(mask);
  key_table<int, int> table;
  std::map<int, int> expected;
  for (int step = 0; step < 20'000; ++step) {
    const int key = static_cast<int>(random() % 1500);
    const key_hash hash = hash_key(key) & mask;
    const key_id id = table.find(key, hash);
    REQUIRE((id == no_id ? -1 : table[id].value) == (expected.contains(key) ? expected[key] : -1));
    if (id != no_id && random() % 3 == 0) {
      table.erase(id);
      expected.erase(key);
    } else {
      table[table.intern(key, hash)].value = expected[key] = step;
    }
  }
  CHECK(table.size() == expected.size());
}

TEST_CASE("evenly spaced keys are nearly all found at the first guess") {
  const std::int64_t stride = GENERATE(as<std::int64_t>{}, 1, 3, 1000, 1 << 20, 1'000'000'000, 1LL << 40);
  constexpr std::int64_t count = 90'000;
  key_table<std::int64_t, bool> table;
  for (std::int64_t i = 0; i < count; ++i) table.intern(i * stride, hash_key(i * stride));
  std::int64_t missed = 0;
  for (std::int64_t i = 0; i < count; ++i) missed += table.index().guess(hash_key(i * stride)) != i ? 1 : 0;
  CHECK(missed < count / 25);
}

TEST_CASE("timers pop by time and then by arrival, through cancels and restores") {
  const int spread_bits = GENERATE(3, 12, 62);
  std::mt19937_64 random(spread_bits);
  timer_service timers;
  std::multimap<ticks, std::uint32_t> expected;
  const id_map same_ids{0, 1, 2, 3, 4};
  ticks now = -5000;
  for (int step = 0; step < 5000; ++step) {
    const auto owner = static_cast<std::uint32_t>(random() % same_ids.size());
    const ticks time =
        now + static_cast<ticks>(random() >> (64 - spread_bits)) - (ticks{1} << (spread_bits - 2));
    const auto [first, last] = expected.equal_range(time);
    const auto twin = std::find_if(first, last, [&](const auto& entry) { return entry.second == owner; });
    if (random() % 4 == 0) {
      timers.cancel(owner, time);
      if (twin != last) expected.erase(twin);
    } else {
      timers.set(owner, time);
      if (twin == last) expected.emplace(time, owner);
    }
    if (step % 500 == 0) {
      byte_writer out;
      std::exchange(timers, {}).snapshot(out);
      byte_reader in(out.view());
      timers.restore(in, same_ids);
    }
    if (step % 7 != 0 && step != 4999) continue;
    now = step == 4999 ? max_time : now + static_cast<ticks>(random() % 20);
    for (; !expected.empty() && expected.begin()->first <= now; expected.erase(expected.begin())) {
      const auto due = timers.pop_due(now);
      REQUIRE((due && due->time == expected.begin()->first && due->owner == expected.begin()->second));
    }
    REQUIRE_FALSE(timers.pop_due(now));
  }
}

TEST_CASE("shards own each key group exactly once") {
  const std::uint32_t shards = GENERATE(1, 3, 7, 64, 4096);
  for (std::uint32_t group = 0; group < key_group_count; ++group) {
    const key_hash hash = group << (32 - key_group_bits);
    const std::uint32_t shard = shard_of(hash, shards);
    REQUIRE((key_range::of_shard(shard, shards).contains(hash) &&
             !key_range::of_shard(shard + 1, shards).contains(hash)));
  }
}
