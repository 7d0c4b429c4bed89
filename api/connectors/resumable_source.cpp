#include "weir/api/connectors/resumable_source.hpp"

#include <deque>

#include "weir/runtime/checkpoint/uncommitted.hpp"
#include "weir/runtime/io/thread_pool.hpp"

namespace weir::detail {
namespace {

using namespace std::chrono_literals;
using runtime::checkpoint_id;

/// Runs the user's reader a few calls ahead of the job. Each chunk comes with the position after it.
class threaded_reader final : public runtime::split_reader {
 public:
  threaded_reader(const reader_factory& readers, std::string split, const runtime::split_context& context)
      : job_(context.job),
        split_(std::move(split)),
        commits_(readers.commits),
        pool_(readers.type),
        reader_(readers.make()) {
    if (context.position != nullptr) reader_->restore(*context.position);
    position_ = committed_ = current_position();
  }

  runtime::batch_ptr poll() override {
    if (!std::exchange(opened_, true)) post([this] { reader_->open(split_); });
    std::optional<chunk> next = take_chunk();
    if (next) {
      position_ = std::move(next->position);
      at_end_ = next->last;
      if (commits_ && !job_.checkpointed) pass_commit(position_);
    }
    if (at_end_ && !finished() && !std::exchange(asked_, true)) job_.request_checkpoint();
    return next && !next->rows->blank() ? std::move(next->rows) : nullptr;
  }

  /// A finished split hears of no more checkpoints, so it waits for the one that covers its last records.
  bool finished() const override { return at_end_ && (!commits_ || committed_ == position_); }

  bool drain() override {
    at_end_ = true;
    return !finished();
  }

  void snapshot(byte_writer& out, checkpoint_id id) override {
    out.write_raw(position_.data(), position_.size());
    if (commits_) positions_.note(id, position_);
  }

  void commit(checkpoint_id id) override {
    const std::optional<std::string> covered = positions_.commit(id);
    if (!covered) return;
    pass_commit(*covered);
    if (at_end_) job_.wake();
  }

 private:
  struct chunk {
    runtime::batch_ptr rows;
    std::string position;
    bool last = false;
  };

  static constexpr std::size_t most_chunks_ahead = 4;

  std::string current_position() const {
    byte_writer out;
    if (job_.checkpointed || commits_) reader_->save(out);
    return out.take();
  }

  std::optional<chunk> take_chunk() {
    const std::scoped_lock lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    if (at_end_) return std::nullopt;
    if (!std::exchange(reading_, true)) post([this] { read_ahead(0ms); });
    if (ready_.empty()) return std::nullopt;
    chunk next = std::move(ready_.front());
    ready_.pop_front();
    return next;
  }

  void read_ahead(duration last_pause) {
    chunk next{pool_.acquire(), {}};
    next.last = !reader_->read(*next.rows);
    if (next.rows->blank() && !next.last) {
      const duration pause = std::clamp<duration>(2 * last_pause, 100us, 10ms);
      return post([this, pause] { read_ahead(pause); }, pause);
    }
    next.position = current_position();
    const std::scoped_lock lock(mutex_);
    if (ready_.empty()) job_.wake();
    ready_.push_back(std::move(next));
    if (ready_.back().last) return;
    reading_ = ready_.size() < most_chunks_ahead;
    if (reading_) post([this] { read_ahead(0ms); });
  }

  void pass_commit(const std::string& position) {
    if (std::exchange(committed_, position) != position)
      post([this, position] { reader_->commit(byte_reader(position)); });
  }

  void post(std::function<void()> work, duration delay = {}) {
    const auto guarded = [this, work = std::move(work)] {
      // Only this thread sets it.
      if (failure_) return;
      try {
        work();
      } catch (...) {
        const std::scoped_lock lock(mutex_);
        failure_ = std::current_exception();
        job_.wake();
      }
    };
    thread_.post(guarded, delay);
  }

  const runtime::environment& job_;
  std::string split_;
  bool commits_;
  runtime::batch_pool pool_;
  std::unique_ptr<erased_reader> reader_;

  /// After the last polled row.
  std::string position_;
  std::string committed_;
  runtime::uncommitted<std::string> positions_;
  bool opened_ = false;
  bool at_end_ = false;
  bool asked_ = false;

  std::mutex mutex_;
  std::deque<chunk> ready_;
  /// A read is under way or due, or the last has been made.
  bool reading_ = false;
  std::exception_ptr failure_;

  runtime::thread_pool thread_{1};
};

class threaded_source final : public runtime::source {
 public:
  explicit threaded_source(reader_factory readers) : readers_(std::move(readers)) {}

  std::vector<std::string> splits() override {
    std::vector<std::string> ids = readers_.splits();
    std::vector<std::string> in_order = ids;
    std::ranges::sort(in_order);
    if (const auto twice = std::ranges::adjacent_find(in_order); twice != in_order.end())
      throw pipeline_error("a source has two splits with the id '" + *twice + "'");
    return ids;
  }

  std::unique_ptr<runtime::split_reader> open(const std::string& split,
                                              const runtime::split_context& context) override {
    return std::make_unique<threaded_reader>(readers_, split, context);
  }

  bool forgets_on_commit() const override { return readers_.commits; }

 private:
  reader_factory readers_;
};

}  // namespace

std::shared_ptr<runtime::source> make_resumable_source(reader_factory readers) {
  return std::make_shared<threaded_source>(std::move(readers));
}

}  // namespace weir::detail
