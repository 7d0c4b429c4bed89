#pragma once

#include <deque>

#include "weir/runtime/task/host.hpp"

namespace weir::runtime {

/// The sending end of one channel: the batch being filled, and the credit.
class lane {
 public:
  /// With `keeps_sent`, envelopes stay until they are acknowledged, as a restart drops a mailbox.
  lane(peer consumer, std::uint32_t credits, bool keeps_sent)
      : consumer_(consumer), credits_(credits), keeps_sent_(keeps_sent) {}

  /// Null while nothing waits to be sent.
  batch_ptr open;

  /// Sends at once, even without credit; the task then stays blocked for longer. That keeps barriers
  /// moving, and overdraws by one step's output at most.
  void send(task_host& host, envelope sent) {
    sent.sequence = ++sent_;
    if (keeps_sent_) unacknowledged_.push_back(sent);
    host.send(consumer_, std::move(sent));
  }

  void flush(task_host& host) {
    if (open) send(host, {.rows = std::move(open)});
  }

  void acknowledge(std::uint64_t sequence) {
    acknowledged_ = std::max(acknowledged_, sequence);
    while (!unacknowledged_.empty() && unacknowledged_.front().sequence <= sequence)
      unacknowledged_.pop_front();
  }

  void send_again(task_host& host) const {
    for (const envelope& sent : unacknowledged_) host.send(consumer_, sent);
  }

  bool out_of_credit() const { return sent_ - acknowledged_ >= credits_; }
  bool caught_up() const { return sent_ == acknowledged_; }
  std::uint64_t sent() const { return sent_; }
  peer consumer() const { return consumer_; }

 private:
  peer consumer_;
  std::uint32_t credits_;
  bool keeps_sent_;
  std::uint64_t sent_ = 0;
  std::uint64_t acknowledged_ = 0;
  std::deque<envelope> unacknowledged_;
};

}  // namespace weir::runtime
