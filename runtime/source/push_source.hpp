#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "weir/runtime/source/source.hpp"

namespace weir::runtime {

/// A bounded queue from the user's threads into a job. In a job that may roll back, records stay here until
/// a checkpoint covers them.
class push_source final : public source {
 public:
  push_source(batch_type type, std::size_t capacity);

  /// Calls `add(batch)` to put one record or watermark in, once there is room. False if there was none in
  /// time or the stream has ended.
  bool push(std::optional<duration> timeout, const auto& add) {
    std::unique_lock lock(mutex_);
    if ((held_ >= capacity_ && !wait_for_room(lock, timeout)) || refuses_) return false;
    add(*open_);
    ++held_;
    if (reader_waits_ || ++open_entries_ >= full_size_) hand_over();
    return true;
  }

  /// Takes nothing more; the job reads what is queued and then sees the end.
  void close() override;
  bool is_open() const;

  std::vector<std::string> splits() override { return {"pushed"}; }
  std::unique_ptr<split_reader> open(const std::string& split, const split_context& context) override;
  bool can_wait() const override { return false; }
  bool forgets_on_commit() const override { return true; }
  bool bound_to_process() const override { return true; }

 private:
  class reader;
  struct sealed_batch {
    batch_ptr rows;
    std::size_t entries;
  };

  bool wait_for_room(std::unique_lock<std::mutex>& lock, std::optional<duration> timeout);
  void hand_over();
  void seal();
  void forget_before(std::uint64_t position);

  batch_pool pool_;
  std::size_t capacity_;
  std::size_t full_size_;
  /// Tells this queue's positions from those that another process stored.
  std::uint64_t token_;

  mutable std::mutex mutex_;
  std::condition_variable room_;
  batch_ptr open_;
  std::size_t open_entries_ = 0;
  std::deque<sealed_batch> sealed_;
  std::uint64_t first_position_ = 0;
  std::size_t held_ = 0;
  /// The stream has ended, or its job is stopping.
  bool refuses_ = false;
  bool ended_ = false;
  bool reader_waits_ = false;
  std::function<void()> wake_;
};

}  // namespace weir::runtime
