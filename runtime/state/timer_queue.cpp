#include "weir/runtime/state/timer_queue.hpp"

#include <bit>

namespace weir::runtime {

void timer_queue::file(ticks time, std::uint32_t owner, std::uint32_t serial) {
  constexpr std::size_t bucket_count = 256;
  if (buckets_.empty()) [[unlikely]]
    buckets_.resize(bucket_count);
  const auto differing = static_cast<std::uint64_t>(time ^ floor_);
  const auto shift = static_cast<unsigned>(63 - std::countl_zero(differing)) & ~3U;
  // Flipping the sign bit makes unsigned digits order as the times do.
  const std::uint64_t digit = (static_cast<std::uint64_t>(time ^ min_time) >> shift) & 15U;
  const std::size_t index = std::size_t{shift} * 4 + digit;
  bucket& target = buckets_[index];
  if (target.timers.capacity() == 0) target.timers.swap(spare_);
  timer& filed = target.timers.emplace_back();
  filed.time = time;
  filed.owner = owner;
  filed.serial = serial;
  target.least = std::min(target.least, time);
  occupied_[index / 64] |= std::uint64_t{1} << (index % 64);
}

void timer_queue::push_due(timer added) {
  if (added.time == floor_) {
    current_.push_back(added);
  } else {
    overdue_.emplace(added.time, added);
  }
}

const timer* timer_queue::pop_slowly() {
  if (overdue_.empty()) {
    if (current_.empty()) refill();
    popped_ = current_[next_++];
    if (next_ == current_.size()) current_.truncate(next_ = shown_ = 0);
  } else {
    popped_ = overdue_.extract(overdue_.begin()).mapped();
  }
  if (!overdue_.empty()) {
    next_time_ = overdue_.begin()->first;
  } else if (!current_.empty()) {
    next_time_ = floor_;
  } else {
    const bucket* first = first_bucket();
    next_time_ = first != nullptr ? first->least : max_time;
  }
  return &popped_;
}

timer_queue::bucket* timer_queue::first_bucket() {
  for (std::size_t word = 0; word < occupied_.size(); ++word) {
    if (occupied_[word] != 0) return &buckets_[word * 64 + std::countr_zero(occupied_[word])];
  }
  return nullptr;
}

void timer_queue::refill() {
  bucket& first = *first_bucket();
  const auto index = static_cast<std::size_t>(&first - buckets_.data());
  occupied_[index / 64] &= ~(std::uint64_t{1} << (index % 64));
  floor_ = std::exchange(first.least, max_time);
  for (const timer& each : first.timers)
    each.time == floor_ ? current_.push_back(each) : file(each.time, each.owner, each.serial);
  first.timers.clear();
  constexpr std::size_t worth_showing = 128;
  upcoming_.clear();
  if (const bucket* next = first_bucket(); next != nullptr && next->timers.size() <= worth_showing) {
    upcoming_.append(next->timers.size(), [&](std::size_t i) { return next->timers[i]; });
  }
  // If every bucket kept the memory of its busiest moment, they would hold many times what is queued.
  constexpr std::size_t worth_sharing = 1024;
  if (first.timers.capacity() > worth_sharing) spare_ = std::move(first.timers);
}

void timer_queue::for_each(const std::function<void(const timer&)>& visit) const {
  for (const auto& entry : overdue_) visit(entry.second);
  for (std::size_t i = next_; i < current_.size(); ++i) visit(current_[i]);
  for (const bucket& each : buckets_) {
    for (const timer& queued : each.timers) visit(queued);
  }
}

}  // namespace weir::runtime
