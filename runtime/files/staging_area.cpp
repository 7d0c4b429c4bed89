#include "weir/runtime/files/staging_area.hpp"

#include <cstdio>
#include <ctime>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "weir/runtime/core/error.hpp"
#include "weir/runtime/core/random.hpp"
#include "weir/runtime/io/file_lock.hpp"

namespace weir::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view staging_lock_name = ".lock";

std::string get_directory_prefix(const std::string& owner) {
  return ".weir-" + (owner.empty() ? "transient" : owner) + "-";
}

/// Attempts are written with a fixed width, so the names of one owner sort by them.
bool is_earlier(const std::string& directory, const std::string& owner, const std::string& attempt) {
  const std::string prefix = get_directory_prefix(owner);
  return directory.starts_with(prefix) && directory < prefix + attempt;
}

void remove_if_dead(const fs::path& directory) {
  std::error_code ignored;
  if (fs::is_symlink(directory, ignored)) return;
  try {
    const descriptor lock = try_lock_file(directory / staging_lock_name, lock_mode::exclusive);
    if (!lock) return;
    fs::remove_all(directory, ignored);
  } catch (const error&) {
    // It belongs to another user.
    return;
  }
  // NFS keeps a removed file in its directory while it is open.
  ::rmdir(directory.c_str());
}

/// Starts writing back each full range as the file grows, so that the final sync has little left to do.
void start_writeback(const descriptor& file, std::uint64_t old_size, std::uint64_t new_size) {
  constexpr std::uint64_t range_bytes = std::uint64_t{4} << 20U;
  const auto start = static_cast<off_t>(old_size - old_size % range_bytes);
  const auto end = static_cast<off_t>(new_size - new_size % range_bytes);
  if (end > start) ::sync_file_range(file.get(), start, end - start, SYNC_FILE_RANGE_WRITE);
}

void rename_file(const fs::path& from, const fs::path& to, bool overwrite) {
  if (!overwrite && !rename_unless_taken(from, to)) refuse_to_overwrite(to, false);
  if (overwrite && std::rename(from.c_str(), to.c_str()) != 0) throw_io_error("publish", to);
}

}  // namespace

void refuse_to_overwrite(const fs::path& path, bool can_overwrite) {
  throw pipeline_error(fmt::format("'{}' exists and is not overwritten; remove it{}", path.native(),
                                   can_overwrite ? ", or set the option overwrite" : ""));
}

staging_area::staging_area(fs::path root, std::string owner, std::uint64_t attempt)
    : root_(std::move(root)), owner_(std::move(owner)), attempt_(fmt::format("{:016x}", attempt)) {}

std::string staging_area::make_directory_name() const {
  return get_directory_prefix(owner_) + attempt_ + "-" + unique_token();
}

void staging_area::enter(const std::string& own) {
  // The entry of each directory that is created must be durable too.
  std::set<std::string> changed;
  for (fs::path path = fs::absolute(root_); !fs::exists(path); path = path.parent_path())
    changed.insert(path.parent_path());
  make_folders(root_);
  sync_all(changed);
  own_directory_ = own;
  // Until it is locked, another job may take the new directory for a dead one.
  do {
    make_folders(root_ / own);
    if (owner_.empty()) lock_ = try_lock_file(root_ / own / staging_lock_name, lock_mode::shared);
  } while (owner_.empty() && !lock_);
  sync_for_checkpoint({"."});
}

void staging_area::sweep(const std::set<std::string>& in_use) const {
  // A job with checkpoints in memory holds no locks while it rolls back, and may have other sinks here.
  const bool rolls_back = owner_.empty() && !in_use.empty();
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(root_)) {
    const std::string name = entry.path().filename();
    if (in_use.contains(name)) continue;
    if (is_earlier(name, "", attempt_)) {
      if (!rolls_back) remove_if_dead(entry.path());
    } else if (is_earlier(name, owner_, attempt_)) {
      fs::remove_all(entry.path(), ignored);
    }
  }
}

void staging_area::clean(const std::string& directory, const std::string& kept) const {
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(root_ / directory, missing)) {
    if (entry.path() != root_ / kept && entry.path().filename() != staging_lock_name)
      fs::remove(entry.path(), missing);
  }
}

void staging_area::remove_if_empty(const std::string& directory) {
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(root_ / directory, missing)) {
    if (entry.path().filename() != staging_lock_name) return;
  }
  if (directory == own_directory_) lock_ = descriptor();
  fs::remove(root_ / directory / staging_lock_name, missing);
  ::rmdir((root_ / directory).c_str());
}

void staging_area::append(staged_file& file, std::string_view bytes) const {
  // Opened anew each time, since there may be more partitions than descriptors.
  const fs::path path = root_ / file.hidden;
  descriptor out = descriptor::open(path, O_WRONLY | O_APPEND | (file.size == 0 ? O_CREAT : 0));
  write_all(out, path, bytes);
  start_writeback(out, file.size, file.size + bytes.size());
  out.close(path);
  file.size += bytes.size();
}

void staging_area::sync_for_checkpoint(const std::set<std::string>& names) const {
  if (!owner_.empty()) sync_all(names);
}

void staging_area::sync_all(const std::set<std::string>& names) const {
  // Each fsync waits for the device, so many files are synced at once with their whole file system.
  constexpr std::size_t max_fsync_count = 256;
  if (names.size() > max_fsync_count) {
    if (::syncfs(descriptor::open(root_, O_RDONLY).get()) != 0) throw_io_error("sync", root_);
    return;
  }
  for (const std::string& name : names) {
    // Some file systems cannot sync a directory.
    const descriptor file = descriptor::open(root_ / name, O_RDONLY);
    if (::fsync(file.get()) != 0 && errno != EINVAL) throw_io_error("sync", root_ / name);
  }
}

bool staging_area::is_staged(const staged_file& file) const {
  const fs::path hidden = root_ / file.hidden;
  const fs::path target = root_ / file.target;
  std::error_code absent;
  if (fs::equivalent(hidden, target, absent)) fs::remove(hidden);
  if (const std::uint64_t size = fs::file_size(hidden, absent); !absent) {
    if (size < file.size)
      throw checkpoint_error(fmt::format("the staged output '{}' was cut short", hidden.native()));
    return true;
  }
  // An empty file stands in for one that the user has given up.
  if (const std::uint64_t size = fs::file_size(target, absent); !absent && size != file.size && size != 0) {
    throw checkpoint_error(fmt::format(
        "'{}' was published or changed after this checkpoint, so resuming could duplicate its rows",
        target.native()));
  }
  return false;
}

bool staging_area::is_published(const staged_file& file) const {
  std::error_code absent;
  return fs::file_size(root_ / file.target, absent) == file.size;
}

void staging_area::rewind(const staged_file& file) const { fs::resize_file(root_ / file.hidden, file.size); }

staged_file staging_area::rewind_copy(staged_file file, const std::string& directory) const {
  const fs::path original = root_ / std::exchange(file.hidden, directory + "/." + unique_token() + ".staged");
  fs::copy_file(original, root_ / file.hidden);
  rewind(file);
  sync_for_checkpoint({file.hidden});
  return file;
}

void staging_area::publish(const std::vector<staged_file>& files, bool overwrite) const {
  std::set<std::string> unsynced;
  for (const staged_file& file : files) {
    if (owner_.empty() && fs::exists(root_ / file.hidden)) unsynced.insert(file.hidden);
  }
  sync_all(unsynced);
  std::set<std::string> changed;
  for (const staged_file& file : files) {
    fs::path directory = fs::path(file.target).parent_path();
    if (!changed.contains(directory)) make_folders(root_ / directory);
    try {
      rename_file(root_ / file.hidden, root_ / file.target, overwrite || file.is_marker);
    } catch (const error&) {
      // A node that was given up may repeat a commit, or have made it already. An open file comes as a copy.
      if (!is_published(file) || (!file.open && fs::exists(root_ / file.hidden))) throw;
      fs::remove(root_ / file.hidden);
    }
    while (changed.insert(directory).second) directory = directory.parent_path();
  }
  sync_all(changed);
}

}  // namespace weir::runtime
