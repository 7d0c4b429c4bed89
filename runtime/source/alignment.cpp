#include "weir/runtime/source/alignment.hpp"

#include <algorithm>
#include <utility>

namespace weir::runtime {

std::size_t alignment_group::join(std::function<void()> wake) {
  const std::scoped_lock lock(mutex_);
  members_.push_back({std::move(wake)});
  return members_.size() - 1;
}

ticks alignment_group::report(std::size_t member, ticks watermark, std::optional<ticks> awaited) {
  std::unique_lock lock(mutex_);
  members_[member].watermark = watermark;
  const ticks own = std::ranges::min_element(members_, {}, &member_state::watermark)->watermark;
  if (own != std::exchange(own_least_, own) && moved_) moved_();
  const ticks reached = least();
  members_[member].awaited = awaited > reached ? awaited : std::nullopt;
  wake_the_served(std::move(lock));
  return reached;
}

ticks alignment_group::own_least() const {
  const std::scoped_lock lock(mutex_);
  return own_least_;
}

void alignment_group::report_remote(std::uint32_t process, ticks watermark) {
  std::unique_lock lock(mutex_);
  if (process >= remote_.size()) remote_.resize(process + 1, max_time);
  remote_[process] = watermark;
  wake_the_served(std::move(lock));
}

std::size_t alignment_group::max_lead_rows(std::size_t splits) const {
  // The leads of a thread's splits add up in the state, but a short one makes the threads take turns. Of
  // thousands of files, only those that hold the watermark back are read at all.
  const std::size_t rows = splits <= 2 ? 65536 : splits <= 32 ? 16384 : splits <= 256 ? 4096 : 1;
  // News from other processes takes longer to come.
  return moved_ ? 8 * rows : rows;
}

ticks alignment_group::least() const {
  return remote_.empty() ? own_least_ : std::min(own_least_, std::ranges::min(remote_));
}

void alignment_group::wake_the_served(std::unique_lock<std::mutex> lock) {
  const ticks reached = least();
  std::vector<const member_state*> served;
  for (member_state& each : members_) {
    if (!each.awaited || *each.awaited > reached) continue;
    each.awaited.reset();
    served.push_back(&each);
  }
  lock.unlock();
  for (const member_state* each : served) each->wake();
}

void split_lead::add(ticks watermark, std::size_t rows) {
  if (ahead_.empty() || ahead_.back().watermark != watermark) ahead_.push_back({watermark, 0});
  ahead_.back().rows += rows;
  rows_ += rows;
}

bool split_lead::too_far_ahead(ticks group_watermark, std::size_t max_lead_rows) {
  for (; !ahead_.empty() && ahead_.front().watermark <= group_watermark; ahead_.pop_front()) {
    rows_ -= ahead_.front().rows;
  }
  return rows_ >= max_lead_rows || ahead_.size() >= max_lead_rows;
}

}  // namespace weir::runtime
