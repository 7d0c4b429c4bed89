#pragma once

#include <mutex>

#include "weir/runtime/files/file_source.hpp"
#include "weir/runtime/source/source.hpp"

namespace weir::runtime {

/// The files that a watcher has found for the one split of a source that is read in name order.
struct discovered_files {
  std::mutex mutex;
  std::vector<std::string> ids;
  /// Whether the files that existed at the start have been added.
  bool has_initial_files = false;
};

/// Lists a directory or glob at an interval, on a thread of its own. A new or changed file is reported once
/// it is not empty and has not changed for an interval, so that files that are copied in together are read
/// together. One that will be followed is reported at once.
///
/// If `sequence` is not null, the files go there in name order, and `poll` gives `file_sequence_id`.
std::unique_ptr<split_watcher> watch_files(const file_source_options& options,
                                           std::shared_ptr<discovered_files> sequence,
                                           std::function<void()> wake);

}  // namespace weir::runtime
