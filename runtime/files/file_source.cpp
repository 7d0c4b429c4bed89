#include "weir/runtime/files/file_source.hpp"

#include <ranges>

#include "weir/runtime/batch/record_batch.hpp"
#include "weir/runtime/codec/codec.hpp"
#include "weir/runtime/files/file_sequence.hpp"
#include "weir/runtime/files/rotation.hpp"

namespace weir::runtime {
namespace {

class file_source final : public source {
 public:
  file_source(input_format format, file_source_options options)
      : format_(std::move(format)), options_(std::move(options)) {}

  std::vector<std::string> splits() override {
    const std::scoped_lock lock(mutex_);
    files_.clear();
    list();
    is_sequence_ = options_.in_name_order && !is_single_file(options_);
    // Some may be half written, so all come from the watcher. With no split there is one instance, in which
    // files that appear together hold back each other's watermark.
    if (options_.watch_interval) return {};
    if (options_.wanted)
      std::erase_if(files_, [&](const auto& entry) { return !options_.wanted(entry.second.path); });
    std::vector<std::string> ids = files_ | std::views::keys | std::ranges::to<std::vector>();
    if (!is_sequence_) return ids;
    sequence_ids_ = std::move(ids);
    return {std::string(file_sequence_id)};
  }

  /// The files of a sequence are not in the plan's splits, yet all nodes must agree on them.
  std::string findings() override {
    const std::scoped_lock lock(mutex_);
    byte_writer out;
    if (is_sequence_) out.write(sequence_ids_);
    return out.take();
  }

  void adopt(std::string_view findings) override {
    const std::scoped_lock lock(mutex_);
    is_sequence_ = true;
    byte_reader(findings).read(sequence_ids_);
    for (const std::string& id : sequence_ids_) get_file(id);
  }

  std::unique_ptr<split_reader> open(const std::string& split, const split_context& context) override {
    if (split != file_sequence_id) return open_file(split, context);
    std::unique_lock lock(mutex_);
    const std::vector<std::string> ids = sequence_ids_;
    std::shared_ptr<discovered_files> discovered = discovered_;
    lock.unlock();
    return open_file_sequence(ids, std::move(discovered), std::bind_front(&file_source::open_file, this),
                              context);
  }

  std::unique_ptr<split_watcher> watch(const environment& job) override {
    if (!options_.watch_interval) return nullptr;
    const std::scoped_lock lock(mutex_);
    if (is_sequence_) discovered_ = std::make_shared<discovered_files>();
    return watch_files(options_, discovered_, job.wake);
  }

  bool reopens_splits() const override { return options_.watch_interval || options_.follow; }

  bool has_grown(const std::string& split, byte_reader& position) override {
    // Only a drain finishes these.
    if (options_.follow || options_.watch_interval) return false;
    const std::scoped_lock lock(mutex_);
    if (split != file_sequence_id)
      return files_.contains(split) && has_file_grown(files_.at(split).path, position);
    const auto stored = position.read<split_positions>();
    return std::ranges::any_of(sequence_ids_, [&](const std::string& id) {
      if (!stored.contains(id)) return true;
      byte_reader file_position(stored.at(id).position);
      return has_file_grown(files_.at(id).path, file_position);
    });
  }

  /// Release 0.1.0 had a split for each file of a sequence.
  std::optional<std::pair<std::string, std::string>> merge_splits(const split_positions& stored) override {
    const std::scoped_lock lock(mutex_);
    for (const std::string& id : std::views::keys(stored)) stored_ids_.insert(id);
    if (!is_sequence_ || stored.empty() || stored.contains(std::string(file_sequence_id)))
      return std::nullopt;
    byte_writer out;
    out.write(stored);
    return std::pair(std::string(file_sequence_id), out.take());
  }

  std::optional<double> progress() const override {
    const std::scoped_lock lock(mutex_);
    std::uint64_t total = 0;
    std::uint64_t done = 0;
    for (const auto& [id, file] : files_) {
      total += file.size;
      done += std::min(file.size, file.reached->load());
    }
    if (total == 0 || options_.follow || options_.watch_interval) return std::nullopt;
    return static_cast<double>(done) / static_cast<double>(total);
  }

  /// Whoever writes to a pipe may be writing to another input as well.
  bool can_wait() const override { return can_rewind(); }
  bool can_rewind() const override { return !is_pipe(options_.path); }

 private:
  std::unique_ptr<file_split_reader> open_file(const std::string& id, const split_context& context) {
    std::unique_lock lock(mutex_);
    // A file that has been read may be removed at any time.
    if (context.is_reopened && !find_file(id)) return nullptr;
    // A file that was being read may have been rotated or deleted since, which its cursor finds out.
    const bool is_absent = context.position != nullptr && reopens_splits() && !find_file(id);
    listed_file file = is_absent ? make_listed_file(base_ / id) : get_file(id);
    if (const auto log_id = find_log_id(id)) {
      file.log_path = base_ / *log_id;
      if (context.position == nullptr && stored_ids_.contains(*log_id)) {
        context.job.notify("the new file '" + printable(file.path) + "' is read only as a rotation of '" +
                           printable(file.log_path) + "'");
        return make_skipped_split();
      }
    }
    // The threads end with the last split.
    std::shared_ptr<file_workers> workers = workers_.lock();
    if (!workers)
      workers_ = workers = std::make_shared<file_workers>(format_, options_, context.job, files_.size());
    lock.unlock();
    return open_file_split(std::move(workers), file, context);
  }

  /// The id of the followed log of which the file `id` is a rotation.
  std::optional<std::string> find_log_id(const std::string& id) const {
    if (!options_.follow || options_.watch_interval || is_sequence_) return std::nullopt;
    std::optional<std::string> log_id = find_rotated_log_path(id);
    if (log_id && !files_.contains(*log_id) && !stored_ids_.contains(*log_id)) log_id.reset();
    return log_id;
  }

  const listed_file* find_file(const std::string& id) {
    // A watcher or another process may have named it.
    if (!files_.contains(id)) list();
    return files_.contains(id) ? &files_.at(id) : nullptr;
  }

  const listed_file& get_file(const std::string& id) {
    if (const listed_file* file = find_file(id)) return *file;
    throw error("'" + options_.path + "' no longer has the file '" + id + "'");
  }

  void list() {
    const file_listing listing = list_files(options_);
    base_ = listing.base;
    for (const auto& [id, path] : listing.paths) {
      if (!files_.contains(id)) files_[id] = make_listed_file(path);
    }
  }

  static listed_file make_listed_file(const std::string& path) {
    std::error_code not_regular;
    const std::uint64_t size = std::filesystem::file_size(path, not_regular);
    return {path, not_regular ? 0 : size, std::make_shared<std::atomic<std::uint64_t>>()};
  }

  input_format format_;
  file_source_options options_;
  mutable std::mutex mutex_;
  std::map<std::string, listed_file> files_;
  std::filesystem::path base_;
  /// The splits of the checkpoint that the job resumes from.
  std::set<std::string> stored_ids_;
  std::weak_ptr<file_workers> workers_;
  /// Whether all files are one split. It reads `sequence_ids_`, or what the current watcher has
  /// `discovered_`.
  bool is_sequence_ = false;
  std::vector<std::string> sequence_ids_;
  std::shared_ptr<discovered_files> discovered_;
};

}  // namespace

node file_source_node(input_format format, file_source_options options) {
  check_record_limit(options.max_record_bytes, options.names);
  if (options.only_bad_records && is_pipe(options.path)) {
    throw pipeline_error("a pipe cannot be read a second time for its bad records; use on_bad_record");
  }
  if (options.watch_interval && (options.watch_interval->count() <= 0 || is_pipe(options.path))) {
    throw pipeline_error(options.names.get_name("watch", "source.monitor-interval") +
                         " needs a directory or a glob, and an interval above zero");
  }
  if (!options.encoding.empty()) transcode(nullptr, options.encoding);
  node reader{.kind = operator_types::file_source,
              .outputs = {{"", options.only_bad_records ? record_batch<bad_record>::type() : format.type}}};
  reader.reads = std::make_shared<file_source>(std::move(format), std::move(options));
  return reader;
}

}  // namespace weir::runtime
