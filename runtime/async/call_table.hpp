#pragma once

#include <deque>
#include <set>
#include <vector>

#include "weir/runtime/async/async_options.hpp"
#include "weir/runtime/async/reply.hpp"
#include "weir/runtime/core/sliding_vector.hpp"

namespace weir::runtime {

/// Decides when each call is tried, given up and let out. It gives a call a slot, under which the operator
/// keeps its request and result.
class call_table {
 public:
  /// A call, or with no slot a watermark.
  struct entry {
    std::optional<std::size_t> slot;
    ticks time = min_time;
    /// Null if the call has its result.
    std::exception_ptr failure{};
  };

  /// What the operator has to do about the calls.
  struct orders {
    std::vector<ticket> start;
    std::vector<ticket> abandon;
  };

  call_table(async_options options, duration tick);

  bool empty() const { return held() == 0; }
  bool full() const { return held() >= options_.capacity; }

  /// Returns the new call's slot, which is at most one above any before.
  std::size_t add_call(ticks time, ticks now);
  void add_watermark(ticks time);

  /// Whether that attempt was still awaited. If so, the call is complete.
  bool succeed(ticket attempt);
  void fail(ticket attempt, const std::exception_ptr& failure, ticks now);

  /// When the next retry or timeout is due.
  ticks next_alarm() const { return alarms_.empty() ? max_time : alarms_.begin()->first; }
  void ring_alarms(ticks now);

  orders take_orders() { return std::exchange(orders_, {}); }

  /// Removes the next entry that may leave.
  std::optional<entry> pop();

  /// All entries, in order of arrival.
  std::vector<entry> contents() const;

 private:
  enum class phase : std::uint8_t { unused, running, pausing, complete };

  struct call {
    phase state = phase::unused;
    std::uint32_t attempts = 0;
    std::uint64_t serial = 0;
    std::uint64_t arrival = 0;
    std::uint64_t segment = 0;
    ticks time = min_time;
    ticks deadline = max_time;
    ticks alarm = max_time;
    std::exception_ptr failure{};
  };

  /// The calls between two watermarks.
  struct segment {
    std::size_t calls = 0;
    /// The watermark behind them, or `min_time` while there is none.
    ticks watermark = min_time;
    /// Its calls in the order in which they leave. Unordered ones join as they complete.
    sliding_vector<std::size_t> line{};
  };

  std::size_t held() const { return calls_.size() - free_.size(); }
  bool awaits(ticket attempt) const;
  void start_attempt(std::size_t slot);
  void set_alarm(std::size_t slot, ticks at);
  void complete(std::size_t slot, std::exception_ptr failure);
  void time_out(std::size_t slot);
  ticks to_span(duration length) const;

  async_options options_;
  duration tick_;
  std::vector<call> calls_;
  std::vector<std::size_t> free_;
  std::deque<segment> segments_;
  std::uint64_t first_segment_ = 0;
  std::set<std::pair<ticks, std::size_t>> alarms_;
  orders orders_;
  std::uint64_t serials_ = 0;
  ticks watermark_ = min_time;
};

}  // namespace weir::runtime
