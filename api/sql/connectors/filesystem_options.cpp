#include "weir/api/sql/connectors/filesystem_options.hpp"

#include <algorithm>
#include <filesystem>
#include <ranges>

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "weir/runtime/expressions/date_parser.hpp"
#include "weir/runtime/files/file_identity.hpp"
#include "weir/runtime/files/partitioner.hpp"
#include "weir/runtime/regex/java_regex.hpp"

namespace weir::sql {
namespace {

std::filesystem::path make_absolute_path(std::string_view path) {
  return std::filesystem::absolute(path).lexically_normal();
}

/// Constructs a `T` from an option's value, and reports an error at its position.
template <class T>
T construct_from_option(const ast::name& value, auto... rest) {
  try {
    return T(value.text, rest...);
  } catch (const error& cause) {
    fail(value.at, cause.what());
  }
}

std::string read_file_name(const ast::name& value) {
  if (value.text.empty() || value.text.contains('/') || value.text == "." || value.text == "..")
    fail(value.at, "'" + value.text + "' is not a valid file name");
  return value.text;
}

/// As in Flink, the pattern selects a file by its absolute path or by that of a directory below `root`.
std::function<bool(const std::string&)> make_path_filter(const ast::name& pattern, const std::string& root) {
  return [regex = construct_from_option<runtime::java_regex>(pattern),
          root_size = make_absolute_path(root + "/").parent_path().native().size()](const std::string& file) {
    std::filesystem::path path = make_absolute_path(file);
    while (!regex.matches(path.native())) {
      path = path.parent_path();
      if (path.native().size() < root_size || !path.has_relative_path()) return false;
    }
    return true;
  };
}

/// Returns the function that gives the time of a partition's directory, in milliseconds since 1970.
std::function<runtime::ticks(const std::string&)> read_time_extractor(const table& of,
                                                                      table_options& options) {
  if (const ast::name* kind = options.find("partition.time-extractor.kind");
      kind != nullptr && kind->text != "default")
    refuse(kind->at, "a 'partition.time-extractor.kind' other than 'default'");
  std::vector<std::string> columns;
  for (const ast::name& column : of.partitioned_by) columns.push_back(column.text);
  std::string pattern = options.text("partition.time-extractor.timestamp-pattern");
  if (pattern.empty() && !columns.empty()) pattern = "$" + columns.front();
  // One name may be the start of another.
  std::ranges::sort(columns, std::greater{});

  std::optional<runtime::functions::date_parser> parser;
  if (const ast::name* format = options.find("partition.time-extractor.timestamp-formatter")) {
    parser = construct_from_option<runtime::functions::date_parser>(
        *format, runtime::functions::date_dialect::date_time_formatter);
  }
  const auto zone =
      options.get("sink.partition-commit.watermark-time-zone", runtime::session_zone(),
                  [](const ast::name& name) { return construct_from_option<runtime::session_zone>(name); });
  return [columns, pattern, parser, zone](const std::string& directory) {
    std::string text = pattern;
    for (const std::string& column : columns)
      boost::replace_all(text, "$" + column, runtime::partition_value(directory, column).value_or(""));
    const std::optional<runtime::date_time> time =
        parser ? parser->parse(text) : runtime::parse_date_time(text);
    if (!time) {
      throw data_error("the partition '" + directory + "' has the time '" + text +
                       "', which is not a timestamp; check 'partition.time-extractor.timestamp-pattern' and "
                       "'partition.time-extractor.timestamp-formatter'");
    }
    return (time->seconds - zone.offset_at_local(time->seconds)) * std::milli::den +
           time->nanos / std::micro::den;
  };
}

std::optional<runtime::partition_commit_options> read_partition_commit(const table& of,
                                                                       table_options& options) {
  for (const std::string key : {"partition.time-extractor.class", "sink.partition-commit.policy.class",
                                "sink.partition-commit.policy.class.parameters"}) {
    if (const ast::name* value = options.find(key))
      refuse(value->at, "the option '" + key + "', which is for a Java class,");
  }
  runtime::partition_commit_options commit;
  commit.file_name = options.get("sink.partition-commit.success-file.name", commit.file_name, read_file_name);
  commit.delay = options.get("sink.partition-commit.delay", commit.delay, duration_of);
  auto extract_time = read_time_extractor(of, options);
  if (options.get("sink.partition-commit.trigger", false, choice_of,
                  std::vector<std::string>{"process-time", "partition-time"}))
    commit.get_partition_time = std::move(extract_time);

  const ast::name* kinds = options.find("sink.partition-commit.policy.kind");
  if (kinds == nullptr) return std::nullopt;
  for (const auto part : std::views::split(kinds->text, ',')) {
    const std::string kind = boost::trim_copy(std::string(std::string_view(part)));
    if (kind != "success-file") refuse(kinds->at, "the 'sink.partition-commit.policy.kind' '" + kind + "'");
  }
  return of.partitioned_by.empty() ? std::nullopt : std::optional(commit);
}

}  // namespace

void read_file_source_options(table_options& options, const settings& configured,
                              runtime::file_source_options& source) {
  source.names = runtime::option_names::for_sql();
  source.encoding = options.text("encoding");
  source.follow = options.get("follow", false, boolean_of);
  source.watch_interval = options.get("source.monitor-interval", source.watch_interval, duration_of);
  source.max_record_bytes = options.get("max-record-bytes", source.max_record_bytes, bytes_of);
  if (const ast::name* pattern = options.find("source.path.regex-pattern"))
    source.path_filter = make_path_filter(*pattern, source.path);
  options.ignore_tuning_options(configured, {"source.report-statistics"});
}

void read_file_sink_options(const table& of, table_options& options, const settings& configured,
                            runtime::file_sink_options& sink) {
  sink.names = runtime::option_names::for_sql();
  sink.compress = options.get("sink.compression", compression::none, choice_of,
                              std::vector<std::string>{"none", "gzip", "zstd"});
  sink.roll_bytes = options.get("sink.rolling-policy.file-size", sink.roll_bytes, bytes_of);
  sink.roll_interval = options.get("sink.rolling-policy.rollover-interval", sink.roll_interval, duration_of);
  sink.inactivity_interval =
      options.get("sink.rolling-policy.inactivity-interval", sink.inactivity_interval, duration_of);
  sink.null_partition_name = options.get("partition.default-name", sink.null_partition_name, read_file_name);
  sink.partition_commit = read_partition_commit(of, options);
  options.ignore_tuning_options(
      configured, {"auto-compaction", "compaction.file-size", "compaction.parallelism", "sink.parallelism",
                   "sink.rolling-policy.check-interval", "sink.shuffle-by-partition.enable"});
}

std::function<std::optional<std::string>(std::string_view)> get_file_metadata(const ast::name& key,
                                                                              const std::string& other_keys) {
  using runtime::file_stamp;
  if (key.text == "file.path") return [](std::string_view path) { return make_absolute_path(path).string(); };
  if (key.text == "file.name")
    return [](std::string_view path) { return std::filesystem::path(path).filename().string(); };
  if (key.text == "file.size") {
    return [](std::string_view path) {
      return file_stamp::from_path(path).transform(
          [](const file_stamp& stamp) { return std::to_string(stamp.size); });
    };
  }
  if (key.text == "file.modification-time") {
    return [](std::string_view path) {
      return file_stamp::from_path(path).transform([](const file_stamp& stamp) {
        const std::chrono::nanoseconds since_epoch(stamp.modification_time);
        return runtime::format_timestamp(timestamp(floor<std::chrono::milliseconds>(since_epoch))) + "Z";
      });
    };
  }
  fail(key.at, "a file has no metadata '" + key.text +
                   "'; it has file.path, file.name, file.size and file.modification-time" + other_keys);
}

}  // namespace weir::sql
