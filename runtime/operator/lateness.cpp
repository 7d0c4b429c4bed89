#include "weir/runtime/operator/lateness.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace weir::runtime {
namespace {

/// Each power of two has this many buckets.
constexpr unsigned step_bits = 4;
constexpr std::uint64_t steps = 1U << step_bits;

std::size_t bucket_of(std::uint64_t value) {
  const auto shift = std::bit_width(value >> (step_bits + 1));
  return shift * steps + (value >> shift);
}

ticks greatest_in(std::size_t bucket) {
  const std::uint64_t shift = std::max(bucket / steps, std::uint64_t{1}) - 1;
  return static_cast<ticks>(((bucket - shift * steps + 1) << shift) - 1);
}

}  // namespace

void lateness_histogram::add(ticks lateness, std::uint64_t records) {
  const std::size_t bucket = bucket_of(static_cast<std::uint64_t>(std::max<ticks>(lateness, 0)));
  if (bucket >= buckets.size()) buckets.resize(bucket + 1);
  buckets[bucket] += records;
}

void lateness_histogram::add(const lateness_histogram& other) {
  buckets.resize(std::max(buckets.size(), other.buckets.size()));
  for (std::size_t i = 0; i < other.buckets.size(); ++i) buckets[i] += other.buckets[i];
}

ticks lateness_histogram::covering(unsigned percent) const {
  const std::uint64_t total = std::accumulate(buckets.begin(), buckets.end(), std::uint64_t{0});
  std::uint64_t covered = 0;
  for (std::size_t i = 0; i < buckets.size(); ++i) {
    covered += buckets[i];
    if (covered * 100 >= total * percent) return greatest_in(i);
  }
  return 0;
}

}  // namespace weir::runtime
