#include "weir/runtime/storage/directory_store.hpp"

#include <fcntl.h>
#include <fmt/core.h>

namespace weir::runtime {
namespace {

namespace fs = std::filesystem;

void remove_quietly(const fs::path& path) {
  std::error_code ignored;
  fs::remove(path, ignored);
}

void make_durable_folder(const fs::path& folder) {
  const fs::path parent = fs::absolute(folder).parent_path();
  if (fs::is_directory(folder)) return;
  make_durable_folder(parent);
  make_folders(folder);
  sync_path(parent);
}

checkpoint_id first_of(const std::vector<checkpoint_id>& ids) { return ids.empty() ? 0 : ids.front(); }

checkpoint_file read_savepoint(const fs::path& path) {
  if (!fs::is_regular_file(path)) throw checkpoint_error("there is no savepoint '" + path.native() + "'");
  return read_checkpoint(path);
}

std::string starting_notice(const fs::path& savepoint) {
  return "starting from the savepoint '" + savepoint.native() + "'";
}

/// The files of one save. Unless it is completed, they are removed again.
class publication {
 public:
  explicit publication(fs::path workplace) : workplace_(std::move(workplace)) {}
  publication(const publication&) = delete;
  publication& operator=(const publication&) = delete;
  ~publication() {
    for (auto path = made_.rbegin(); path != made_.rend(); ++path) remove_quietly(*path);
  }

  void add_file(const fs::path& target, const checkpoint& taken, const checkpoint_history& history) {
    const fs::path draft = made_.emplace_back(workplace_ / std::to_string(taken.id));
    write_checkpoint(draft, taken, history);
    if (!rename_unless_taken(draft, target))
      throw checkpoint_error("'" + target.native() + "' exists; is another job using this directory?");
    settle(target);
  }

  void add_empty_file(const fs::path& target) {
    if (fs::exists(target)) return;
    descriptor::open(target, O_WRONLY | O_CREAT).close(target);
    settle(target);
  }

  void complete() { made_.clear(); }

 private:
  void settle(const fs::path& target) { sync_path(made_.emplace_back(target).parent_path()); }

  fs::path workplace_;
  std::vector<fs::path> made_;
};

}  // namespace

starting_point load_savepoint(const fs::path& path) {
  return {std::make_shared<const checkpoint>(read_savepoint(path).contents), starting_notice(path)};
}

directory_store::directory_store(const fs::path& root) : folder_(fs::absolute(root)) {
  make_durable_folder(folder_.root());
  lock_ = folder_.lock();
  next_id_ = std::max(first_of(folder_.checkpoints()), first_of(folder_.output_marks())) + 1;
}

directory_store::traffic directory_store::traffic_of(const checkpoint& taken) {
  traffic passed;
  for (const auto& [id, state] : taken.operators) {
    for (const state_part& part : state.parts) {
      if (state.acts_on_commit && part.counts.records_in > 0) passed[id] += part.counts.records_in;
    }
  }
  return passed;
}

std::shared_ptr<const checkpoint> directory_store::adopt(checkpoint_file file) {
  history_ = file.history;
  traffic_ = traffic_of(file.contents);
  return std::make_shared<const checkpoint>(std::move(file.contents));
}

starting_point directory_store::load_newest() {
  const checkpoint_id published = first_of(folder_.output_marks());
  std::string damage;
  for (const checkpoint_id id : folder_.checkpoints()) {
    // The checkpoint that published last may hold that output, and would deliver it once more.
    if (id < published || (id == published && !damage.empty())) break;
    try {
      auto found = adopt(read_checkpoint(folder_.checkpoint_path(id)));
      last_good_ = id;
      return {std::move(found),
              fmt::format("{}resuming from checkpoint {} in '{}'", damage, id, folder_.root().native())};
    } catch (const damage_error& failure) {
      damage += failure.what() + std::string("; ");
    }
  }
  if (damage.empty() && published == 0) return {};
  if (damage.empty()) damage = "'" + folder_.checkpoint_path(published).native() + "' is missing; ";
  throw checkpoint_error(
      damage +
      (published == 0 ? "no older checkpoint is left"
                      : "going further back could duplicate committed output") +
      ". Restore the file, choose a savepoint or an older checkpoint with --from-savepoint, or start anew "
      "with an empty checkpoint directory");
}

bool directory_store::descends_from(std::uint64_t origin) const {
  for (const checkpoint_id id : folder_.checkpoints()) {
    try {
      return read_checkpoint_head(folder_.checkpoint_path(id)).history.origin == origin;
    } catch (const damage_error&) {
      continue;
    }
  }
  return false;
}

starting_point directory_store::load_from(const std::string& savepoint) {
  const bool is_name = names_in(folder_.savepoints()).contains(savepoint);
  const fs::path path = is_name ? folder_.savepoints() / savepoint : fs::path(savepoint);
  checkpoint_file file = read_savepoint(path);
  if (descends_from(file.checksum)) {
    starting_point later = load_newest();
    later.notice += ", which follows on from the savepoint";
    return later;
  }
  // What is here belongs to a history that the job now leaves, so no run may go back to it.
  const checkpoint_id boundary = next_id_ > 1 ? next_id_ : 0;
  file.history = {.origin = file.checksum, .last_output = boundary};
  return {adopt(std::move(file)), starting_notice(path)};
}

void directory_store::begin(savepoint_handler want_savepoint) {
  make_folders(folder_.unfinished());
  for (const std::string& name : names_in(folder_.unfinished())) remove_quietly(folder_.unfinished() / name);
  // A crash may have come between a checkpoint and its mark, and this run will commit that checkpoint.
  publication mark(folder_.unfinished());
  if (history_.last_output > 0) mark.add_empty_file(folder_.output_mark(history_.last_output));
  sync_path(folder_.root());
  mark.complete();
  want_savepoint_ = std::move(want_savepoint);
  thread_.post([this] { serve_requests(); });
}

void directory_store::save(std::shared_ptr<const checkpoint> taken, std::vector<std::string> savepoints,
                           completion done) {
  thread_.post([this, taken = std::move(taken), names = std::set(savepoints.begin(), savepoints.end()),
                done = std::move(done)] {
    std::exception_ptr failure;
    try {
      write(*taken, names);
    } catch (...) {
      failure = std::make_exception_ptr(checkpoint_error(current_exception_text()));
    }
    for (const std::string& name : names) {
      if (requests_passed_on_.erase(name) > 0) remove_quietly(folder_.requests() / name);
    }
    done(failure);
    if (!failure) prune(taken->id);
  });
}

void directory_store::write(const checkpoint& taken, const std::set<std::string>& savepoints) {
  traffic passed = traffic_of(taken);
  checkpoint_history history = history_;
  if (passed != traffic_) history.last_output = taken.id;

  publication files(folder_.unfinished());
  if (!savepoints.empty()) make_durable_folder(folder_.savepoints());
  files.add_file(folder_.checkpoint_path(taken.id), taken, history);
  // Copies rather than links, so that a savepoint does not share a checkpoint's damage.
  for (const std::string& name : savepoints) files.add_file(folder_.savepoints() / name, taken, history);
  if (history.last_output == taken.id) files.add_empty_file(folder_.output_mark(taken.id));
  files.complete();
  history_ = history;
  traffic_ = std::move(passed);
}

void directory_store::prune(checkpoint_id newest) {
  const checkpoint_id previous = std::exchange(last_good_, newest);
  try {
    for (const checkpoint_id id : folder_.checkpoints()) {
      if (id < newest && id != previous) remove_quietly(folder_.checkpoint_path(id));
    }
    for (const checkpoint_id id : folder_.output_marks()) {
      if (id < history_.last_output) remove_quietly(folder_.output_mark(id));
    }
  } catch (const fs::filesystem_error&) {
    return;  // The next save reports what is wrong with the directory.
  }
}

void directory_store::serve_requests() {
  for (const std::string& name : names_in(folder_.requests())) {
    try {
      folder_.check_savepoint_name(name);
      if (!requests_passed_on_.contains(name) && want_savepoint_(name)) requests_passed_on_.insert(name);
    } catch (const std::exception&) {
      requests_passed_on_.erase(name);
      remove_quietly(folder_.requests() / name);
    }
  }
  // It polls, since inotify misses what other NFS clients write.
  thread_.post([this] { serve_requests(); }, std::chrono::milliseconds(250));
}

}  // namespace weir::runtime
