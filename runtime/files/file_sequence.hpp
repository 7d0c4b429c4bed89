#pragma once

#include "weir/runtime/files/directory_watcher.hpp"
#include "weir/runtime/files/file_split.hpp"

namespace weir::runtime {

/// The id of the one split of a source that is read in name order. No file's id starts with `./`.
inline constexpr std::string_view file_sequence_id = "./*";

/// Opens the file with an id, as `source::open` does a split.
using file_opener =
    std::function<std::unique_ptr<file_split_reader>(const std::string& id, const split_context& context)>;

/// Reads files one after another, in name order, as one split. Its position is their `split_positions`. The
/// files are `ids` or, if the source is watched, those that arrive in `discovered`.
std::unique_ptr<split_reader> open_file_sequence(const std::vector<std::string>& ids,
                                                 std::shared_ptr<discovered_files> discovered,
                                                 file_opener open_file, const split_context& context);

}  // namespace weir::runtime
