#pragma once

#include "weir/runtime/formats/format.hpp"
#include "weir/runtime/formats/rows.hpp"

namespace weir::runtime {

/// Some records, cut into cells.
struct cell_table {
  /// Row by row.
  buffer<cell> cells;
  /// Each row's text, without its line ending.
  buffer<std::string_view> records;
  /// For cells whose text differs from the input's.
  buffer<char> scratch;
  /// Where the first record starts as its cells see it: in the input, or in a copy.
  const char* origin = nullptr;
  /// May be null.
  decode_report* report = nullptr;
};

/// A record cannot be cut into cells.
struct bad_syntax : std::runtime_error {
  bad_syntax(const std::string& cause, std::string_view text, const char* fault = nullptr)
      : std::runtime_error(cause), record(text), at(fault) {}

  /// Decoding goes on after it and its line ending.
  std::string_view record;
  const char* at;
};

/// The part that the text formats share: it cuts records into cells, a cache-sized table at a time, and has
/// a row_reader convert the columns. Only when that fails does it go record by record to find the fault.
class cell_decoder : public decoder {
 public:
  cell_decoder(std::shared_ptr<const row_reader> rows, std::string_view input);

  text_extent decode(std::string_view text, const decode_limits& limits, batch& to,
                     std::vector<bad_record>& bad) const final;

 protected:
  /// Cuts at most `most` records from the front of `text` into `table`, which has no records and room for
  /// their cells, and returns the bytes consumed. Throws bad_syntax, which need be exact only if `most` is 1.
  virtual std::size_t scan(std::string_view text, std::size_t most, cell_table& table) const = 0;

  /// Whether a record that failed is a fault at all; if not, it counts as skipped. May add to its cause.
  virtual bool confirm(bad_record& /*bad*/) const { return true; }

  const row_reader& rows() const { return *rows_; }

  static constexpr std::size_t nowhere = ~std::size_t{0};
  /// The cells in a row, and which of them each column is. At first, the columns in the text in their order.
  std::size_t width_ = 0;
  std::vector<std::size_t> cell_of_;
  char newline_ = '\n';

 private:
  struct progress;
  std::size_t decode_rows(std::string_view text, std::size_t most, const decode_limits& limits, batch& to,
                          progress& work) const;
  cell_column get_cells(const cell_table& table, std::size_t column) const;
  void read_columns(batch& to, progress& work) const;
  void read_whole_records(batch& to, progress& work) const;
  std::size_t decode_singly(std::string_view text, const decode_limits& limits, batch& to,
                            std::vector<bad_record>& bad) const;
  bad_syntax locate(const std::string& cause, const progress& work) const;

  std::shared_ptr<const row_reader> rows_;
  /// For each column, its cell if it is nowhere in the text.
  std::vector<cell> constants_;
  std::vector<std::string> constant_texts_;
};

}  // namespace weir::runtime
