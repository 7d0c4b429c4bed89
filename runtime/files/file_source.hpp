#pragma once

#include "weir/runtime/core/option_names.hpp"
#include "weir/runtime/formats/format.hpp"
#include "weir/runtime/graph/graph.hpp"

namespace weir::runtime {

struct file_source_options {
  /// A file, a folder, a glob, or `-` for standard input. `.gz` and `.zst` files are decompressed.
  std::string path;
  /// As iconv names it. Empty means UTF-8.
  std::string encoding{};
  std::size_t max_record_bytes = decode_limits{}.record_bytes;
  /// If set, a bad record is counted and handed to it, by one thread at a time, and the job goes on.
  std::function<void(const bad_record&)> on_bad_record{};
  /// At the end of a file, wait for it to grow, or for a new file to take its name.
  bool follow = false;
  /// The source gives the `bad_record`s instead of the good ones.
  bool only_bad_records = false;
  /// Look for new and changed files this often, until the job is stopped.
  std::optional<duration> watch_interval{};
  /// If set, the job starts without the files whose paths it turns down.
  std::function<bool(std::string_view path)> wanted{};
  /// If set, the source consists of only the files whose paths it accepts, also when it is watched.
  std::function<bool(const std::string& path)> path_filter{};
  /// The files are one log, such as a changelog: read them as one split, one after another in name order.
  bool in_name_order = false;
  option_names names{};
};

/// Each file is one ordered split, unless `in_name_order` is set. Its blocks are read and decoded on the
/// source's own threads.
node file_source_node(input_format format, file_source_options options);

}  // namespace weir::runtime
