#pragma once

#include "weir/api/sql/connectors/table_options.hpp"
#include "weir/runtime/files/file_sink.hpp"
#include "weir/runtime/files/file_source.hpp"

// The options of the filesystem connector, apart from its path and its format.

namespace weir::sql {

void read_file_source_options(table_options& options, const settings& configured,
                              runtime::file_source_options& source);

void read_file_sink_options(const table& of, table_options& options, const settings& configured,
                            runtime::file_sink_options& sink);

/// The function that gives a file's value of the metadata `key`, as text. An error for an unknown key ends
/// in `other_keys`.
std::function<std::optional<std::string>(std::string_view path)> get_file_metadata(
    const ast::name& key, const std::string& other_keys);

}  // namespace weir::sql
