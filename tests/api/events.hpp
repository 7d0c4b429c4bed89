#pragma once

#include <algorithm>
#include <random>
#include <vector>

#include <weir/testing.hpp>

#include "support/catch.hpp"

namespace test {

using namespace std::chrono_literals;

inline weir::timestamp at(std::int64_t ticks) { return weir::timestamp(weir::duration(ticks)); }
inline std::int64_t ticks(weir::timestamp time) { return time.time_since_epoch().count(); }

struct event {
  int key = 0;
  int value = 0;
  weir::timestamp time;
  auto operator<=>(const event&) const = default;
};
WEIR_RECORD(event, key, value, time)

/// A result of any test pipeline. One type keeps the number of instantiations down.
using result = std::vector<std::int64_t>;
using results = std::vector<result>;

inline results sorted(results rows) {
  std::sort(rows.begin(), rows.end());
  return rows;
}

class dice {
 public:
  explicit dice(unsigned seed) : engine_(seed) {}

  int between(int low, int high) {
    return low + static_cast<int>(engine_() % static_cast<unsigned>(high - low + 1));
  }

  /// Timestamps start below zero, drift upwards with the odd leap, and lag by up to `disorder`.
  std::vector<event> events(int count, int disorder) {
    std::vector<event> made;
    const int keys = between(1, 6);
    for (int now = -40, value = 0; value < count; ++value) {
      now += between(0, 30) == 0 ? between(10, 90) : between(0, 2);
      made.push_back({between(1, keys), value, at(now - between(0, disorder))});
    }
    return made;
  }

 private:
  std::mt19937 engine_;
};

/// The watermark that each event meets, and last the end of time.
inline std::vector<std::int64_t> watermarks_of(const std::vector<event>& events, std::int64_t disorder) {
  std::vector<std::int64_t> marks{weir::runtime::min_time};
  for (const event& each : events) marks.push_back(std::max(marks.back(), ticks(each.time) - disorder - 1));
  marks.push_back(weir::runtime::max_time);
  return marks;
}

/// Builds a pipeline over some inputs and runs it in a way that `roll` picks: on actors or on the harness,
/// with some batch size and shard count, and perhaps with restores that change the shard count.
class scenario {
 public:
  explicit scenario(dice& roll);

  weir::timed_stream<event> read(const std::vector<event>& events, std::int64_t disorder);
  void collect(const weir::timed_stream<result>& stream, results& into);
  weir::summary run();

 private:
  dice& roll_;
  weir::job job_;
  std::vector<std::pair<weir::push_handle<event>, std::vector<event>>> pushed_;
};

}  // namespace test
