#pragma once

#include "weir/runtime/formats/rows.hpp"

namespace weir::runtime {

inline constexpr std::string_view default_null_partition_name = "__DEFAULT_PARTITION__";

/// Finds the directory of each row, such as `day=2026-06-25/origin=JFK/`, as Hive and Flink name them.
/// Whatever the values, it is one directory name per column.
class partitioner {
 public:
  partitioner(std::shared_ptr<const row_writer> columns, std::string_view null_name);

  void look_at(const batch& rows);

  /// The end of the run of rows from `first` that share its directory, or else `end`.
  std::size_t end_of_run(std::size_t first, std::size_t end) const;

  /// Throws if a value is too long for a name.
  std::string get_directory(std::size_t row) const;

 private:
  std::shared_ptr<const row_writer> columns_;
  std::string escaped_null_name_;
  std::vector<value_writer> values_;
};

/// The value of `column` in a path with such directories.
std::optional<std::string> partition_value(std::string_view path, std::string_view column,
                                           std::string_view null_name = default_null_partition_name);

}  // namespace weir::runtime
