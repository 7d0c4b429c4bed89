#pragma once

#include <chrono>
#include <cstdint>
#include <limits>

namespace weir {

/// Time in the typed API: nanoseconds since 1970 UTC, which spans the years 1678 to 2261.
using duration = std::chrono::nanoseconds;
using timestamp = std::chrono::sys_time<duration>;

namespace runtime {

/// Time in the runtime. A tick is a nanosecond in the typed API and a millisecond in SQL.
using ticks = std::int64_t;

/// The watermark before any has arrived, and the time of a record that has none.
inline constexpr ticks min_time = std::numeric_limits<ticks>::min();
/// The watermark of a finished input.
inline constexpr ticks max_time = std::numeric_limits<ticks>::max();

constexpr ticks to_ticks(timestamp time) { return time.time_since_epoch().count(); }
constexpr timestamp to_timestamp(ticks time) { return timestamp(duration(time)); }

constexpr ticks saturating_add(ticks a, ticks b) {
  ticks sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) return b > 0 ? max_time : min_time;
  return sum;
}

constexpr ticks saturating_subtract(ticks a, ticks b) {
  ticks difference = 0;
  if (__builtin_sub_overflow(a, b, &difference)) return b < 0 ? max_time : min_time;
  return difference;
}

constexpr ticks saturating_multiply(ticks a, ticks b) {
  ticks product = 0;
  if (__builtin_mul_overflow(a, b, &product)) return (a < 0) == (b < 0) ? max_time : min_time;
  return product;
}

/// The remainder of a division that rounds down, so never negative. `divisor` is positive.
constexpr ticks floor_mod(ticks value, ticks divisor) {
  const ticks remainder = value % divisor;
  return remainder < 0 ? remainder + divisor : remainder;
}

constexpr ticks floor_div(ticks value, ticks divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

}  // namespace runtime
}  // namespace weir
