#pragma once

#include <deque>
#include <memory>

#include "weir/runtime/checkpoint/uncommitted.hpp"
#include "weir/runtime/codec/codec.hpp"

namespace weir::runtime {

/// How many items a sink has delivered. It outlives the sink's instances, so that a rollback within the
/// process repeats nothing.
using delivery_count = std::shared_ptr<std::uint64_t>;

/// The output of a single sink that cannot take back what it has delivered. Items wait here, and in the
/// checkpoint, until that is durable.
template <class T>
class held_output {
 public:
  explicit held_output(delivery_count delivered) : delivered_(std::move(delivered)) {}

  /// A job may be run again, and then counts anew.
  void open() { *delivered_ = first_; }

  void add(T item) { items_.push_back(std::move(item)); }

  /// The same for items of about their `sizeof`. It asks for a checkpoint once many are waiting.
  void add(T item, const environment& job) {
    constexpr std::size_t full = std::max<std::size_t>((std::size_t{4} << 20U) / sizeof(T), 1);
    add(std::move(item));
    if (unsealed() == full) job.request_checkpoint();
  }

  /// The items that no checkpoint holds yet.
  std::size_t unsealed() const { return end() - sealed_; }

  void seal(checkpoint_id id) { seals_.note(id, sealed_ = end()); }

  /// The next item that checkpoint `id` covers, or null. `pop` it once it is delivered.
  T* next_covered(checkpoint_id id) {
    covered_ = seals_.commit(id).value_or(covered_);
    return first_ < covered_ ? &items_.front() : nullptr;
  }

  void pop() {
    items_.pop_front();
    *delivered_ = ++first_;
  }

  void snapshot(byte_writer& out) const { out.write(first_, items_); }

  void restore(byte_reader& in) {
    in.read(first_, items_);
    for (; first_ < *delivered_ && !items_.empty(); ++first_) items_.pop_front();
    seal(0);
  }

 private:
  std::uint64_t end() const { return first_ + items_.size(); }

  delivery_count delivered_;
  std::deque<T> items_;
  std::uint64_t first_ = 0;
  /// The ends of what checkpoints hold, and of what committed ones do.
  std::uint64_t sealed_ = 0;
  std::uint64_t covered_ = 0;
  uncommitted<std::uint64_t> seals_;
};

}  // namespace weir::runtime
