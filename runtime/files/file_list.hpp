#pragma once

#include <atomic>
#include <map>
#include <string>

#include "weir/runtime/files/file_identity.hpp"
#include "weir/runtime/files/file_source.hpp"

namespace weir::runtime {

/// Orders names by their bytes, but runs of digits by their value, so `part-2` precedes `part-10`.
struct natural_less {
  bool operator()(std::string_view a, std::string_view b) const;
};

struct file_listing {
  /// The directory to which the ids are relative.
  std::filesystem::path base;
  /// By ids that do not depend on how the source's path is spelt.
  std::map<std::string, std::string> paths;
  /// The directories that were listed, each as it was before that.
  std::map<std::string, std::optional<file_stamp>> directories;
};

/// The files that a path, directory or glob stands for. Within a directory, names that start with `.` or `_`
/// are left out, and links are followed. Throws pipeline_error if a directory cannot be listed, or if nothing
/// has that name, unless it is a watched glob.
file_listing list_files(const file_source_options& options);

/// Whether the source's path is neither a directory nor a glob.
bool is_single_file(const file_source_options& options);

/// Whether `path` cannot be read twice: standard input, a pipe or a device.
bool is_pipe(const std::string& path);

/// Whether the source waits at the end of the file at `path`.
bool is_followed(const std::string& path, const file_source_options& options);

/// A file of a source.
struct listed_file {
  std::string path;
  /// When the job started.
  std::uint64_t size = 0;
  /// How far it has been read.
  std::shared_ptr<std::atomic<std::uint64_t>> reached;
  /// Set if the file is a rotation of that log, which the source follows too.
  std::string log_path{};
};

}  // namespace weir::runtime
