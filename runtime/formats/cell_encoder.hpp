#pragma once

#include "weir/runtime/formats/format.hpp"
#include "weir/runtime/formats/rows.hpp"

namespace weir::runtime {

/// The part that the text encoders share: a row_writer turns a few hundred rows at a time into cells.
class cell_encoder : public encoder {
 public:
  explicit cell_encoder(std::shared_ptr<const row_writer> rows)
      : columns_(rows->columns.size()), rows_(std::move(rows)) {}

  void encode(const batch& rows, std::size_t first, std::size_t last, std::string& out) final {
    constexpr std::size_t rows_in_cache = 256;
    for (; first < last; first += rows_in_cache) {
      const std::size_t count = std::min(rows_in_cache, last - first);
      for (std::size_t i = 0; i < columns_.size(); ++i) {
        columns_[i].clear();
        rows_->write_column(rows, i, first, first + count, columns_[i]);
      }
      write_rows(count, out);
    }
  }

 protected:
  /// Appends the `count` rows that `columns_` holds.
  virtual void write_rows(std::size_t count, std::string& out) = 0;

  const row_writer& get_row_writer() const { return *rows_; }
  const std::vector<std::string>& names() const { return rows_->columns; }

  std::vector<value_writer> columns_;

 private:
  std::shared_ptr<const row_writer> rows_;
};

}  // namespace weir::runtime
