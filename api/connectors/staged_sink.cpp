#include "weir/api/connectors/staged_sink.hpp"

#include "weir/runtime/core/random.hpp"
#include "weir/runtime/io/io_queue.hpp"

namespace weir::detail {
namespace {

using runtime::checkpoint_id;
using runtime::step;

/// Decides when transactions end. The writer runs on the queue's thread, and is touched from here only
/// while that is idle.
class staging_operator final : public runtime::stream_operator {
 public:
  staging_operator(runtime::operator_context& context, std::unique_ptr<erased_writer> writer,
                   std::size_t full_size)
      : stream_operator(context),
        writer_(std::move(writer)),
        full_size_(full_size),
        queue_(context.job.wake) {}

  void restore(std::span<byte_reader> parts) override { writer_->restore(parts.front()); }

  void open() override {
    queue_.post([this] { writer_->open(); });
  }

  step take(runtime::input& in) override {
    if (queue_.await_room() == step::waiting) return step::waiting;
    if (in.rows->size() == 0) return step::done;
    // A rough weight will do: it keeps a few full batches queued.
    constexpr std::size_t row_weight = 64;
    queue_.post([this, rows = in.rows] { writer_->write(*rows); }, in.rows->size() * row_weight);
    const std::size_t before = std::exchange(staged_rows_, staged_rows_ + in.rows->size());
    if (before < full_size_ && staged_rows_ >= full_size_) {
      context().job.checkpointed ? context().job.request_checkpoint() : publish_now();
    } else if (before == 0 && !context().job.checkpointed) {
      due_ = context().now + duration(std::chrono::seconds(1)).count();
    }
    return step::done;
  }

  runtime::ticks next_tick() const override { return due_; }

  step on_tick() override {
    queue_.check();
    if (context().now >= due_) publish_now();
    return step::done;
  }

  step finish() override {
    if (!context().job.checkpointed) publish_now();
    return queue_.await_idle();
  }

  step prepare_snapshot(checkpoint_id id) override {
    end_transaction(id);
    return queue_.await_idle();
  }

  void snapshot(byte_writer& out) override { writer_->snapshot(out); }

  step commit(checkpoint_id id) override {
    if (std::exchange(committing_, id) != id) queue_.post([this, id] { writer_->commit(id); });
    return queue_.await_idle();
  }

 private:
  void end_transaction(checkpoint_id checkpoint) {
    if (std::exchange(staged_rows_, 0) == 0) return;
    ++last_id_.number;
    queue_.post([this, id = last_id_, checkpoint] { writer_->prepare(id, checkpoint); });
  }

  /// For a job without checkpoints.
  void publish_now() {
    due_ = runtime::max_time;
    if (staged_rows_ == 0) return;
    end_transaction(0);
    queue_.post([this] { writer_->commit(0); });
  }

  std::unique_ptr<erased_writer> writer_;
  std::size_t full_size_;
  transaction_id last_id_{runtime::unique_token(), 0};
  std::size_t staged_rows_ = 0;
  runtime::ticks due_ = runtime::max_time;
  checkpoint_id committing_ = 0;
  runtime::io_queue queue_;
};

}  // namespace

runtime::node staged_sink_node(std::function<std::unique_ptr<erased_writer>()> make, std::size_t full_size) {
  runtime::node sink{
      .kind = runtime::operator_types::staged_sink, .single = true, .tick = duration(1), .replayable = false};
  if (full_size == 0) sink.mistake = "a transaction must be able to hold a record";
  sink.make = [make = std::move(make), full_size](runtime::operator_context& context) {
    return std::make_unique<staging_operator>(context, make(), full_size);
  };
  return sink;
}

}  // namespace weir::detail
