#include "weir/runtime/remote/remote_sink.hpp"

#include <fmt/core.h>

#include "weir/runtime/checkpoint/uncommitted.hpp"
#include "weir/runtime/codec/codec.hpp"
#include "weir/runtime/core/random.hpp"
#include "weir/runtime/remote/publisher.hpp"

namespace weir::runtime {
namespace {

class remote_sink final : public stream_operator {
 public:
  remote_sink(operator_context& context, remote_sink_options options)
      : stream_operator(context),
        options_(std::move(options)),
        encode_(options_.make_encoder()),
        stages_(options_.guarantee == delivery::exactly_once && context.job.checkpointed) {}

  void restore(std::span<byte_reader> parts) override {
    parts.front().read(writer_, first_, staged_);
    seals_.note(0, first_ + staged_.size());
    restored_ = true;
  }

  void open() override {
    publisher_.emplace(options_, context().job, writer_, first_, restored_);
    // A wrong address should show before there is output. After a restore, the first commit connects.
    if (!restored_) publisher_->send({});
  }

  step take(input& in) override {
    if (counting(publisher_->queue().await_room()) == step::waiting) return step::waiting;
    if (in.rows->size() == 0) return step::done;
    std::vector<chunk> encoded;
    encoded.push_back(encode_(*in.rows));
    stages_ ? stage(std::move(encoded.front())) : publisher_->send(std::move(encoded));
    return step::done;
  }

  step on_tick() override {
    publisher_->queue().check();
    return step::done;
  }

  step finish() override { return await_published(); }

  step prepare_snapshot(checkpoint_id id) override {
    if (!stages_) return await_published();
    seals_.note(id, first_ + staged_.size());
    unsealed_bytes_ = 0;
    return step::done;
  }

  void snapshot(byte_writer& out) override {
    if (stages_) out.write(writer_, first_, staged_);
  }

  /// No snapshot is taken while this waits, so chunks leave the state only once they are published.
  step commit(checkpoint_id id) override {
    if (!stages_) return step::done;
    std::vector<chunk> covered;
    for (const std::uint64_t end = seals_.commit(id).value_or(first_); first_ < end;
         ++first_, staged_.pop_front())
      covered.push_back(std::move(staged_.front()));
    if (std::exchange(restored_, false) || !covered.empty()) publisher_->send(std::move(covered));
    return await_published();
  }

 private:
  void stage(chunk encoded) {
    constexpr std::size_t full = std::size_t{8} << 20U;
    const std::size_t before = std::exchange(unsealed_bytes_, unsealed_bytes_ + encoded.size());
    staged_.push_back(std::move(encoded));
    if (before < full && unsealed_bytes_ >= full) context().job.request_checkpoint();
  }

  step await_published() { return counting(publisher_->queue().await_idle()); }

  step counting(step result) {
    context().counts.leave_out(left_out::failed, publisher_->take_rejected());
    return result;
  }

  remote_sink_options options_;
  std::function<chunk(const batch&)> encode_;
  bool stages_;
  bool restored_ = false;

  /// It stays the same through restores, and differs between jobs.
  std::string writer_ = fmt::format("{:016x}", random_bits());
  /// The number of the first staged chunk, among all of the writer's.
  std::uint64_t first_ = 0;
  std::deque<chunk> staged_;
  uncommitted<std::uint64_t> seals_;
  std::size_t unsealed_bytes_ = 0;
  std::optional<publisher> publisher_;
};

}  // namespace

node remote_sink_node(remote_sink_options options) {
  node sink{.kind = options.kind, .single = true, .replayable = false};
  if (options.guarantee == delivery::exactly_once) {
    sink.state = {"", [] { return schema{state_layouts::staged_chunks}; }};
  }
  sink.make = [options = std::move(options)](operator_context& context) {
    return std::make_unique<remote_sink>(context, options);
  };
  return sink;
}

}  // namespace weir::runtime
