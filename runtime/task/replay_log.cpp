#include "weir/runtime/task/replay_log.hpp"

namespace weir::runtime {
namespace {

template <class T>
std::uint64_t hash_array(const T* items, std::size_t count) {
  return hash_bytes({reinterpret_cast<const char*>(items), count * sizeof(T)});
}

}  // namespace

void fingerprint::add(std::size_t port, const batch& rows) {
  scratch_.clear();
  rows.write_rows(scratch_, 0, rows.size());
  for (const std::uint64_t part :
       {std::uint64_t{port}, hash_bytes(scratch_.view()), hash_array(rows.times.data(), rows.size()),
        hash_array(rows.marks.data(), rows.marks.size())}) {
    value_ = mix_bits(value_ + part);
  }
}

void replay_log::start_over(std::optional<state_part> base, timestamp now) {
  give_up();
  complete_ = limit_bytes_ > 0;
  if (complete_) base_ = std::move(base);
  base_time_ = now;
}

void replay_log::give_up() {
  complete_ = false;
  base_.reset();
  calls_.clear();
  bytes_ = 0;
  rounds_ = 0;
  in_call_ = false;
  output_.reset();
}

void replay_log::add_call(const call& begun, std::size_t row_bytes) {
  calls_.push_back(begun);
  in_call_ = true;
  bytes_ += sizeof(call) + 2 * begun.marks.size() * sizeof(mark);
  if (!begun.rows) return;
  const batch& rows = *begun.rows;
  bytes_ += sizeof(batch) + rows.times.capacity() * (row_bytes + sizeof(ticks) + sizeof(key_hash));
  if (rows.size() == 0) return;
  // One row stands for all in guessing what strings and lists hold outside the batch.
  sample_.clear();
  try {
    rows.write_rows(sample_, 0, 1);
  } catch (const std::exception&) {
    return;  // Rows that cannot be encoded can still be replayed.
  }
  if (sample_.size() > row_bytes) bytes_ += rows.size() * sample_.size();
}

replay_log::advice replay_log::advise(timestamp now) const {
  // A snapshot takes about a nanosecond per byte; each of these rules keeps that near a twentieth.
  constexpr std::size_t cost_ratio = 20;
  constexpr std::size_t smallest_log = std::size_t{2} << 20U;
  const std::size_t snapshot_cost = base_ ? cost_ratio * base_->bytes->size() : 0;
  if (bytes_ > std::max(std::min(smallest_log, limit_bytes_), snapshot_cost)) return advice::take_snapshot;
  if (bytes_ <= limit_bytes_) return advice::keep_going;
  return now - base_time_ > duration(snapshot_cost) ? advice::take_snapshot : advice::give_up;
}

}  // namespace weir::runtime
