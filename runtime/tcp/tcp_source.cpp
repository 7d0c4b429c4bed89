#include <future>

#include "weir/runtime/checkpoint/uncommitted.hpp"
#include "weir/runtime/codec/codec.hpp"
#include "weir/runtime/core/random.hpp"
#include "weir/runtime/formats/decoded_piece.hpp"
#include "weir/runtime/io/thread_pool.hpp"
#include "weir/runtime/tcp/connection.hpp"
#include "weir/runtime/tcp/receiver.hpp"

namespace weir::runtime {
namespace {

struct stream_position {
  std::uint64_t block = 0;
  /// Within that block.
  std::uint64_t bytes = 0;
  std::uint64_t lines = 0;
};
WEIR_RECORD(stream_position, block, bytes, lines)

/// What the source keeps from one attempt to the next.
struct source_setup {
  input_format format;
  tcp_source_options options;
  batch_pool batches{format.type};
  /// Tells this process's positions from those that another stored.
  std::uint64_t token = random_bits();
  std::unique_ptr<tcp_receiver> receiver{};
  /// The receiver has ended for a stop, which is not the end of the input.
  bool halted = false;
};

class tcp_reader final : public split_reader {
 public:
  tcp_reader(source_setup& setup, const split_context& context, stream_position start)
      : setup_(setup), job_(context.job), counts_(context.counts), position_(start), decoders_(job_.threads) {
    if (setup_.receiver) setup_.receiver->attach(job_);
  }

  batch_ptr poll() override {
    while (true) {
      decode_ahead();
      if (ahead_.empty()) {
        finished_ = receiver().ends_before(position_.block) && !setup_.halted;
        return nullptr;
      }
      if (current_.empty() && !begin_block()) return nullptr;
      if (batch_ptr rows = consume(); rows && rows->size() > 0) return rows;
    }
  }

  bool finished() const override { return finished_; }

  bool drain() override {
    receiver().stop();
    return true;
  }

  bool halt() override {
    setup_.halted = true;
    receiver().stop();
    return !receiver().ends_before(position_.block);
  }

  void snapshot(byte_writer& out, checkpoint_id id) override {
    out.write(setup_.token, position_);
    blocks_.note(id, position_.block);
    uncovered_bytes_ = 0;
  }

  void commit(checkpoint_id id) override {
    if (const auto covered = blocks_.commit(id)) receiver().release_before(*covered);
  }

 private:
  struct pending_block {
    std::shared_ptr<const received_block> block;
    std::future<std::deque<decoded_piece>> pieces;
  };

  /// It connects only once the job runs.
  tcp_receiver& receiver() {
    if (!setup_.receiver)
      setup_.receiver = std::make_unique<tcp_receiver>(setup_.format, setup_.options, job_);
    return *setup_.receiver;
  }

  void decode_ahead() {
    while (ahead_.size() < std::size_t{2} * job_.threads) {
      const auto block = receiver().block(position_.block + ahead_.size());
      if (!block) return;
      const auto work = std::make_shared<std::packaged_task<std::deque<decoded_piece>()>>(
          [this, block, skipped = ahead_.empty() ? position_.bytes : 0] { return decode(*block, skipped); });
      ahead_.push_back({block, work->get_future()});
      decoders_.post([work, wake = job_.wake] {
        (*work)();
        wake();
      });
    }
  }

  /// Gives at least one piece.
  std::deque<decoded_piece> decode(const received_block& block, std::size_t skipped) const {
    const decode_limits limits{setup_.format.type.full_size(job_.batch_limit),
                               setup_.options.max_record_bytes, !setup_.options.on_bad_record};
    std::vector<decoded_piece> pieces(1);
    std::string_view text = std::string_view(block.text.data(), block.text.size()).substr(skipped);
    while (!text.empty()) text = decode_piece(*block.format, text, limits, setup_.batches, pieces);
    return {std::move_iterator(pieces.begin()), std::move_iterator(pieces.end())};
  }

  /// False if the next block is still being decoded.
  bool begin_block() {
    pending_block& next = ahead_.front();
    if (next.pieces.wait_for(duration(0)) != std::future_status::ready) return false;
    current_ = next.pieces.get();
    if (next.block->refused && position_.bytes == 0) report(*next.block->refused);
    if (const auto& cut_off = next.block->cut_off) {
      // No one can mend it, and a reconnect should not end the job.
      setup_.options.on_bad_record ? setup_.options.on_bad_record(*cut_off)
                                   : job_.notify(cut_off->describe());
      counts_.leave_out(left_out::malformed);
    }
    return true;
  }

  batch_ptr consume() {
    decoded_piece next = std::move(current_.front());
    current_.pop_front();
    const received_block& block = *ahead_.front().block;
    next.report.publish(counts_, *setup_.format.shown_notices, setup_.options.server.text(), job_.notify);
    for (bad_record& bad : next.bad) {
      place_in_input(bad, setup_.options.server.text(),
                     {block.start.bytes + position_.bytes, block.start.lines + position_.lines});
      report(std::move(bad), next.is_fatal);
    }
    position_.bytes += next.extent.bytes;
    position_.lines += next.extent.lines;
    if (current_.empty()) end_block();
    return std::move(next.rows);
  }

  void end_block() {
    const std::size_t before = uncovered_bytes_;
    uncovered_bytes_ += weight_of(*ahead_.front().block);
    ahead_.pop_front();
    position_ = {position_.block + 1};
    if (!job_.checkpointed) return receiver().release_before(position_.block);
    if (before < bytes_per_checkpoint && uncovered_bytes_ >= bytes_per_checkpoint) job_.request_checkpoint();
  }

  void report(bad_record bad, bool is_fatal = false) {
    bad.input = setup_.options.server.text();
    if (!setup_.options.on_bad_record || is_fatal) throw data_error(bad.describe());
    counts_.leave_out(left_out::malformed);
    setup_.options.on_bad_record(bad);
  }

  source_setup& setup_;
  const environment& job_;
  counters& counts_;
  stream_position position_;
  /// From the block at the position on. `current_` has the rest of the first, once it is begun.
  std::deque<pending_block> ahead_;
  std::deque<decoded_piece> current_;
  uncommitted<std::uint64_t> blocks_;
  std::size_t uncovered_bytes_ = 0;
  bool finished_ = false;
  thread_pool decoders_;
};

class tcp_source final : public source {
 public:
  tcp_source(input_format format, tcp_source_options options)
      : setup_{std::move(format), std::move(options)} {}

  std::vector<std::string> splits() override { return {"connection"}; }

  std::unique_ptr<split_reader> open(const std::string& /*split*/, const split_context& context) override {
    stream_position start;
    if (setup_.receiver) {
      if (context.position != nullptr && context.position->read<std::uint64_t>() == setup_.token)
        context.position->read(start);
      setup_.receiver->release_before(start.block);
    }
    return std::make_unique<tcp_reader>(setup_, context, start);
  }

  /// The server may be feeding another input too.
  bool can_wait() const override { return false; }
  bool forgets_on_commit() const override { return true; }
  bool bound_to_process() const override { return true; }
  void close() override {
    setup_.receiver.reset();
    setup_.halted = false;
  }

 private:
  source_setup setup_;
};

}  // namespace

node tcp_source_node(input_format format, tcp_source_options options) {
  check_address(options.server);
  check_record_limit(options.max_record_bytes, options.names);
  node added{.kind = operator_types::tcp_source, .outputs = {{"", format.type}}};
  added.reads = std::make_shared<tcp_source>(std::move(format), std::move(options));
  return added;
}

}  // namespace weir::runtime
