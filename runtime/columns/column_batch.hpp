#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "weir/runtime/batch/batch_pool.hpp"
#include "weir/runtime/columns/column.hpp"

namespace weir::runtime {

/// What a row of a changelog does.
enum class row_kind : std::uint8_t { insert, update_before, update_after, remove };

// Two more kinds occur only between a changelog source and an upsert sink. They are not enumerators, because
// users switch over the enumeration and never receive them.

/// Deletes a row that the job has not emitted, but that the sink's table may hold.
inline constexpr row_kind unmatched_remove{4};
/// The same, for a row of which only the primary key is known.
inline constexpr row_kind key_only_remove{5};

constexpr bool is_retraction(row_kind kind) {
  return kind == row_kind::update_before || kind >= row_kind::remove;
}
constexpr bool is_unmatched(row_kind kind) { return kind > row_kind::remove; }

/// "+I", "-U", "+U" or "-D".
std::string_view row_kind_text(row_kind kind);

/// SQL rows, column by column. Whoever adds a row adds to `times`, which gives the size, and to every column.
class column_batch final : public batch {
 public:
  explicit column_batch(std::span<const sql_type> types);

  static batch_type type(std::vector<sql_type> types);

  std::vector<column> columns;
  /// Rows beyond its end are insertions, so it stays empty in an insert-only stream.
  buffer<row_kind> kinds;

  row_kind kind(std::size_t row) const { return row < kinds.size() ? kinds[row] : row_kind::insert; }
  void set_kind(std::size_t row, row_kind kind) {
    if (row >= kinds.size()) {
      if (kind == row_kind::insert) return;
      kinds.resize(row + 1);
    }
    kinds[row] = kind;
  }

  /// Adds a row from the packed fields of all its columns, which may come in two pieces.
  void push_packed(ticks time, row_kind kind, std::string_view fields, std::string_view more_fields = {});

  /// Each row is its kind and its packed fields.
  void write_rows(byte_writer& out, std::size_t first, std::size_t last) const override;
  void pack_rows(byte_writer& out) const override;
  void unpack_rows(byte_reader& in) override;

 private:
  void append_rows(batch& from, selection rows, bool may_move) override;
  void clear_rows() override;
};

/// A guess, by which batches of wide rows are kept small enough for the cache.
std::size_t likely_row_bytes(std::span<const sql_type> types);

inline column_batch& as_columns(batch& rows) { return static_cast<column_batch&>(rows); }
inline const column_batch& as_columns(const batch& rows) { return static_cast<const column_batch&>(rows); }

}  // namespace weir::runtime
