#pragma once

#include <filesystem>

#include "weir/runtime/checkpoint/checkpoint.hpp"
#include "weir/runtime/core/error.hpp"

/// One checkpoint as one file. docs/checkpoint-format.md gives the layout.
namespace weir::runtime {

/// A file is not what was written, as opposed to being unreadable or too new.
class damage_error : public checkpoint_error {
 public:
  using checkpoint_error::checkpoint_error;
};

/// What a file says about the checkpoints before it.
struct checkpoint_history {
  /// The `checksum` of the savepoint that the job started from; 0 if there was none.
  std::uint64_t origin = 0;
  /// The last checkpoint, up to this one, whose commit had an effect outside the job; 0 if none had.
  checkpoint_id last_output = 0;
};

struct checkpoint_file {
  checkpoint contents;
  checkpoint_history history;
  /// Of all that the file holds.
  std::uint64_t checksum = 0;
};

/// Creates the file, which must not exist, and syncs it.
void write_checkpoint(const std::filesystem::path& path, const checkpoint& contents,
                      const checkpoint_history& history);

/// Checks every byte.
checkpoint_file read_checkpoint(const std::filesystem::path& path);

/// The same without the operators.
checkpoint_file read_checkpoint_head(const std::filesystem::path& path);

}  // namespace weir::runtime
