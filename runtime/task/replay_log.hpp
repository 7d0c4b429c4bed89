#pragma once

#include <optional>
#include <vector>

#include "weir/runtime/checkpoint/checkpoint.hpp"
#include "weir/runtime/task/call.hpp"

namespace weir::runtime {

/// A running digest of an operator's output.
class fingerprint {
 public:
  void add(std::size_t port, const batch& rows);
  void reset() { value_ = 0; }
  std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0;
  byte_writer scratch_;
};

/// What an operator needs to restart alone: its last snapshot, the calls since, and a digest of the output
/// that those gave. A new instance that gives the same digest from them can take the old one's place.
class replay_log {
 public:
  explicit replay_log(std::size_t limit_bytes) : limit_bytes_(limit_bytes) {}

  /// Forgets all calls. With no `base`, the log starts where the task did.
  void start_over(std::optional<state_part> base, timestamp now);

  /// Stops logging until the next `start_over`.
  void give_up();
  bool complete() const { return complete_; }

  void add_call(const call& begun, std::size_t row_bytes);
  void add_output(std::size_t port, const batch& rows) { output_.add(port, rows); }
  void add_round(step result) {
    ++rounds_;
    in_call_ = result != step::done;
  }

  enum class advice : std::uint8_t { keep_going, take_snapshot, give_up };
  /// What keeps the log within its limit at a small share of the task's time.
  advice advise(timestamp now) const;

  const std::optional<state_part>& base() const { return base_; }
  const std::vector<call>& calls() const { return calls_; }
  /// The rounds whose output has been sent.
  std::uint64_t rounds() const { return rounds_; }
  /// Whether the last call is still under way.
  bool in_call() const { return in_call_; }
  std::uint64_t output_digest() const { return output_.value(); }

 private:
  std::size_t limit_bytes_;
  bool complete_ = false;
  std::optional<state_part> base_;
  timestamp base_time_;
  std::vector<call> calls_;
  std::size_t bytes_ = 0;
  std::uint64_t rounds_ = 0;
  bool in_call_ = false;
  fingerprint output_;
  byte_writer sample_;
};

}  // namespace weir::runtime
