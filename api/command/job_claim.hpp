#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "weir/runtime/storage/checkpoint_folder.hpp"

namespace weir::command {

/// The values that may stand for one statement in a checkpoint directory.
struct statement_fingerprint {
  std::uint64_t current = 0;
  std::uint64_t version1 = 0;

  bool matches(std::uint64_t stored) const { return stored == current || stored == version1; }
};

/// Notes in a checkpoint directory which statement it is for. Stored state alone cannot tell, as a query
/// without state fits any checkpoint of its tables.
class job_claim {
 public:
  job_claim(const std::filesystem::path& directory, statement_fingerprint statement);

  /// A statement may be edited while its job is unfinished. Throws if the directory holds the finished job of
  /// another statement, or the job of one of the `others` in the script.
  void check(std::span<const statement_fingerprint> others) const;

  /// A directory with checkpoints changes hands only once the job has added one, as it may yet be refused.
  void note_before_run() const;
  void note_after_run() const;

 private:
  void write() const;

  runtime::checkpoint_folder directory_;
  std::filesystem::path note_;
  statement_fingerprint statement_;
  std::vector<runtime::checkpoint_id> found_;
};

}  // namespace weir::command
