#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "weir/runtime/codec/schema.hpp"

namespace weir::runtime {

/// The state of all the aggregates of one group, which only its `aggregator` can read. A new one stands for
/// no rows. A few counts, sums and numeric extremes fit without allocation.
class accumulator {
 public:
  static constexpr std::size_t inline_words = 5;

  /// What does not fit inline: further words, texts and collections.
  struct overflow;

  accumulator() = default;
  accumulator(const accumulator& other)
      : words(other.words), rest(other.rest ? copy(*other.rest) : nullptr) {}
  accumulator(accumulator&&) noexcept = default;
  accumulator& operator=(const accumulator& other) { return *this = accumulator(other); }
  accumulator& operator=(accumulator&&) noexcept = default;
  ~accumulator() = default;

  struct overflow_deleter {
    void operator()(overflow* gone) const;
  };

  std::array<std::int64_t, inline_words> words{};
  std::unique_ptr<overflow, overflow_deleter> rest;

 private:
  static overflow* copy(const overflow& from);
};

}  // namespace weir::runtime

template <>
struct weir::codec<weir::runtime::accumulator> {
  static schema describe() { return {"SQL accumulator"}; }
  static void write(byte_writer& out, const runtime::accumulator& state);
  static void read(byte_reader& in, runtime::accumulator& state);
};
