#pragma once

#include "weir/runtime/files/file_source.hpp"
#include "weir/runtime/formats/csv.hpp"
#include "weir/runtime/formats/json.hpp"
#include "weir/runtime/formats/raw.hpp"
#include "weir/runtime/formats/record_rows.hpp"
#include "weir/runtime/graph/graph.hpp"

/// Sources that read files. A `path` is a file, a folder, a glob, or `-` for standard input.
namespace weir {

using runtime::csv_options;

template <class T>
class file_source {
 public:
  using record_type = T;
  /// Its batches hold records of type `T`.
  using format_maker = std::function<runtime::input_format(const runtime::record_options&)>;

  file_source(std::string path, format_maker format) : format_(std::move(format)), file_{std::move(path)} {}

  /// Such as "windows-1252" or "UTF-16", for text that is not UTF-8.
  file_source encoding(std::string name) const {
    return with(&file_source::file_, &file_options::encoding, std::move(name));
  }

  /// A number in a time field counts this unit since 1970.
  file_source epoch_unit(duration unit) const {
    return with(&file_source::records_, &runtime::record_options::epoch_unit, unit);
  }

  /// The field with this name gets the path of the record's file.
  file_source path_field(std::string name) const {
    return with(&file_source::records_, &runtime::record_options::path_field, std::move(name));
  }

  file_source max_record_bytes(std::size_t limit) const {
    return with(&file_source::file_, &file_options::max_record_bytes, limit);
  }

  /// Like `tail -F`: at the end of a file, wait for more.
  file_source follow() const { return with(&file_source::file_, &file_options::follow, true); }

  /// Also reads the files that appear later in the folder or glob, looking for them this often.
  file_source watch(duration interval) const {
    return with(&file_source::file_, &file_options::watch_interval, interval);
  }

  /// A record that cannot be read is counted and passed to `report`, instead of ending the job.
  file_source on_bad_record(std::function<void(const bad_record&)> report) const {
    return with(&file_source::file_, &file_options::on_bad_record, std::move(report));
  }

  file_source skip_bad_records() const {
    return on_bad_record([](const bad_record& /*bad*/) {});
  }

  /// A source of just the records that this one cannot read. It makes its own pass over the files.
  file_source<bad_record> bad_records() const {
    file_source<bad_record> other(file_.path, format_);
    other.file_ = file_;
    other.file_.only_bad_records = true;
    other.records_ = records_;
    return other;
  }

  const format_maker& format() const { return format_; }

  runtime::node source_node() const { return runtime::file_source_node(format_(records_), file_); }

 private:
  template <class>
  friend class file_source;
  using file_options = runtime::file_source_options;

  file_source with(auto group, auto member, auto value) const {
    file_source changed = *this;
    changed.*group.*member = std::move(value);
    return changed;
  }

  format_maker format_;
  file_options file_;
  runtime::record_options records_;
};

/// Columns are matched to fields by the header's names, or by position if there is no header.
template <class T>
file_source<T> csv(std::string path, const csv_options& options = {}) {
  return {std::move(path), [options](const runtime::record_options& records) {
            return runtime::record_csv_input(runtime::read_records<T, runtime::nesting::flat>(records),
                                             options);
          }};
}

/// One JSON object per line, or one array of objects.
template <class T>
file_source<T> json_lines(std::string path) {
  return {std::move(path), [](const runtime::record_options& records) {
            return runtime::json_input(runtime::read_records<T, runtime::nesting::nested>(records));
          }};
}

/// Each line as it is, or as one value of type `T`.
template <class T = std::string>
file_source<T> lines(std::string path) {
  return {std::move(path), [](const runtime::record_options& records) {
            return runtime::raw_input(runtime::read_records<T, runtime::nesting::flat>(records));
          }};
}

/// Each line as `decode(std::string_view)` reads it; an exception makes it a bad record. Several threads
/// call the function at once, and may pass it a line twice.
template <class Decode, class T = std::decay_t<std::invoke_result_t<const Decode&, std::string_view>>>
file_source<T> lines(std::string path, Decode decode) {
  static_assert(!std::is_same_v<T, std::string_view>,
                "a view of the line would dangle: return a std::string");
  return {std::move(path), [decode](const runtime::record_options& /*records*/) {
            return runtime::raw_input(runtime::decode_records<T>(decode));
          }};
}

}  // namespace weir
