#include "weir/api/files/sinks.hpp"

#include <filesystem>

namespace weir {
namespace detail {

text_destination::text_destination(std::string path) : files{std::move(path)} {
  std::error_code ignored;
  files.one_file = std::filesystem::path(files.path).has_extension() &&
                   !std::filesystem::is_directory(files.path, ignored);
}

runtime::node text_destination::node_for(runtime::output_format format,
                                         const runtime::column_list::builder& partitions) const {
  runtime::file_sink_options chosen = files;
  if (!partitions.names.empty()) chosen.partitions = partitions.build();
  const bool shapes_files = chosen.partitions || chosen.roll_interval ||
                            chosen.compress != compression::none ||
                            chosen.roll_bytes != runtime::file_sink_options{}.roll_bytes;
  if (shapes_files && (chosen.path == "-" || chosen.one_file)) {
    throw pipeline_error("rolling, partitions and compress need a folder, and '" + chosen.path +
                         "' is none; a single file is compressed if its name ends in .gz or .zst");
  }
  if (chosen.path == "-") return runtime::stdout_sink_node(std::move(format), {.immediate = immediate});
  if (immediate) throw pipeline_error("only standard output can be immediate");
  return runtime::file_sink_node(std::move(format), std::move(chosen));
}

runtime::output_format print_format(std::shared_ptr<const runtime::row_writer> rows) {
  if (runtime::stdout_is_terminal()) return runtime::table_output(std::move(rows));
  return runtime::csv_output(std::move(rows), {.header = csv_header::present});
}

}  // namespace detail

file_sink<detail::print_encoding> print() { return {"-", {}}; }

file_sink<detail::csv_encoding> to_csv(std::string path, csv_options options) {
  if (options.header == csv_header::detect) options.header = csv_header::present;
  return {std::move(path), {std::move(options)}};
}

file_sink<detail::json_encoding> to_json_lines(std::string path) { return {std::move(path), {}}; }

}  // namespace weir
