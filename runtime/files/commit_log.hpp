#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "weir/runtime/core/record.hpp"

namespace weir::runtime {

/// What one instance of a file sink had published at its last commit. Files are named by their staged paths.
struct commit_record {
  /// Of the last snapshot before the commit. No file of a later snapshot has been published.
  std::uint64_t generation = 0;
  /// The files of that and earlier snapshots that have not been published.
  std::set<std::string> unpublished{};
  /// Those of them that were being renamed.
  std::set<std::string> in_progress{};
};
WEIR_RECORD(commit_record, generation, unpublished, in_progress)

/// Stores commit records. A reader may remove a published file, so only they tell it from a staged file that
/// was lost. A relative path, for a job without a checkpoint directory, is a key in memory. Thread-safe.
class commit_log {
 public:
  /// An empty record if there is none.
  commit_record read_record(const std::filesystem::path& path);
  void write_record(const std::filesystem::path& path, const commit_record& record);

 private:
  std::mutex mutex_;
  std::map<std::filesystem::path, commit_record> in_memory_;
};

}  // namespace weir::runtime
