#pragma once

#include <set>
#include <string>
#include <vector>

#include "weir/runtime/io/descriptor.hpp"
#include "weir/runtime/operator/stream_operator.hpp"

namespace weir::runtime {

/// The names within a checkpoint directory. Only `lock` changes it, by creating the lock file.
class checkpoint_folder {
 public:
  explicit checkpoint_folder(std::filesystem::path root) : root_(std::move(root)) {}

  const std::filesystem::path& root() const { return root_; }
  std::filesystem::path checkpoint_path(checkpoint_id id) const;
  /// An empty file which says that the commit of checkpoint `id` may have published output. It is apart
  /// from the checkpoint so that it survives any damage to that.
  std::filesystem::path output_mark(checkpoint_id id) const;
  std::filesystem::path savepoints() const { return root_ / "savepoints"; }
  /// Holds an empty file for each savepoint that another process asks for.
  std::filesystem::path requests() const { return root_ / "requests"; }
  /// Holds the files that are being written.
  std::filesystem::path unfinished() const { return root_ / "unfinished"; }

  // Newest first.
  std::vector<checkpoint_id> checkpoints() const;
  std::vector<checkpoint_id> output_marks() const;

  /// Throws checkpoint_error if the name is no plain file name, or is taken.
  void check_savepoint_name(const std::string& name) const;

  /// Throws checkpoint_error if another job has the lock. It ends with the descriptor or the process.
  descriptor lock() const;
  bool is_locked() const;

 private:
  std::filesystem::path root_;
};

/// Empty if the folder cannot be listed.
std::set<std::string> names_in(const std::filesystem::path& folder);

}  // namespace weir::runtime
