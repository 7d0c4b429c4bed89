#pragma once

#include <set>

#include "weir/runtime/files/input_file.hpp"

// Finds the files into which a log was rotated. They are in its directory, perhaps compressed, with names
// such as `app.log.1`, `app.log-20260625.gz` or `app.1.log`.

namespace weir::runtime {

bool has_rotated_files(const std::filesystem::path& log_path);

/// The latest modification time among the rotated files, or 0 if there are none.
std::int64_t get_latest_write_time(const std::filesystem::path& log_path);

/// The path of the log if `path` is named like its rotation, as `app.log.1.gz` is for `app.log`.
std::optional<std::string> find_rotated_log_path(const std::string& path);

/// Whether `rotated`, a generation that had the stamp `stored`, was copied from the present log, not renamed.
bool is_copy_of_log(const std::filesystem::path& log_path, const std::filesystem::path& rotated,
                    const file_stamp& stored);

/// Opens the file that now holds the content of `position`: the log itself or a rotated file, but none with
/// one of `excluded_inodes`. Null if there is none.
std::unique_ptr<input_file> find_log_content(const std::filesystem::path& log_path,
                                             const file_position& position,
                                             const std::set<std::uint64_t>& excluded_inodes);

/// Opens the non-empty files that followed the rotated content of `position`, oldest first and ending with
/// the log itself. Throws data_error if one of them is missing or has an unsupported compression. Names
/// that only imply a missing file, as a lone `app.log.2` does, count only if `is_resumed`.
std::vector<std::unique_ptr<input_file>> open_log_successors(const std::filesystem::path& log_path,
                                                             const file_position& position,
                                                             const std::set<std::uint64_t>& excluded_inodes,
                                                             bool is_resumed);

}  // namespace weir::runtime
