#pragma once

#include <filesystem>
#include <string>

/// What another process can do with a job's checkpoint directory.
namespace weir::runtime {

/// Has the job that is running there take a savepoint, waits for it and returns its path. Throws
/// checkpoint_error if no job is running, or if it fails or ends first.
std::filesystem::path request_savepoint(const std::filesystem::path& directory, const std::string& name);

/// Whether the newest checkpoint says so. False if there is none that can be read.
bool has_finished(const std::filesystem::path& directory);

/// A table, for people, of what a checkpoint file holds. For a directory: of its newest checkpoint, and the
/// names of its savepoints. Throws checkpoint_error if the file is damaged.
std::string describe_checkpoint(const std::filesystem::path& path);

}  // namespace weir::runtime
