#include "weir/runtime/source/push_source.hpp"

#include "weir/runtime/checkpoint/uncommitted.hpp"
#include "weir/runtime/codec/codec.hpp"
#include "weir/runtime/core/random.hpp"
#include "weir/runtime/time/timeout.hpp"

namespace weir::runtime {

class push_source::reader final : public split_reader {
 public:
  reader(push_source& queue, const environment& job, std::uint64_t position)
      : queue_(queue), job_(job), position_(position) {}

  batch_ptr poll() override {
    const std::scoped_lock lock(queue_.mutex_);
    if (position_ == queue_.first_position_ + queue_.sealed_.size()) queue_.seal();
    const std::size_t index = position_ - queue_.first_position_;
    queue_.reader_waits_ = index == queue_.sealed_.size();
    if (queue_.reader_waits_) {
      finished_ = queue_.ended_;
      return nullptr;
    }
    ++position_;
    batch_ptr rows = queue_.sealed_[index].rows;
    if (!job_.checkpointed) {
      queue_.forget_before(position_);
      return rows;
    }
    // Half the room is left for what comes while the checkpoint is taken.
    uncovered_ += queue_.sealed_[index].entries;
    if (2 * uncovered_ >= queue_.capacity_ && !std::exchange(asked_, true)) job_.request_checkpoint();
    batch_ptr copy = queue_.pool_.acquire();
    copy->append(*rows, all_rows(rows->size()), false);
    copy->marks = rows->marks;
    return copy;
  }

  bool finished() const override { return finished_; }

  bool drain() override {
    queue_.close();
    return true;
  }

  bool halt() override {
    const std::scoped_lock lock(queue_.mutex_);
    queue_.refuses_ = true;
    queue_.room_.notify_all();
    queue_.seal();
    return position_ < queue_.first_position_ + queue_.sealed_.size();
  }

  void snapshot(byte_writer& out, checkpoint_id id) override {
    out.write(queue_.token_, position_, finished_);
    positions_.note(id, position_);
    uncovered_ = 0;
    asked_ = false;
  }

  void commit(checkpoint_id id) override {
    const std::scoped_lock lock(queue_.mutex_);
    if (const auto covered = positions_.commit(id)) queue_.forget_before(*covered);
  }

 private:
  push_source& queue_;
  const environment& job_;
  std::uint64_t position_;
  uncommitted<std::uint64_t> positions_;
  std::size_t uncovered_ = 0;
  bool asked_ = false;
  bool finished_ = false;
};

push_source::push_source(batch_type type, std::size_t capacity)
    : pool_(type),
      capacity_(std::max<std::size_t>(capacity, 1)),
      full_size_(type.full_size(4096)),
      token_(random_bits()),
      open_(pool_.acquire()) {}

std::unique_ptr<split_reader> push_source::open(const std::string& /*split*/, const split_context& context) {
  const std::scoped_lock lock(mutex_);
  wake_ = context.job.wake;
  if (context.position != nullptr) {
    const auto token = context.position->read<std::uint64_t>();
    const auto position = context.position->read<std::uint64_t>();
    if (token == token_ && position > first_position_ + sealed_.size())
      byte_reader::fail("it is ahead of what was pushed");
    if (token == token_) forget_before(position);
    if (context.position->read<bool>()) refuses_ = ended_ = true;
  }
  return std::make_unique<reader>(*this, context.job, first_position_);
}

void push_source::close() {
  const std::scoped_lock lock(mutex_);
  refuses_ = ended_ = true;
  room_.notify_all();
  if (std::exchange(reader_waits_, false)) wake_();
}

bool push_source::is_open() const {
  const std::scoped_lock lock(mutex_);
  return !refuses_;
}

bool push_source::wait_for_room(std::unique_lock<std::mutex>& lock, std::optional<duration> timeout) {
  const auto can_go_on = [&] { return held_ < capacity_ || refuses_; };
  if (timeout) return timeout->count() > 0 && room_.wait_for(lock, clamp_timeout(*timeout), can_go_on);
  room_.wait(lock, can_go_on);
  return true;
}

void push_source::hand_over() { std::exchange(reader_waits_, false) ? wake_() : seal(); }

void push_source::seal() {
  open_entries_ = 0;
  if (open_->blank()) return;
  const std::size_t entries = open_->size() + open_->marks.size();
  sealed_.push_back({std::exchange(open_, pool_.acquire()), entries});
}

void push_source::forget_before(std::uint64_t position) {
  for (; first_position_ < position; ++first_position_) {
    held_ -= sealed_.front().entries;
    sealed_.pop_front();
  }
  room_.notify_all();
}

}  // namespace weir::runtime
