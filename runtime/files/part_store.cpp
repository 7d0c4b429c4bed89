#include "weir/runtime/files/part_store.hpp"

#include <charconv>
#include <ranges>

#include <fmt/core.h>
#include <xxhash.h>

#include "weir/runtime/core/error.hpp"
#include "weir/runtime/core/random.hpp"
#include "weir/runtime/files/compression.hpp"

namespace weir::runtime {
namespace {

namespace fs = std::filesystem;

fs::path root_of(const file_sink_options& options) {
  fs::path path = options.path;
  if (!options.one_file) return path;
  return path.has_parent_path() ? path.parent_path() : ".";
}

std::string owner_of(const environment& job) {
  if (job.checkpoint_dir.empty()) return {};
  const std::string identity =
      fs::weakly_canonical(fs::absolute(job.checkpoint_dir) / ".").native() + '\0' + job.id;
  return fmt::format("{:016x}", XXH3_64bits(identity.data(), identity.size()));
}

}  // namespace

part_store::part_store(const file_sink_options& options, const std::string& extension, const environment& job,
                       std::shared_ptr<commit_log> commits)
    : options_(options),
      extension_(extension + std::string(extension_of(options.compress))),
      instance_(job.instance),
      instances_(job.instances),
      checkpointed_(job.checkpointed),
      checkpoint_directory_(job.checkpoint_dir.empty() ? fs::path() : fs::absolute(job.checkpoint_dir)),
      notify_(job.notify),
      commits_(std::move(commits)),
      area_(root_of(options), owner_of(job), job.attempt) {}

part_store::~part_store() {
  if (directory_.empty()) return;
  if (!saved_) area_.clean(directory_);
  area_.remove_if_empty(directory_);
}

void part_store::start(const std::vector<saved_parts>& saved) {
  std::set<std::string> in_use;
  for (const saved_parts& each : saved) {
    in_use.insert(each.folder);
    generation_ = std::max(generation_, each.generation);
    has_begun_ |= each.has_begun;
    if (!each.files.empty() && !fs::exists(area_.root())) {
      throw checkpoint_error(fmt::format("the directory '{}', which held the checkpoint's output, is gone",
                                         area_.root().native()));
    }
  }
  refuse_later_output(saved);
  // Only a single file goes on in its directory: it is the leader's, and no earlier leader can be alive.
  saved_ = options_.one_file && !saved.empty();
  run_ = saved.empty() ? unique_token() : saved.front().run;
  directory_ = saved_ ? saved.front().folder : area_.make_directory_name();
  area_.enter(directory_);
  area_.sweep(in_use);
  for (std::size_t i = instance_; i < saved.size(); i += instances_) recover(saved[i]);
}

void part_store::refuse_later_output(const std::vector<saved_parts>& saved) const {
  if (options_.one_file) {
    if (has_begun_ || !fs::exists(options_.path)) return;
    if (!fs::is_regular_file(options_.path))
      throw pipeline_error("'" + options_.path + "' is not an ordinary file");
    if (!options_.overwrite) refuse_to_overwrite(options_.path, true);
    return;
  }
  if (saved.empty() || !fs::exists(area_.root())) return;
  const auto is_later = [&](const std::string& name, const saved_parts& each) {
    const std::string prefix = "part-" + each.run + "-";
    std::uint64_t after = 0;
    return name.starts_with(prefix) &&
           std::from_chars(name.data() + prefix.size(), name.data() + name.size(), after).ec == std::errc() &&
           after >= generation_;
  };
  for (auto entry = fs::recursive_directory_iterator(area_.root()); entry != fs::end(entry); ++entry) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.')) entry.disable_recursion_pending();
    if (std::ranges::any_of(saved, [&](const saved_parts& each) { return is_later(name, each); })) {
      throw checkpoint_error(
          fmt::format("'{}' was published after this checkpoint, so resuming would duplicate its rows; "
                      "remove such files, or resume from a later checkpoint",
                      entry->path().native()));
    }
  }
}

void part_store::recover(const saved_parts& saved) {
  // A savepoint's record is in the directory of the job that took it, until this job has its own.
  const fs::path record_path = checkpoint_directory_ / fs::path(saved.commit_record_path).filename();
  const bool has_record = !saved.commit_record_path.empty();
  commit_record record;
  if (has_record)
    record =
        commits_->read_record(fs::exists(record_path) ? record_path : fs::path(saved.commit_record_path));

  std::vector<staged_file> unpublished;
  std::set<std::string> staged_names;
  for (const staged_file& file : saved.files) {
    const bool goes_on = file.open && options_.one_file;
    if (!area_.is_staged(file)) {
      if (goes_on)
        throw checkpoint_error(
            fmt::format("the unfinished '{}' was published or removed after this checkpoint", options_.path));
      check_published(file, saved, record);
    } else if (goes_on) {
      area_.rewind(file);
      open_[0] = file;
    } else {
      unpublished.push_back(file.open ? area_.rewind_copy(file, directory_) : file);
      staged_names.insert(file.hidden);
    }
  }
  if (has_record && !saved.files.empty()) {
    if (record.generation < saved.generation) record = {saved.generation};
    for (const staged_file& file : saved.files) record.unpublished.erase(file.hidden);
    if (!open_.empty()) record.unpublished.insert(open_[0].hidden);
    publish_and_record(unpublished, staged_names, std::move(record), record_path);
  } else {
    area_.publish(unpublished, options_.overwrite);
  }
  area_.clean(saved.folder, open_.empty() ? "" : open_[0].hidden);
  if (saved.folder != directory_) area_.remove_if_empty(saved.folder);
}

/// For a file of a snapshot that is no longer staged.
void part_store::check_published(const staged_file& file, const saved_parts& saved,
                                 const commit_record& record) const {
  const fs::path hidden = area_.root() / file.hidden;
  const fs::path target = area_.root() / file.target;
  if (fs::exists(target)) return;
  if (saved.commit_record_path.empty()) {
    return notify_(
        fmt::format("'{}' does not exist; a checkpoint of release 0.1.0 does not show whether it was "
                    "published, so it is taken to have been removed by its reader",
                    target.native()));
  }
  // The job was killed during the commit if the file is in progress, and its directory then remains.
  const bool is_published = record.generation >= saved.generation &&
                            (!record.unpublished.contains(file.hidden) ||
                             (record.in_progress.contains(file.hidden) && fs::exists(hidden.parent_path())));
  if (is_published) return;
  throw checkpoint_error(
      fmt::format("the staged output '{}' is missing and was never published, so resuming would lose its {} "
                  "bytes; restore "
                  "it, or create '{}' as an empty file to continue without them",
                  hidden.native(), file.size, target.native()));
}

/// `staged_names` are those of `files` in the snapshot, and `record` is what holds once they are published.
void part_store::publish_and_record(const std::vector<staged_file>& files,
                                    const std::set<std::string>& staged_names, commit_record record,
                                    const fs::path& record_path) {
  record.in_progress = staged_names;
  record.unpublished.insert_range(staged_names);
  if (!files.empty()) commits_->write_record(record_path, record);
  std::exception_ptr failure;
  try {
    area_.publish(files, options_.overwrite);
  } catch (...) {
    failure = std::current_exception();
  }
  for (const std::string& name : std::exchange(record.in_progress, {})) {
    const auto is_published = [&](const staged_file& file) {
      return file.hidden == name && area_.is_published(file);
    };
    if (!failure || std::ranges::any_of(files, is_published)) record.unpublished.erase(name);
  }
  commits_->write_record(record_path, record);
  if (failure) std::rethrow_exception(failure);
}

fs::path part_store::get_record_path() const {
  return checkpoint_directory_ / fmt::format("committed-{}-{}", run_, instance_);
}

void part_store::append(part_id part, const std::string& directory, std::string bytes) {
  staged_file& file = open_[part];
  if (file.hidden.empty()) {
    file.hidden = get_staged_name(part);
    file.target = options_.one_file ? fs::path(options_.path).filename().native()
                                    : fmt::format("{}part-{}-{:06}-{}-{:06}{}", directory, run_, generation_,
                                                  instance_, part, extension_);
  }
  has_begun_ = true;
  area_.append(file, compress(std::move(bytes), options_.compress));
  if (checkpointed_) unsynced_.insert(file.hidden);
}

void part_store::close(const std::vector<part_id>& parts) {
  for (const part_id part : parts) {
    closed_.push_back(std::move(open_.extract(part).mapped()));
    closed_.back().open = false;
  }
  if (!checkpointed_) area_.publish(std::exchange(closed_, {}), options_.overwrite);
}

void part_store::add_marker(part_id part, const std::string& directory) {
  staged_file& file = open_[part] = {.hidden = get_staged_name(part),
                                     .target = directory + options_.partition_commit->file_name,
                                     .is_marker = true};
  area_.append(file, {});
  if (checkpointed_) unsynced_.insert(file.hidden);
  close({part});
}

std::string part_store::get_staged_name(part_id part) const {
  return fmt::format("{}/.{}-{}.staged", directory_, generation_, part);
}

void part_store::prepare(checkpoint_id id) {
  if (!unsynced_.empty()) unsynced_.insert(directory_);
  area_.sync_for_checkpoint(std::exchange(unsynced_, {}));
  for (staged_file& file : std::exchange(closed_, {})) prepared_.emplace(id, std::move(file));
  generation_ = std::max(generation_ + 1, id == end_of_job ? 0 : id);
}

saved_parts part_store::save() {
  saved_ = checkpointed_;
  saved_parts saved{run_, directory_, generation_, has_begun_, {}, get_record_path()};
  for (const auto& entry : prepared_) saved.files.push_back(entry.second);
  for (const auto& entry : open_) saved.files.push_back(entry.second);
  return saved;
}

void part_store::commit(checkpoint_id id) {
  std::vector<staged_file> due;
  while (!prepared_.empty() && prepared_.begin()->first <= id)
    due.push_back(std::move(prepared_.extract(prepared_.begin()).mapped()));
  if (!due.empty()) {
    const auto get_names = std::views::transform(&staged_file::hidden);
    commit_record record{generation_, closed_ | get_names | std::ranges::to<std::set>()};
    record.unpublished.insert_range(open_ | std::views::values | get_names);
    record.unpublished.insert_range(prepared_ | std::views::values | get_names);
    publish_and_record(due, due | get_names | std::ranges::to<std::set>(), std::move(record),
                       get_record_path());
  }
  if (id == end_of_job) area_.remove_if_empty(directory_);
}

}  // namespace weir::runtime
