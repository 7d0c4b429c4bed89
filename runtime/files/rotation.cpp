#include "weir/runtime/files/rotation.hpp"

#include <algorithm>
#include <charconv>
#include <thread>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "weir/runtime/core/characters.hpp"
#include "weir/runtime/core/error.hpp"
#include "weir/runtime/files/compression.hpp"
#include "weir/runtime/files/file_list.hpp"

namespace weir::runtime {
namespace {

namespace fs = std::filesystem;

struct log_file {
  fs::path path;
  file_stamp stamp;
  /// What the rotation added to the log's name, without the extension of a compression. Empty for the log.
  std::string suffix;
  bool is_compressed = false;
  /// `app.log.1` rather than `app.1.log`.
  bool starts_with_log_name = false;

  bool operator==(const log_file& other) const {
    return path == other.path && stamp.inode == other.stamp.inode;
  }
};

bool is_numbered_suffix(std::string_view suffix) {
  return suffix.size() > 1 && std::string_view("._-").contains(suffix[0]) && characters::is_digit(suffix[1]);
}

/// The number in a suffix such as `.2`. None for a date.
std::optional<int> get_rotation_index(std::string_view suffix) {
  constexpr std::size_t max_digit_count = 3;
  int index = 0;
  const bool is_index = is_numbered_suffix(suffix) && suffix.size() <= 1 + max_digit_count &&
                        std::from_chars(suffix.begin() + 1, suffix.end(), index).ptr == suffix.end();
  return is_index ? std::optional(index) : std::nullopt;
}

/// `worker-1` is more likely another log than a rotation of `worker`.
bool is_sibling_suffix(std::string_view suffix) { return get_rotation_index(suffix) && suffix[0] != '.'; }

/// Equal for the suffixes of one rotation scheme.
std::string get_suffix_pattern(std::string suffix) {
  std::erase_if(suffix, [](char character) { return characters::is_digit(character); });
  return suffix;
}

/// In nanoseconds since 1970. Appends and renames keep it. The modification time if the file system has none.
std::int64_t get_birth_time(const log_file& file) {
  struct statx status{};
  if (::statx(AT_FDCWD, file.path.c_str(), 0, STATX_BTIME, &status) != 0 ||
      (status.stx_mask & STATX_BTIME) == 0)
    return file.stamp.modification_time;
  return status.stx_btime.tv_sec * std::nano::den + status.stx_btime.tv_nsec;
}

/// Whether `file` is a rotation that was both created and written after the log had the stamp `stored`.
bool is_rotated_since(const log_file& file, const file_stamp& stored) {
  const bool is_sibling = file.starts_with_log_name && is_sibling_suffix(file.suffix);
  return stored.inode != 0 && is_numbered_suffix(file.suffix) && !is_sibling &&
         file.stamp.modification_time > stored.modification_time &&
         get_birth_time(file) > stored.modification_time;
}

/// A link into another directory, as for a container's log, has its rotations beside its target.
fs::path resolve_log_link(const fs::path& log_path) {
  const fs::path absolute = fs::absolute(log_path);
  std::error_code code;
  const fs::path target = fs::canonical(absolute, code);
  return code || fs::equivalent(target.parent_path(), absolute.parent_path(), code) ? absolute : target;
}

/// The log, if it exists, and all files that may be its rotations, in name order.
std::vector<log_file> list_log_files(const fs::path& log_path) {
  static const std::set<std::string> unsupported_compressions{".bz2", ".lz4", ".xz", ".Z", ".zip"};
  const fs::path resolved = resolve_log_link(log_path);
  const std::string log_name = resolved.filename();
  const std::string stem = resolved.stem();
  const std::string extension = resolved.extension();
  std::vector<log_file> files;
  if (const auto stamp = file_stamp::from_path(log_path)) files.push_back({log_path, *stamp, ""});
  std::error_code unlistable;
  for (const auto& entry : fs::directory_iterator(resolved.parent_path(), unlistable)) {
    const fs::path& path = entry.path();
    if (path.filename() == log_name) continue;
    const bool is_compressed =
        compression_of(path) != compression::none || unsupported_compressions.contains(path.extension());
    const std::string name = is_compressed ? path.stem() : path.filename();
    std::string suffix;
    if (name.starts_with(log_name)) {
      suffix = name == log_name ? path.extension().native() : name.substr(log_name.size());
    } else if (name.size() > log_name.size() && name.starts_with(stem) && name.ends_with(extension)) {
      suffix = name.substr(stem.size(), name.size() - log_name.size());
      if (!is_numbered_suffix(suffix)) continue;
    } else {
      continue;
    }
    std::error_code removed;
    if (const auto stamp = file_stamp::from_path(path); stamp && entry.is_regular_file(removed))
      files.push_back({path, *stamp, std::move(suffix), is_compressed, name.starts_with(log_name)});
  }
  std::ranges::sort(files, [](const log_file& a, const log_file& b) {
    return a.suffix != b.suffix ? natural_less{}(a.suffix, b.suffix) : a.path < b.path;
  });
  return files;
}

bool holds_content(const log_file& file, const file_position& position) {
  // Only a copy can lack bytes that were seen: those written between the copying and the truncation.
  if (file.suffix.empty() && file.stamp.size < position.stamp.size) return false;
  try {
    input_file opened(file.path);
    return position.identity.is_prefix_of(*decompress(opened.open_stream(), compression_of(file.path)));
  } catch (const error&) {
    // It is corrupt, unreadable or removed, and another file may match.
    return false;
  }
}

/// Whether the log starts with all of `copy`, so that it was copied but not truncated.
bool is_backup_of_log(const log_file& copy, const log_file& log) {
  try {
    input_file opened(copy.path);
    const file_identity identity = file_identity::compute(
        *decompress(opened.open_stream(), compression_of(copy.path)), file_identity::max_fully_hashed_bytes);
    return holds_content(log, {.identity = identity, .stamp = {}});
  } catch (const error&) {
    // It is being written, or was removed.
    return true;
  }
}

const log_file* find_content(const std::vector<log_file>& files, const file_position& position,
                             const std::set<std::uint64_t>& excluded_inodes) {
  std::vector<const log_file*> candidates;
  for (const log_file& file : files) {
    if (!excluded_inodes.contains(file.stamp.inode)) candidates.push_back(&file);
  }
  if (position.identity.size == 0) {
    // An empty log has no content to match. If it was rotated, it is the first rotation written since.
    std::erase_if(candidates, [&](const log_file* file) {
      if (file->suffix.empty()) return false;
      const bool is_written_since = file->starts_with_log_name && is_rotated_since(*file, position.stamp);
      return position.stamp.inode == 0 || !is_numbered_suffix(file->suffix) ||
             !(is_written_since || file->stamp.inode == position.stamp.inode);
    });
    std::ranges::sort(candidates, {}, [&](const log_file* file) {
      return std::tuple(file->suffix.empty(), file->stamp.inode != position.stamp.inode,
                        file->stamp.modification_time, -get_rotation_index(file->suffix).value_or(0));
    });
    return candidates.empty() ? nullptr : candidates.front();
  }
  // Several may match if the content was short, such as only a header.
  std::ranges::sort(candidates, {}, [&](const log_file* file) {
    return std::tuple(file->stamp.inode != position.stamp.inode, !file->suffix.empty(), file->is_compressed,
                      -file->stamp.modification_time);
  });
  const auto found =
      std::ranges::find_if(candidates, [&](const log_file* file) { return holds_content(*file, position); });
  if (found == candidates.end()) return nullptr;
  const log_file& match = **found;
  if (!match.suffix.empty() && match.stamp.inode == position.stamp.inode && !match.is_compressed)
    return &match;
  // Every later file starts with the same header, so the content is in the first rotation since.
  std::ranges::sort(candidates, {}, [](const log_file* file) {
    return std::tuple(file->stamp.modification_time, -get_rotation_index(file->suffix).value_or(0),
                      file->is_compressed);
  });
  const auto first_rotation = std::ranges::find_if(candidates, [&](const log_file* file) {
    return file->starts_with_log_name && is_rotated_since(*file, position.stamp) &&
           holds_content(*file, position) && !(match.suffix.empty() && is_backup_of_log(*file, match));
  });
  return first_rotation == candidates.end() ? &match : *first_rotation;
}

/// logrotate gives the newest file index 1. Log4j can give it the highest, which shows in the files' times.
bool do_indexes_ascend(const std::vector<log_file>& others, const log_file& current, const file_stamp& stored,
                       const std::set<std::uint64_t>& earlier_inodes) {
  const auto has_lower_index = [&](const log_file& file) {
    return natural_less{}(file.suffix, current.suffix);
  };
  for (const log_file& file : others) {
    if (earlier_inodes.contains(file.stamp.inode)) return has_lower_index(file);
  }
  if (std::ranges::any_of(others, has_lower_index)) {
    const file_stamp& reference = stored.inode != 0 || current.is_compressed ? stored : current.stamp;
    return std::ranges::any_of(others, [&](const log_file& file) {
      return has_lower_index(file) && file.stamp.modification_time < reference.modification_time;
    });
  }
  // Compression may renew the times of an old file, and a late append its modification time.
  return !others.empty() && std::ranges::all_of(others, [&](const log_file& file) {
    return (current.is_compressed || !file.is_compressed) &&
           file.stamp.modification_time > current.stamp.modification_time &&
           get_birth_time(file) >= get_birth_time(current);
  });
}

bool has_same_scheme(const log_file& a, const log_file& b) {
  return get_suffix_pattern(a.suffix) == get_suffix_pattern(b.suffix) &&
         a.starts_with_log_name == b.starts_with_log_name &&
         get_rotation_index(a.suffix).has_value() == get_rotation_index(b.suffix).has_value();
}

bool has_unsupported_compression(const log_file& file) {
  return file.is_compressed && compression_of(file.path) == compression::none;
}

/// The rotations after `current` that have its naming scheme, oldest first.
std::vector<log_file> find_later_rotations(std::vector<log_file> files, const log_file& current,
                                           const file_stamp& stored,
                                           const std::set<std::uint64_t>& earlier_inodes, bool is_resumed) {
  const std::optional<int> current_index = get_rotation_index(current.suffix);
  std::erase_if(files, [&](const log_file& file) {
    return file.suffix == current.suffix || !has_same_scheme(file, current);
  });
  // While a file is being compressed, both forms exist, and the plain one is first.
  files.erase(std::ranges::unique(files, {}, &log_file::suffix).begin(), files.end());

  const bool ascends = !current_index || do_indexes_ascend(files, current, stored, earlier_inodes);
  std::erase_if(files,
                [&](const log_file& file) { return natural_less{}(file.suffix, current.suffix) == ascends; });
  if (!ascends) std::ranges::reverse(files);
  if (!current_index) return files;

  const int step = ascends ? 1 : -1;
  int expected_index = *current_index + step;
  std::size_t contiguous_count = 0;
  for (; contiguous_count < files.size() &&
         get_rotation_index(files[contiguous_count].suffix) == expected_index;
       ++contiguous_count)
    expected_index += step;
  if (contiguous_count < files.size() || (!ascends && expected_index > 0 && (is_resumed || !files.empty()))) {
    throw data_error(fmt::format(
        "the rotated file with index {}, which follows '{}', is missing; restore it, or create an empty file "
        "with its name to continue without its lines",
        expected_index, current.path.native()));
  }
  return files;
}

void sort_by_modification_time(std::vector<log_file>& files) {
  std::ranges::stable_sort(files, {}, [](const log_file& file) {
    return std::pair(file.stamp.modification_time, -get_rotation_index(file.suffix).value_or(0));
  });
}

/// The rotations that only their times show to be later than `stored`, oldest first: those with another
/// naming scheme than `current`, such as a date with a counter, or all if `current` is null because it was
/// deleted.
std::vector<log_file> find_rotations_by_time(std::vector<log_file> files, const log_file* current,
                                             const file_stamp& stored,
                                             const std::set<std::uint64_t>& earlier_inodes) {
  std::erase_if(files, [&](const log_file& file) {
    if (!is_rotated_since(file, stored) || earlier_inodes.contains(file.stamp.inode)) return true;
    // `app-8080.log` may be another log, and `app.log.1.tmp` an incomplete file.
    constexpr std::size_t date_digit_count = 8;
    const bool has_date = file.suffix.size() - get_suffix_pattern(file.suffix).size() >= date_digit_count;
    if (!(file.starts_with_log_name || has_date) || !characters::is_digit(file.suffix.back())) return true;
    return current != nullptr && (has_same_scheme(file, *current) || is_backup_of_log(file, *current));
  });
  files.erase(std::ranges::unique(files, {}, &log_file::suffix).begin(), files.end());
  sort_by_modification_time(files);
  // The first may be `current` itself, in a form whose content cannot be compared.
  if (current == nullptr && !files.empty() && has_unsupported_compression(files.front()))
    files.erase(files.begin());
  return files;
}

/// Repeats `search` until no rotation was in progress during it. Its errors may come from a half-done one.
template <class Search>
auto search_stable_listing(const fs::path& log_path, Search search) {
  constexpr int max_attempts = 10;
  for (int attempt = 1;; ++attempt) {
    const std::vector<log_file> files = list_log_files(log_path);
    try {
      auto result = search(files);
      if (list_log_files(log_path) == files) return result;
    } catch (const error&) {
      if (attempt >= max_attempts && list_log_files(log_path) == files) throw;
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  }
}

}  // namespace

bool has_rotated_files(const fs::path& log_path) {
  return std::ranges::any_of(list_log_files(log_path), is_numbered_suffix, &log_file::suffix);
}

std::int64_t get_latest_write_time(const fs::path& log_path) {
  std::int64_t latest = 0;
  for (const log_file& file : list_log_files(log_path)) {
    if (!file.suffix.empty()) latest = std::max(latest, file.stamp.modification_time);
  }
  return latest;
}

std::optional<std::string> find_rotated_log_path(const std::string& path) {
  const std::string name =
      compression_of(path) == compression::none ? fs::path(path).filename() : fs::path(path).stem();
  const std::size_t start = name.find_last_not_of("0123456789._-T") + 1;
  const std::string_view suffix = std::string_view(name).substr(start);
  const std::size_t separator = suffix.find_first_of("._-");
  if (start == 0 || separator == std::string_view::npos || !is_numbered_suffix(suffix.substr(separator)) ||
      is_sibling_suffix(suffix.substr(separator)))
    return std::nullopt;
  return fs::path(path).replace_filename(name.substr(0, start + separator));
}

bool is_copy_of_log(const fs::path& log_path, const fs::path& rotated, const file_stamp& stored) {
  const std::optional<file_stamp> stamp = file_stamp::from_path(log_path);
  if (!stamp) return false;
  // After a rename, the log is created later than its predecessor.
  const std::int64_t log_birth_time = get_birth_time({log_path, *stamp, ""});
  return log_birth_time <= stored.modification_time && log_birth_time < get_birth_time({rotated, stored, ""});
}

std::unique_ptr<input_file> find_log_content(const fs::path& log_path, const file_position& position,
                                             const std::set<std::uint64_t>& excluded_inodes) {
  return search_stable_listing(log_path, [&](const std::vector<log_file>& files) {
    const log_file* found = find_content(files, position, excluded_inodes);
    return found == nullptr ? nullptr : std::make_unique<input_file>(found->path);
  });
}

std::vector<std::unique_ptr<input_file>> open_log_successors(const fs::path& log_path,
                                                             const file_position& position,
                                                             const std::set<std::uint64_t>& excluded_inodes,
                                                             bool is_resumed) {
  return search_stable_listing(log_path, [&](std::vector<log_file> files) {
    std::optional<log_file> log;
    if (!files.empty() && files.front().suffix.empty()) {
      log = files.front();
      files.erase(files.begin());
    }
    const log_file* current = find_content(files, position, excluded_inodes);
    std::vector<log_file> successors =
        find_rotations_by_time(files, current, position.stamp, excluded_inodes);
    std::erase_if(successors, [&](const log_file& file) {
      return log && !has_unsupported_compression(file) && is_backup_of_log(file, *log);
    });
    if (current != nullptr) {
      const bool has_several_schemes = !successors.empty();
      successors.append_range(
          find_later_rotations(files, *current, position.stamp, excluded_inodes, is_resumed));
      if (has_several_schemes) sort_by_modification_time(successors);
    }
    if (log) successors.push_back(*log);

    std::vector<std::unique_ptr<input_file>> opened;
    for (const log_file& file : successors) {
      if (file.stamp.size == 0) continue;
      if (has_unsupported_compression(file)) {
        throw data_error(
            fmt::format("the rotated file '{}' has unread lines in an unsupported compression; decompress it",
                        file.path.native()));
      }
      opened.push_back(std::make_unique<input_file>(file.path));
    }
    return opened;
  });
}

}  // namespace weir::runtime
