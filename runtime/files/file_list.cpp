#include "weir/runtime/files/file_list.hpp"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <set>
#include <span>

#include <dirent.h>
#include <glob.h>

#include "weir/runtime/core/characters.hpp"
#include "weir/runtime/core/error.hpp"
#include "weir/runtime/files/compression.hpp"
#include "weir/runtime/files/rotation.hpp"

namespace weir::runtime {
namespace {

namespace fs = std::filesystem;

/// Removes the leading digits from `text`, and returns them without leading zeros.
std::string_view take_number(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits.substr(std::min(digits.size(), digits.find_first_not_of('0')));
}

/// A path may be removed while it is listed, and a glob may lead through a file.
bool is_listing_error(std::error_code code) {
  return code && code != std::errc::no_such_file_or_directory && code != std::errc::not_a_directory;
}

void check_listing_error(const fs::path& path, std::error_code code) {
  if (is_listing_error(code)) throw pipeline_error("cannot list '" + path.native() + "': " + code.message());
}

class file_lister {
 public:
  explicit file_lister(fs::path base) { listing.base = std::move(base); }

  void add_path(const fs::path& path) {
    std::error_code code;
    const bool is_directory = fs::is_directory(path, code);
    check_listing_error(path, code);
    if (is_directory) return add_directory(path, false);
    add_file(path);
  }

  /// False if nothing matches.
  bool add_glob(const std::string& pattern) {
    // glob(3) reports only some errors itself, and skips a directory that it may not search.
    static thread_local file_lister* current = nullptr;
    current = this;
    glob_t matches{};
    matches.gl_opendir = [](const char* path) -> void* {
      const std::optional<file_stamp> stamp = file_stamp::from_path(path);
      DIR* const directory = ::opendir(path);
      current->record_result(path, directory != nullptr ? 0 : -1);
      if (directory != nullptr) current->listing.directories[path] = stamp;
      return directory;
    };
    matches.gl_readdir = [](void* directory) { return ::readdir(static_cast<DIR*>(directory)); };
    matches.gl_closedir = [](void* directory) { ::closedir(static_cast<DIR*>(directory)); };
    matches.gl_stat = [](const char* path, struct stat* out) {
      return current->record_result(path, ::stat(path, out));
    };
    matches.gl_lstat = [](const char* path, struct stat* out) {
      return current->record_result(path, ::lstat(path, out));
    };
    const std::unique_ptr<glob_t, void (*)(glob_t*)> release(&matches, &globfree);
    const int result = ::glob(pattern.c_str(), GLOB_BRACE | GLOB_ALTDIRFUNC, nullptr, &matches);
    if (result == GLOB_NOSPACE) throw std::bad_alloc();
    check_listing_error(failed_path_, failure_);
    for (const char* match : std::span(matches.gl_pathv, matches.gl_pathc)) add_path(match);
    return result == 0;
  }

  /// These come last, so that a directory with several paths is listed only under the one without a link.
  void add_linked_directories() {
    while (!directory_links_.empty())
      add_directory(directory_links_.extract(directory_links_.begin()).value(), true);
  }

  file_listing listing;

 private:
  int record_result(const char* path, int result) {
    const std::error_code code(errno, std::generic_category());
    if (result != 0 && is_listing_error(code)) std::tie(failed_path_, failure_) = std::pair(path, code);
    return result;
  }

  void add_file(const fs::path& path) { listing.paths.emplace(path.lexically_relative(listing.base), path); }

  void add_directory(const fs::path& path, bool is_linked) {
    struct stat status{};
    const bool is_repeated = ::stat(path.c_str(), &status) == 0 &&
                             !listed_directories_.emplace(status.st_dev, status.st_ino).second;
    if (is_repeated && is_linked) return;
    listing.directories[path] = file_stamp::from_path(path);
    std::error_code code;
    const fs::directory_iterator entries(path, code);
    check_listing_error(path, code);
    for (const fs::directory_entry& entry : entries) {
      const std::string name = entry.path().filename();
      if (name.starts_with('.') || (name.starts_with('_') && !name.contains('='))) continue;
      const bool is_directory = entry.is_directory(code);
      check_listing_error(entry.path(), code);
      const bool is_link = entry.is_symlink(code);
      if (is_directory && is_link) {
        directory_links_.insert(entry.path());
      } else if (is_directory) {
        add_directory(entry.path(), is_linked);
      } else if (!name.starts_with('_') &&
                 (entry.is_regular_file(code) || (is_link && !entry.exists(code)))) {
        // A dangling link is listed, so that opening it fails.
        add_file(entry.path());
      }
    }
  }

  std::set<fs::path> directory_links_;
  /// By device and inode.
  std::set<std::pair<dev_t, ino_t>> listed_directories_;
  fs::path failed_path_;
  std::error_code failure_;
};

}  // namespace

bool natural_less::operator()(std::string_view a, std::string_view b) const {
  const bool is_bytewise_less = a < b;
  while (!a.empty() && !b.empty()) {
    if (characters::is_digit(a.front()) && characters::is_digit(b.front())) {
      const std::string_view left = take_number(a);
      const std::string_view right = take_number(b);
      if (left != right) return std::pair(left.size(), left) < std::pair(right.size(), right);
    } else if (a.front() != b.front()) {
      return a < b;
    } else {
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  // Names that differ only in leading zeros are still distinct.
  return a.empty() && b.empty() ? is_bytewise_less : a.empty();
}

file_listing list_files(const file_source_options& options) {
  const std::string& path = options.path;
  const std::size_t wildcard = path.find_first_of("*?[{");
  std::error_code code;
  const bool is_directory = fs::is_directory(path, code);
  file_lister lister(is_directory ? path : path.substr(0, path.rfind('/', wildcard) + 1));
  if (is_single_file(options)) {
    lister.listing.paths["file"] = path;
  } else if (is_directory) {
    lister.add_path(path);
  } else if (wildcard == std::string::npos) {
    throw pipeline_error("cannot read '" + path + "': " + code.message());
  } else if (!lister.add_glob(path) && !options.watch_interval) {
    throw pipeline_error("no file matches '" + path + "'");
  }
  lister.add_linked_directories();
  if (options.path_filter)
    std::erase_if(lister.listing.paths,
                  [&](const auto& entry) { return !options.path_filter(entry.second); });
  return std::move(lister.listing);
}

bool is_single_file(const file_source_options& options) {
  std::error_code ignored;
  const fs::file_status status = fs::status(options.path, ignored);
  if (options.path == "-") return true;
  if (fs::exists(status)) return !fs::is_directory(status);
  // A log does not exist between its rotation and the writer's next line.
  return options.follow && has_rotated_files(options.path);
}

bool is_pipe(const std::string& path) {
  std::error_code ignored;
  return path == "-" || fs::is_other(path, ignored);
}

bool is_followed(const std::string& path, const file_source_options& options) {
  return options.follow && compression_of(path) == compression::none && !is_pipe(path);
}

}  // namespace weir::runtime
