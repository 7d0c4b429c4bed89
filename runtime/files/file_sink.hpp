#pragma once

#include "weir/runtime/core/option_names.hpp"
#include "weir/runtime/files/partitioner.hpp"
#include "weir/runtime/formats/format.hpp"
#include "weir/runtime/graph/graph.hpp"

namespace weir {

enum class compression : std::uint8_t { none, gzip, zstd };

namespace runtime {

/// Marks a partition as complete with an empty file, which is published after the partition's rows.
struct partition_commit_options {
  std::string file_name = "_SUCCESS";
  duration delay{};
  /// If set, `delay` counts in event time from this time of a partition's directory; both it and the input's
  /// watermarks are in milliseconds. Otherwise it counts in processing time from the partition's first row.
  std::function<ticks(const std::string& directory)> get_partition_time{};
};

struct file_sink_options {
  /// A folder, which gets files named `part-...`; with `one_file`, the file itself.
  std::string path;
  /// Write a single file, which appears when the job ends and is compressed as its extension says.
  bool one_file = false;
  /// Whether that file may take the place of an existing one.
  bool overwrite = false;
  compression compress = compression::none;
  /// A file is closed once it holds this many bytes, before compression.
  std::uint64_t roll_bytes = std::uint64_t{128} << 20U;
  /// A file is closed at this age. None: at every checkpoint or, in a job without them, after a minute.
  std::optional<duration> roll_interval{};
  /// If set, a row goes into the subfolder `COLUMN=VALUE/...` of these columns.
  std::shared_ptr<const row_writer> partitions{};
  std::string null_partition_name{default_null_partition_name};
  /// If set, the sink has one instance, since a partition is complete only when all its rows are.
  std::optional<partition_commit_options> partition_commit{};
  /// A file is also closed when it has had no row for this long.
  std::optional<duration> inactivity_interval{};
  option_names names{};
};

struct stdout_options {
  /// Print at once, even in a job that may roll back.
  bool immediate = false;
  /// It stays open while the job runs.
  int descriptor = 1;
};

// Both give a node that lacks only its input.

/// Writes hidden files and renames them once a checkpoint covers them, so each row appears exactly once.
node file_sink_node(output_format format, file_sink_options options);

/// In a job that may roll back, text is held until a checkpoint covers it.
node stdout_sink_node(output_format format, stdout_options options = {});

bool stdout_is_terminal();

}  // namespace runtime
}  // namespace weir
