#pragma once

#include <set>
#include <string>
#include <vector>

#include "weir/runtime/core/record.hpp"
#include "weir/runtime/io/descriptor.hpp"

namespace weir::runtime {

/// A file on its way to its name. Both paths start at the output directory.
struct staged_file {
  std::string hidden;
  std::string target;
  /// Bytes beyond this were written after the snapshot.
  std::uint64_t size = 0;
  /// Whether more was to be written to it.
  bool open = true;
  /// A partition's success file, which may be published more than once.
  bool is_marker = false;
};
WEIR_RECORD(staged_file, hidden, target, size, open, is_marker)

/// The hidden directory `.weir-OWNER-ATTEMPT-TOKEN` in which one instance of a file sink writes, and the
/// steps that publish its files. An instance on a frozen node may wake up at any later time, so none of this
/// can harm a later attempt, or waits for an earlier one. All of it blocks.
class staging_area {
 public:
  /// `owner` is the same for every run of one sink with one checkpoint directory, and empty if no checkpoint
  /// outlives the process.
  staging_area(std::filesystem::path root, std::string owner, std::uint64_t attempt);

  /// A name for a hidden directory that no other instance has.
  std::string make_directory_name() const;

  /// Creates or takes over the hidden directory `own`. Without an owner, a lock file in it shows other jobs
  /// that the instance is alive.
  void enter(const std::string& own);

  /// Removes the hidden directories of earlier attempts that nothing can need any more: this owner's unless
  /// they are `in_use`, and those without an owner whose instance is dead.
  void sweep(const std::set<std::string>& in_use) const;

  /// Removes all files from a hidden directory except `kept`.
  void clean(const std::string& directory, const std::string& kept = {}) const;
  /// Removes a hidden directory if it has no staged files.
  void remove_if_empty(const std::string& directory);

  void append(staged_file& file, std::string_view bytes) const;
  /// Makes files or directories durable, if a checkpoint that outlives the process may refer to them.
  void sync_for_checkpoint(const std::set<std::string>& names) const;

  /// False if a snapshot's file is no longer staged. Throws if it is not as the snapshot left it.
  bool is_staged(const staged_file& file) const;
  /// Whether its target exists and has its size.
  bool is_published(const staged_file& file) const;
  /// Cuts a file back to its size in a snapshot.
  void rewind(const staged_file& file) const;
  /// Does that to a copy in `directory`, which the file's former writer cannot reach.
  staged_file rewind_copy(staged_file file, const std::string& directory) const;

  /// Renames the files to their targets, unless another instance has, and makes them durable. Throws rather
  /// than replace a file, unless told to `overwrite`.
  void publish(const std::vector<staged_file>& files, bool overwrite) const;

  const std::filesystem::path& root() const { return root_; }

 private:
  void sync_all(const std::set<std::string>& names) const;

  std::filesystem::path root_;
  std::string owner_;
  std::string attempt_;
  std::string own_directory_;
  descriptor lock_;
};

/// Only a single file of the C++ API `can_overwrite`.
[[noreturn]] void refuse_to_overwrite(const std::filesystem::path& path, bool can_overwrite);

}  // namespace weir::runtime
