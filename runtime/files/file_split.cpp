#include "weir/runtime/files/file_split.hpp"

#include <list>
#include <ranges>

#include "weir/runtime/batch/record_batch.hpp"
#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/core/error.hpp"
#include "weir/runtime/formats/decoded_piece.hpp"

namespace weir::runtime {
namespace {

struct decoded_block {
  std::vector<decoded_piece> pieces{};
  /// Thrown after the pieces.
  std::exception_ptr failure{};
  file_cursor::generation_id generation = 0;
  std::optional<std::pair<file_identity, file_stamp>> version;
  std::vector<file_cursor::generation_id> closed_generations;
  bool ends_mid_line = false;
};

/// The blocks of one file that are being read or wait to be polled, in order. Tasks share it with the split.
class block_queue : public std::enable_shared_from_this<block_queue> {
 public:
  block_queue(file_workers& workers, const listed_file& file, const std::vector<file_position>& start,
              std::function<void()> wake)
      : workers_(workers),
        cursor_(workers.settings, file, start),
        last_generation_(start.size() - 1),
        wake_(std::move(wake)),
        block_bytes_(std::size_t{workers.has_many_files() ? 64U : 256U} << 10U) {}

  /// Reads two records, which confirm a first watermark, and lets go of the file.
  void sample() {
    const std::scoped_lock lock(mutex_);
    schedule();
  }

  /// Reads on to the end.
  void flow() {
    const std::scoped_lock lock(mutex_);
    flowing_ = true;
    schedule();
  }

  /// Reads no more. Blocks that were begun can still be taken.
  void stop() {
    const std::scoped_lock lock(mutex_);
    ended_ = true;
    cursor_.stop();
  }

  /// None if the next block is not ready; a wake then follows when it is.
  std::optional<decoded_block> take() {
    const std::scoped_lock lock(mutex_);
    starved_ = slots_.empty() || !slots_.front().block;
    if (starved_) return std::nullopt;
    slot taken = std::move(slots_.front());
    slots_.pop_front();
    held_blocks_ -= taken.weight;
    if (flowing_) schedule();
    return std::move(taken.block);
  }

  bool exhausted() {
    const std::scoped_lock lock(mutex_);
    return ended_ && !reading_ && slots_.empty();
  }

  /// Whether it waits for the input, rather than for a thread.
  bool caught_up() {
    const std::scoped_lock lock(mutex_);
    return slots_.empty() && (at_end_ || cursor_.is_pipe());
  }

  void recheck_end() {
    const std::scoped_lock lock(mutex_);
    at_end_ = false;
    must_recheck_end_ = true;
  }

  /// Makes the cursor read the end again, with `is_stopping`.
  void request_last_line() {
    is_stopping_ = true;
    recheck_end();
  }

  /// As of the last read.
  bool has_partial_record() const { return has_partial_record_; }

  bool is_pipe() const { return cursor_.is_pipe(); }

 private:
  struct slot {
    /// More than 1 if a long record made the block larger.
    std::size_t weight;
    std::optional<decoded_block> block{};
  };

  void schedule() {
    if (reading_ || ended_ || held_blocks_ >= workers_.read_ahead()) return;
    reading_ = true;
    workers_.post([self = shared_from_this(), sampling = !flowing_] { self->read_block(sampling); });
  }

  /// The poller's task, for which `reading_` stays set. False while the file is unchanged.
  bool resume_if_changed() {
    const bool has_changed = cursor_.has_changed();
    const std::scoped_lock lock(mutex_);
    if (!has_changed && !must_recheck_end_ && !ended_) return false;
    reading_ = false;
    schedule();
    return true;
  }

  void read_block(bool sampling) {
    thread_local buffer<char> text;
    must_recheck_end_ = false;
    decoded_block result;
    file_cursor::block found;
    try {
      found = cursor_.read_block(text, block_bytes_, is_stopping_);
      has_partial_record_ = found.has_partial_record;
      result = {.generation = found.generation,
                .version = found.version,
                .closed_generations = std::move(found.closed_generations),
                .ends_mid_line = found.ends_mid_line};
    } catch (const read_interrupted&) {
      text.clear();
    } catch (...) {
      text.clear();
      result.failure = std::current_exception();
      result.generation = last_generation_;
    }
    last_generation_ = result.generation;

    // A file that ends in its first block needs no second read.
    if (sampling && !found.last && !result.failure) {
      cursor_.unread(decode(found, {text.data(), text.size()}, true, result));
      text.clear();
      found = {};
    }
    const bool last = found.last || result.failure;
    if (last) cursor_.close();

    std::unique_lock lock(mutex_);
    ended_ |= last;
    const bool is_idle = found.is_at_end && !ended_;
    const bool was_at_end = std::exchange(at_end_, is_idle && !must_recheck_end_);
    if (is_idle) {
      const bool must_wake = at_end_ && !was_at_end;
      lock.unlock();
      workers_.poller.add_poll([self = shared_from_this()] { return self->resume_if_changed(); });
      if (must_wake) wake_();
      return;
    }
    reading_ = false;
    slot& added = slots_.emplace_back(slot{1 + text.size() / (2 * block_bytes_)});
    held_blocks_ += added.weight;
    if (!sampling) schedule();
    lock.unlock();
    decode(found, {text.data(), text.size()}, false, result);
    lock.lock();
    added.block = std::move(result);
    const bool awaited = &added == &slots_.front() && std::exchange(starved_, false);
    lock.unlock();
    if (awaited) wake_();
  }

  /// Returns the size of the text that a sample leaves over.
  std::size_t decode(file_cursor::block& found, std::string_view text, bool is_sample,
                     decoded_block& result) const {
    decode_limits limits = workers_.settings.limits;
    if (is_sample) limits.rows = std::min(limits.rows, sample_record_count);
    result.pieces.push_back({found.skipped});
    if (found.skips_head) found.format->report_head(result.pieces.back().report);
    if (found.refused) result.pieces.back().bad.push_back(std::move(*found.refused));
    try {
      for (std::size_t count = 0; !text.empty() && (!is_sample || count < sample_record_count);
           count += limits.rows)
        text = decode_piece(*found.format, text, limits, workers_.batches, result.pieces);
    } catch (const std::bad_alloc&) {
      result.failure = std::current_exception();
    } catch (...) {
      result.failure = std::make_exception_ptr(data_error(current_exception_text()));
    }
    return text.size();
  }

  static constexpr std::size_t sample_record_count = 2;

  /// Outlives every task, since it joins the threads.
  file_workers& workers_;
  /// These two belong to the task for which `reading_` is set.
  file_cursor cursor_;
  file_cursor::generation_id last_generation_;
  const std::function<void()> wake_;
  const std::size_t block_bytes_;

  std::mutex mutex_;
  std::list<slot> slots_;
  std::size_t held_blocks_ = 0;
  bool flowing_ = false;
  bool reading_ = false;
  bool ended_ = false;
  bool starved_ = true;
  /// A file that may grow had nothing new.
  bool at_end_ = false;
  std::atomic<bool> must_recheck_end_ = false;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<bool> has_partial_record_ = false;
};

class file_split final : public file_split_reader {
 public:
  file_split(std::shared_ptr<file_workers> workers, const listed_file& file,
             const std::vector<file_position>& start, const split_context& context)
      : workers_(std::move(workers)),
        name_(file.path == "-" ? "standard input" : file.path),
        is_followed_(runtime::is_followed(file.path, workers_->settings.options)),
        reached_(file.reached),
        job_(context.job),
        counts_(context.counts),
        generation_(start.size() - 1),
        position_(start.back()),
        blocks_(std::make_shared<block_queue>(*workers_, file, start, job_.wake)),
        phase_(workers_->has_many_files() && !blocks_->is_pipe() ? phase::unsampled : phase::sampled) {
    for (std::size_t i = 0; i < start.size(); ++i) positions_[i] = start[i];
    *file.reached = position_.offset;
  }

  ~file_split() override {
    blocks_->stop();
    if (phase_ == phase::flowing) --workers_->active;
  }

  batch_ptr poll() override {
    while (true) {
      while (next_piece_ < current_.pieces.size()) {
        if (batch_ptr rows = consume(current_.pieces[next_piece_++])) return rows;
      }
      if (current_.failure) fail();
      if (next_block()) continue;
      if (is_draining_ && !is_drained_ && blocks_->caught_up()) finish_drain();
      return nullptr;
    }
  }

  bool finished() const override { return is_drained_ || blocks_->exhausted(); }

  bool caught_up() const override { return blocks_->caught_up(); }

  bool drain() override {
    is_draining_ = request_last_line();
    if (!is_draining_) blocks_->stop();
    return is_draining_ || blocks_->is_pipe();
  }

  bool halt() override { return request_last_line() && !blocks_->caught_up(); }

  void snapshot(byte_writer& out, checkpoint_id /*id*/) override {
    positions_[generation_] = position_;
    write_file_positions(out, positions_ | std::views::values | std::ranges::to<std::vector>());
  }

  bool is_followed() const override { return is_followed_; }
  void recheck_end() override { blocks_->recheck_end(); }

 private:
  enum class phase : std::uint8_t { unsampled, sampling, sampled, flowing };

  /// Whether a stop waits for the rest of the file: it is watched, and all its bytes had been seen when the
  /// stop began, so a last line may be held back.
  bool request_last_line() {
    if (!awaits_last_line_) {
      awaits_last_line_ = workers_->settings.options.watch_interval && !is_followed_ &&
                          position_.stamp.inode != 0 && reached_->load() >= position_.stamp.size;
      if (*awaits_last_line_) blocks_->request_last_line();
    }
    return *awaits_last_line_;
  }

  void finish_drain() {
    is_drained_ = true;
    if (!blocks_->has_partial_record()) return;
    counts_.leave_out(left_out::malformed);
    job_.notify("the last record of '" + printable(name_) +
                "' is not read, because it has no line ending and the file may have an open writer");
  }

  bool next_block() {
    if (phase_ == phase::unsampled) {
      phase_ = phase::sampling;
      blocks_->sample();
    } else if (phase_ == phase::sampled) {
      if (blocks_->exhausted()) return false;
      if (!workers_->admit(refused_at_, job_)) return false;
      phase_ = phase::flowing;
      blocks_->flow();
    }
    auto block = blocks_->take();
    if (!block) return false;
    if (phase_ == phase::sampling) phase_ = phase::sampled;
    current_ = std::move(*block);
    next_piece_ = 0;
    enter_block();
    return true;
  }

  void enter_block() {
    if (current_.generation != generation_) {
      positions_[generation_] = position_;
      generation_ = current_.generation;
      position_ = positions_[generation_];
    }
    if (current_.version) std::tie(position_.identity, position_.stamp) = *current_.version;
    position_.ends_mid_line = current_.ends_mid_line;
    closed_generations_.append_range(current_.closed_generations);
    // A position stays until a later generation has one.
    std::erase_if(closed_generations_, [&](file_cursor::generation_id id) {
      if (id >= generation_) return false;
      positions_.erase(id);
      return true;
    });
  }

  /// Null if it has no rows.
  batch_ptr consume(decoded_piece& next) {
    const file_source_options& options = workers_->settings.options;
    if (options.only_bad_records) {
      next.rows = std::make_shared<record_batch<bad_record>>();
    } else {
      next.report.publish(counts_, *workers_->settings.format.shown_notices, name_, job_.notify);
    }
    for (bad_record& bad : next.bad) {
      place_in_input(bad, name_, {position_.offset, position_.lines});
      if (options.only_bad_records) {
        as_records<bad_record>(*next.rows).push(std::move(bad), min_time);
        continue;
      }
      if (!options.on_bad_record || next.is_fatal) throw data_error(bad.describe());
      counts_.leave_out(left_out::malformed);
      const std::scoped_lock lock(workers_->reporting);
      options.on_bad_record(bad);
    }
    position_.offset += next.extent.bytes;
    position_.lines += next.extent.lines;
    ++workers_->progress;
    batch_ptr rows = std::move(next.rows);
    return rows && !rows->blank() ? rows : nullptr;
  }

  [[noreturn]] void fail() const {
    const std::string where = position_.lines == 0 ? "" : ", after line " + std::to_string(position_.lines);
    const std::string message = printable(name_) + where + ": " + text_of(current_.failure);
    try {
      std::rethrow_exception(current_.failure);
    } catch (const data_error&) {
      throw data_error(message);
    } catch (...) {
      throw error(message);
    }
  }

  std::shared_ptr<file_workers> workers_;
  std::string name_;
  bool is_followed_;
  std::shared_ptr<const std::atomic<std::uint64_t>> reached_;
  const environment& job_;
  counters& counts_;
  /// The generation of the current block, and its position, which is newer than that in `positions_`.
  file_cursor::generation_id generation_;
  file_position position_;
  std::map<file_cursor::generation_id, file_position> positions_;
  std::vector<file_cursor::generation_id> closed_generations_;
  std::shared_ptr<block_queue> blocks_;
  phase phase_;
  std::optional<std::uint64_t> refused_at_;
  decoded_block current_;
  std::size_t next_piece_ = 0;
  /// None until the job stops.
  std::optional<bool> awaits_last_line_;
  bool is_draining_ = false;
  bool is_drained_ = false;
};

class skipped_file final : public file_split_reader {
 public:
  batch_ptr poll() override { return nullptr; }
  bool finished() const override { return true; }
  void snapshot(byte_writer& out, checkpoint_id /*id*/) override {
    write_file_positions(out, std::vector<file_position>(1));
  }
  bool is_followed() const override { return false; }
  void recheck_end() override {}
};

/// Where to go on in a watched file that was finished at `stored`. None if it has nothing new.
std::optional<file_position> find_resume_position(const std::string& path, const file_position& stored,
                                                  const environment& job) {
  const std::optional<file_stamp> stamp = file_stamp::from_path(path);
  if (!stamp || stamp->size == 0 || (stamp == stored.stamp && stamp->size == stored.identity.size))
    return std::nullopt;
  if (stored.identity.is_prefix_of(*input_file(path).open_stream()))
    return stamp->size > stored.identity.size ? std::optional(stored) : std::nullopt;
  job.notify("the input '" + printable(path) +
             "' was replaced after it was read, so it is read as a new file");
  return file_position{};
}

}  // namespace

std::unique_ptr<file_split_reader> open_file_split(std::shared_ptr<file_workers> workers,
                                                   const listed_file& file, const split_context& context) {
  std::vector<file_position> start(1);
  if (context.position != nullptr) start = read_file_positions(*context.position);
  if (context.is_reopened && is_followed(file.path, workers->settings.options)) {
    // A followed file finishes only when it is deleted, so this is a new one.
    if (!file_stamp::from_path(file.path)) return nullptr;
    start.assign(1, {});
  } else if (context.is_reopened) {
    const std::optional<file_position> resumed = find_resume_position(file.path, start.back(), context.job);
    if (!resumed) return nullptr;
    start = {*resumed};
  }
  return std::make_unique<file_split>(std::move(workers), file, start, context);
}

std::unique_ptr<file_split_reader> make_skipped_split() { return std::make_unique<skipped_file>(); }

bool has_file_grown(const std::string& path, byte_reader& position) {
  const file_position stored = read_file_positions(position).back();
  // The job ended before it opened the file.
  if (stored.identity.size == 0 && stored.stamp.inode == 0) return false;
  stored.identity.verify(path);
  return input_file(path).get_stamp().size > stored.identity.size;
}

}  // namespace weir::runtime
