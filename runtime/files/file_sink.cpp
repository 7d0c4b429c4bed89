#include "weir/runtime/files/file_sink.hpp"

#include <algorithm>
#include <unordered_map>

#include "weir/runtime/codec/codec.hpp"
#include "weir/runtime/files/compression.hpp"
#include "weir/runtime/files/part_store.hpp"
#include "weir/runtime/files/partitioner.hpp"
#include "weir/runtime/io/io_queue.hpp"

namespace weir::runtime {
namespace {

/// Encodes rows and decides when files roll. The store does the rest, on the queue's thread; it is touched
/// from here only while that is idle.
class file_sink final : public stream_operator {
 public:
  file_sink(operator_context& context, const output_format& format, const file_sink_options& options,
            std::shared_ptr<commit_log> commits)
      : stream_operator(context),
        encoder_(format.make()),
        options_(options),
        partitions_(options.partitions, options.null_partition_name),
        store_(options, format.extension, context.job, std::move(commits)),
        queue_(context.job.wake) {
    encoder_->set_notice_handler(context.job.notify);
    if (!context.job.checkpointed && !options_.roll_interval)
      options_.roll_interval = std::chrono::minutes(1);
  }

  void restore(std::span<byte_reader> parts) override {
    for (byte_reader& saved : parts) restored_.push_back(saved.read<saved_parts>());
    for (saved_parts& each : restored_) {
      if (options_.partition_commit) uncommitted_partitions_.merge(each.uncommitted_partitions);
    }
    has_begun_ = options_.one_file && !restored_.empty() && restored_.front().has_begun;
  }

  void open() override {
    queue_.post([this] { store_.start(restored_); });
    const bool goes_on =
        has_begun_ && !restored_.front().files.empty() && restored_.front().files.front().open;
    if (goes_on) part_in("");
  }

  step take(input& in) override {
    if (in.position == 0) partitions_.look_at(*in.rows);
    while (in.position < in.rows->size()) {
      if (queue_.await_room() == step::waiting) return step::waiting;
      in.position = write(*in.rows, in.position);
    }
    if (!in.marks.empty()) watermark_ = in.marks.back().time;
    return step::done;
  }

  ticks next_tick() const override { return std::min(next_roll_, next_partition_commit_); }

  step on_tick() override {
    queue_.check();
    if (context().now >= next_roll_) close_parts(context().now);
    if (context().now >= next_partition_commit_) commit_partitions(false);
    return step::done;
  }

  step finish() override {
    if (options_.one_file && !has_begun_) part_in("");
    close_parts(max_time);
    commit_partitions(true);
    return context().job.checkpointed ? step::done : commit(end_of_job);
  }

  step prepare_snapshot(checkpoint_id id) override {
    if (!waits_) {
      if (!options_.one_file && !options_.roll_interval) close_parts(max_time);
      commit_partitions(false);
      for (auto& entry : parts_) flush(entry.first, entry.second);
    }
    return run_and_wait([this, id] { store_.prepare(id); });
  }

  void snapshot(byte_writer& out) override {
    saved_parts saved = store_.save();
    saved.uncommitted_partitions = uncommitted_partitions_;
    out.write(saved);
  }

  step commit(checkpoint_id id) override {
    return run_and_wait([this, id] { store_.commit(id); });
  }

 private:
  struct part {
    part_store::part_id id;
    /// When it is closed for its age, and for either its age or inactivity.
    ticks max_due;
    ticks due;
    std::string unflushed{};
    std::uint64_t flushed_bytes = 0;
  };

  /// Writes some rows from `first` on, and returns the next.
  std::size_t write(const batch& rows, std::size_t first) {
    constexpr std::size_t flush_bytes = std::size_t{256} << 10U;
    constexpr std::size_t max_unflushed_bytes = std::size_t{16} << 20U;
    // A small limit is checked after every row.
    const std::size_t most = std::clamp<std::uint64_t>(options_.roll_bytes >> 14U, 1, 1024);
    const std::size_t last = partitions_.end_of_run(first, std::min(rows.size(), first + most));
    const std::string directory = partitions_.get_directory(first);
    part& open = part_in(directory);

    const std::size_t before = open.unflushed.size();
    if (options_.inactivity_interval) {
      open.due = std::min(open.max_due, get_time_after(*options_.inactivity_interval));
      next_roll_ = std::min(next_roll_, open.due);
    }
    encoder_->encode(rows, first, last, open.unflushed);
    unflushed_bytes_ += open.unflushed.size() - before;
    if (open.flushed_bytes + open.unflushed.size() >= options_.roll_bytes) {
      close_part(directory);
    } else if (open.unflushed.size() >= flush_bytes) {
      flush(directory, open);
    } else if (unflushed_bytes_ >= max_unflushed_bytes) {
      for (auto& entry : parts_) flush(entry.first, entry.second);
    }
    return last;
  }

  part& part_in(const std::string& directory) {
    if (const auto found = parts_.find(directory); found != parts_.end()) return found->second;
    // An open part holds no descriptor, only a few hundred bytes. At the limit the oldest eighth is closed.
    constexpr std::size_t max_open_parts = std::size_t{1} << 20U;
    if (parts_.size() >= max_open_parts) {
      close_parts_if([&](const part& each) { return next_id_ - each.id > max_open_parts / 8 * 7; });
    }
    const bool ages = options_.roll_interval && !options_.one_file;
    const ticks due = ages ? get_time_after(*options_.roll_interval) : max_time;
    next_roll_ = std::min(next_roll_, due);
    if (options_.partition_commit) add_uncommitted_partition(directory);
    part& added = parts_.emplace(directory, part{next_id_++, due, due}).first->second;
    if (!options_.one_file || !std::exchange(has_begun_, true)) encoder_->begin(added.unflushed);
    unflushed_bytes_ += added.unflushed.size();
    return added;
  }

  void flush(const std::string& directory, part& open) {
    const std::size_t size = open.unflushed.size();
    if (size == 0 && open.flushed_bytes > 0) return;
    open.flushed_bytes += size;
    unflushed_bytes_ -= size;
    auto append = [this, id = open.id, directory, bytes = std::exchange(open.unflushed, {})]() mutable {
      store_.append(id, directory, std::move(bytes));
    };
    queue_.post(std::move(append), size);
  }

  ticks get_time_after(duration delay) const { return saturating_add(context().now, delay.count()); }

  void close_part(const std::string& directory) {
    const auto open = parts_.find(directory);
    if (open == parts_.end()) return;
    flush(directory, open->second);
    queue_.post([this, id = open->second.id] { store_.close({id}); });
    parts_.erase(open);
  }

  /// In one call of the store, which then syncs them together.
  void close_parts_if(const std::function<bool(const part&)>& predicate) {
    std::vector<part_store::part_id> ids;
    next_roll_ = max_time;
    for (auto entry = parts_.begin(); entry != parts_.end();) {
      if (predicate(entry->second)) {
        flush(entry->first, entry->second);
        ids.push_back(entry->second.id);
        entry = parts_.erase(entry);
      } else {
        next_roll_ = std::min(next_roll_, (entry++)->second.due);
      }
    }
    // The next pass over all parts waits in proportion to its cost.
    next_roll_ = std::max(next_roll_, get_time_after(parts_.size() * std::chrono::microseconds(10)));
    std::ranges::sort(ids);
    if (!ids.empty()) queue_.post([this, ids = std::move(ids)] { store_.close(ids); });
  }

  void close_parts(ticks due_by) {
    close_parts_if([due_by](const part& each) { return each.due <= due_by; });
  }

  void add_uncommitted_partition(const std::string& directory) {
    if (uncommitted_partitions_.contains(directory)) return;
    const partition_commit_options& commit = *options_.partition_commit;
    uncommitted_partitions_[directory] = commit.get_partition_time
                                             ? saturating_add(commit.get_partition_time(directory),
                                                              commit.delay / std::chrono::milliseconds(1))
                                             : get_time_after(commit.delay);
    if (next_partition_commit_ == max_time) schedule_partition_commit();
  }

  /// Without checkpoints, partitions are committed as often as files roll.
  void schedule_partition_commit() {
    const bool is_needed = !context().job.checkpointed && !uncommitted_partitions_.empty();
    next_partition_commit_ = is_needed ? get_time_after(*options_.roll_interval) : max_time;
  }

  void commit_partitions(bool is_end_of_input) {
    if (!options_.partition_commit) return;
    const bool uses_event_time = options_.partition_commit->get_partition_time != nullptr;
    std::erase_if(uncommitted_partitions_, [&](const auto& entry) {
      const auto& [directory, due] = entry;
      if (!is_end_of_input && (uses_event_time ? watermark_ <= due : context().now < due)) return false;
      close_part(directory);
      queue_.post([this, id = next_id_++, directory] { store_.add_marker(id, directory); });
      return true;
    });
    schedule_partition_commit();
  }

  /// For a call that comes again until it is done.
  step run_and_wait(std::function<void()> work) {
    if (!waits_) queue_.post(std::move(work));
    waits_ = queue_.await_idle() == step::waiting;
    return waits_ ? step::waiting : step::done;
  }

  std::unique_ptr<encoder> encoder_;
  file_sink_options options_;
  partitioner partitions_;
  std::vector<saved_parts> restored_;
  /// By partition directory.
  std::unordered_map<std::string, part> parts_;
  part_store::part_id next_id_ = 0;
  std::size_t unflushed_bytes_ = 0;
  ticks next_roll_ = max_time;
  /// See `saved_parts`.
  std::map<std::string, ticks> uncommitted_partitions_;
  ticks next_partition_commit_ = max_time;
  ticks watermark_ = min_time;
  /// Whether the one file has its header.
  bool has_begun_ = false;
  bool waits_ = false;
  part_store store_;
  io_queue queue_;
};

}  // namespace

node file_sink_node(output_format format, file_sink_options options) {
  if (options.path.empty()) throw pipeline_error("a file sink needs a path");
  const auto check_positive = [&](bool is_positive, std::string_view cpp_name, std::string_view sql_key) {
    if (!is_positive) throw pipeline_error(options.names.get_name(cpp_name, sql_key) + " must be positive");
  };
  check_positive(options.roll_bytes > 0, "roll_bytes", "sink.rolling-policy.file-size");
  check_positive(options.roll_interval.value_or(duration::max()).count() > 0, "roll_interval",
                 "sink.rolling-policy.rollover-interval");
  check_positive(options.inactivity_interval.value_or(duration::max()).count() > 0, "inactivity_interval",
                 "sink.rolling-policy.inactivity-interval");
  if (options.one_file) {
    if (options.partitions)
      throw pipeline_error("a single file cannot have partitions; write to a directory");
    options.compress = compression_of(options.path);
    options.roll_bytes = std::numeric_limits<std::uint64_t>::max();
  } else if (options.overwrite) {
    throw pipeline_error("only a single file can be overwritten; files in a directory are added to");
  }
  node sink{.kind = operator_types::file_sink,
            .single = options.one_file || options.partition_commit,
            .tick = duration(1),
            .replayable = false};
  sink.state = {"into " + std::filesystem::path(options.path + "/").lexically_normal().parent_path().native(),
                [] { return index_all_fields(schema_of<saved_parts>()); }};
  if (!options.one_file) sink.output_folder = options.path;
  sink.make = [format = std::move(format), options = std::move(options),
               commits = std::make_shared<commit_log>()](operator_context& context) {
    return std::make_unique<file_sink>(context, format, options, commits);
  };
  return sink;
}

}  // namespace weir::runtime
