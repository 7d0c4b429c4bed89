#pragma once

#include "weir/runtime/files/file_workers.hpp"

namespace weir::runtime {

class file_split_reader : public split_reader {
 public:
  virtual bool is_followed() const = 0;

  /// Makes `caught_up` false until the end of the file has been reached after this call.
  virtual void recheck_end() = 0;
};

/// Reads ahead on the workers' threads. Whichever thread cuts a block off the file also decodes it, while
/// it is in that core's cache and another thread cuts the next. Null if the split is reopened and the file
/// has nothing new.
std::unique_ptr<file_split_reader> open_file_split(std::shared_ptr<file_workers> workers,
                                                   const listed_file& file, const split_context& context);

/// A split that is finished without reading anything.
std::unique_ptr<file_split_reader> make_skipped_split();

/// Whether the file at `path` has more bytes than when a reader finished at `position`. Throws
/// checkpoint_error if it was replaced.
bool has_file_grown(const std::string& path, byte_reader& position);

}  // namespace weir::runtime
