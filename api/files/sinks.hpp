#pragma once

#include "weir/runtime/files/file_sink.hpp"
#include "weir/runtime/formats/csv.hpp"
#include "weir/runtime/formats/json.hpp"
#include "weir/runtime/formats/raw.hpp"
#include "weir/runtime/formats/record_rows.hpp"
#include "weir/runtime/formats/table.hpp"

/// Sinks that write text. A `path` is `-` for standard output, a single file if it has an extension, and
/// otherwise a folder of files that roll.
namespace weir {

using runtime::csv_options;

namespace detail {

/// All of a text sink's settings that do not depend on types.
struct text_destination {
  explicit text_destination(std::string path);
  runtime::node node_for(runtime::output_format format,
                         const runtime::column_list::builder& partitions) const;

  runtime::file_sink_options files;
  bool immediate = false;
};

struct csv_encoding {
  csv_options options;

  template <class T>
  runtime::output_format format() const {
    return runtime::csv_output(runtime::write_records<T, runtime::nesting::flat>(), options);
  }
};

struct json_encoding {
  template <class T>
  runtime::output_format format() const {
    return runtime::json_output(runtime::write_records<T, runtime::nesting::nested>());
  }
};

template <class Encode>
struct line_encoding {
  Encode encode;
  bool requires_single_lines = false;

  template <class T>
  runtime::output_format format() const {
    runtime::column_list::builder line;
    line.add<T>("line", encode);
    return runtime::raw_output(line.build(), requires_single_lines);
  }
};

runtime::output_format print_format(std::shared_ptr<const runtime::row_writer> rows);

struct print_encoding {
  template <class T>
  runtime::output_format format() const {
    return print_format(runtime::write_records<T, runtime::nesting::flat>());
  }
};

}  // namespace detail

/// An `Encoding` has `runtime::output_format format<T>() const`.
template <class Encoding, class... PartitionOf>
class file_sink {
 public:
  file_sink(std::string path, Encoding encoding) : to_(std::move(path)), encoding_(std::move(encoding)) {}

  /// Closes a file once it holds this many bytes.
  file_sink roll_bytes(std::uint64_t bytes) const {
    return with(&runtime::file_sink_options::roll_bytes, bytes);
  }

  /// Closes a file at this age, rather than at every checkpoint.
  file_sink roll_interval(duration age) const {
    return with(&runtime::file_sink_options::roll_interval, age);
  }

  file_sink compress(compression method) const { return with(&runtime::file_sink_options::compress, method); }

  /// Lets a single file take the place of one that exists.
  file_sink overwrite() const { return with(&runtime::file_sink_options::overwrite, true); }

  /// In a supervised job, prints at once rather than after the checkpoint; a rollback then repeats lines.
  file_sink immediate() const {
    file_sink changed = *this;
    changed.to_.immediate = true;
    return changed;
  }

  /// Puts each record in the subfolder `name=VALUE`, where `value_of` is a member pointer or a function.
  template <class ValueOf>
  file_sink<Encoding, PartitionOf..., ValueOf> partition_by(std::string name, ValueOf value_of) const {
    return {to_, encoding_,
            std::tuple_cat(partitions_, std::make_tuple(std::pair(std::move(name), std::move(value_of))))};
  }

  template <class T>
  runtime::node sink_node() const {
    runtime::column_list::builder columns;
    std::apply([&](const auto&... each) { (columns.add<T>(each.first, each.second), ...); }, partitions_);
    return to_.node_for(encoding_.template format<T>(), columns);
  }

 private:
  template <class, class...>
  friend class file_sink;
  using partition_list = std::tuple<std::pair<std::string, PartitionOf>...>;

  file_sink(detail::text_destination to, Encoding encoding, partition_list partitions)
      : to_(std::move(to)), encoding_(std::move(encoding)), partitions_(std::move(partitions)) {}

  file_sink with(auto member, auto value) const {
    file_sink changed = *this;
    changed.to_.files.*member = value;
    return changed;
  }

  detail::text_destination to_;
  Encoding encoding_;
  partition_list partitions_;
};

/// To standard output: an aligned table on a terminal, and otherwise CSV with a header.
file_sink<detail::print_encoding> print();

/// With a header in each file, unless the options say `csv_header::absent`.
file_sink<detail::csv_encoding> to_csv(std::string path = "-", csv_options options = {});

file_sink<detail::json_encoding> to_json_lines(std::string path = "-");

/// One line per record: the record itself, or what `encode(record)` returns. Several threads may call the
/// function at once.
template <class Encode = std::identity>
file_sink<detail::line_encoding<Encode>> to_lines(std::string path = "-", Encode encode = {}) {
  const bool is_file = path != "-";
  return {std::move(path), {std::move(encode), is_file}};
}

}  // namespace weir
