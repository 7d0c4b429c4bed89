#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "weir/runtime/batch/batch_pool.hpp"
#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/core/option_names.hpp"
#include "weir/runtime/formats/decode_report.hpp"

// How a kind of batch meets the text formats: a column of a few hundred cells at a time, so that types are
// erased per column and the cells stay in the cache. Both interfaces are used by several threads at once.

namespace weir::runtime {

/// The cells of one column, in a table that is stored by row.
class cell_column {
 public:
  cell_column(const cell* first, std::size_t stride, std::size_t size, decode_report* report = nullptr)
      : first_(first), stride_(stride), size_(size), report_(report) {}

  std::size_t size() const { return size_; }
  const cell& operator[](std::size_t row) const { return first_[row * stride_]; }
  /// For what their conversion finds. May be null.
  decode_report* get_report() const { return report_; }

 private:
  const cell* first_;
  std::size_t stride_;
  std::size_t size_;
  decode_report* report_;
};

struct input_column {
  std::string name;
  /// If not, its cells are converted only to tell a header from data.
  bool used = true;
  /// A header need not name it; all its cells are then null.
  bool optional = false;
  bool nullable = false;
  /// Whether an empty cell is null, and an empty cell in quotes is a value.
  bool distinguishes_empty_from_null = false;
  /// Whether that holds at least in a CSV file that has a header.
  bool has_empty_null_under_header = false;
  /// If set, the column is not in the text: all its cells are what this makes of the input's name or path.
  std::function<std::optional<std::string>(std::string_view input)> from_input{};
};

/// Throws bad_value unless all rows of a batch are acceptable. The record of such a row is a bad record.
using row_check = std::function<void(const batch&)>;

/// Fills batches from cells.
class row_reader {
 public:
  row_reader(batch_type batches, std::vector<input_column> input_columns)
      : type(std::move(batches)), columns(std::move(input_columns)) {}
  row_reader(const row_reader&) = delete;
  row_reader& operator=(const row_reader&) = delete;
  virtual ~row_reader() = default;

  const batch_type type;
  /// In the order of a file without a header.
  const std::vector<input_column> columns;
  /// How messages spell the format's options.
  option_names names;
  /// May be empty.
  row_check check_rows;
  /// Whether `read_column` makes an invalid value null. CSV then does the same for missing cells.
  bool tolerates_invalid_values = false;
  /// Whether the text need not be UTF-8.
  bool accepts_binary = false;

  /// `count` rows are about to be added, from row `to.size()` on. The caller adds their times afterwards.
  virtual void begin_rows(batch& /*to*/, std::size_t /*count*/) const {}

  /// Converts those rows' cells of one used column. May throw bad_value and leave `to` half written: the
  /// caller then clears it and tries the rows one by one.
  virtual void read_column(batch& to, std::size_t column, cell_column cells) const = 0;

  /// Throws bad_value unless `value` is valid for the column, even for one that is unused or tolerates
  /// errors.
  virtual void check_cell(std::size_t column, const cell& value) const {
    const std::unique_ptr<batch> trial = type.make();
    begin_rows(*trial, 1);
    read_column(*trial, column, {&value, 0, 1});
  }

  /// If true, the decoder calls `read_record` in place of `begin_rows` and `read_column`.
  virtual bool reads_whole_records() const { return false; }

  /// Adds the rows of one record, which may be any number, and their times. `cells` has one cell for each of
  /// the `columns`, and `report` may be null. Throws as `read_column` does.
  virtual void read_record(batch& /*to*/, std::span<const cell> /*cells*/, decode_report* /*report*/) const {}
};

/// Turns batches into cells.
class row_writer {
 public:
  explicit row_writer(std::vector<std::string> names) : columns(std::move(names)) {}
  row_writer(const row_writer&) = delete;
  row_writer& operator=(const row_writer&) = delete;
  virtual ~row_writer() = default;

  const std::vector<std::string> columns;

  /// As in `input_column`, for the reader of the same type.
  virtual bool distinguishes_empty_from_null(std::size_t /*column*/) const { return false; }

  /// Whether that reader takes a null for the column's empty value, unless it finds a header.
  virtual bool reads_null_as_empty(std::size_t /*column*/) const { return false; }

  /// Adds one value for each row from `first` up to `last`.
  virtual void write_column(const batch& from, std::size_t column, std::size_t first, std::size_t last,
                            value_writer& out) const = 0;
};

}  // namespace weir::runtime
