#pragma once

#include <cstring>
#include <string_view>

#include "weir/runtime/batch/batch.hpp"
#include "weir/runtime/columns/sql_value.hpp"

namespace weir::runtime {

/// memcpy without the call, for the few bytes that most SQL values have.
inline void copy_short(char* to, const char* from, std::size_t size) {
  if (size > 16) {
    std::memcpy(to, from, size);
  } else if (size >= 8) {
    std::memcpy(to, from, 8);
    std::memcpy(to + size - 8, from + size - 8, 8);
  } else if (size >= 4) {
    std::memcpy(to, from, 4);
    std::memcpy(to + size - 4, from + size - 4, 4);
  } else if (size > 0) {
    to[0] = from[0];
    to[size / 2] = from[size / 2];
    to[size - 1] = from[size - 1];
  }
}

/// The values of one SQL column. It knows their storage but not their type. A NULL reads as zero or empty.
class column {
 public:
  explicit column(storage kind = storage::integer) : kind_(kind) {}

  storage stored_as() const { return kind_; }
  std::size_t size() const { return nulls.size(); }

  bool is_null(std::size_t row) const { return nulls[row]; }
  std::string_view text(std::size_t row) const {
    const std::size_t start = row == 0 ? 0 : ends[row - 1];
    return {bytes.data() + start, ends[row] - start};
  }
  sql_value value(std::size_t row) const;

  void push_null();
  void push(std::int64_t number) { push_to(integers, number); }
  void push(int128 number) { push_to(wides, number); }
  void push(double number) { push_to(reals, number); }
  /// The text must not lie in this column.
  void push(std::string_view text) { copy_short(push_for_overwrite(text.size()), text.data(), text.size()); }
  /// Adds a value of `size` bytes and returns where to write them.
  char* push_for_overwrite(std::size_t size) {
    const std::size_t start = bytes.size();
    bytes.resize_for_overwrite(start + size);
    push_to(ends, start + size);
    return bytes.data() + start;
  }
  void push_value(const sql_value& value);
  void push_from(const column& from, std::size_t row);

  void append(const column& from);
  /// The rows may be in any order, and repeat.
  void append(const column& from, selection rows);
  void append_nulls(std::size_t count);
  void truncate(std::size_t size);
  void clear() { truncate(0); }

  /// One per row.
  buffer<bool> nulls;
  /// One per row in the buffer that the storage names. For `storage::bytes` that is `ends`.
  buffer<std::int64_t> integers;
  buffer<int128> wides;
  buffer<double> reals;
  buffer<std::size_t> ends;
  buffer<char> bytes;

 private:
  template <class T>
  void push_to(buffer<T>& values, T value) {
    values.push_back(value);
    nulls.push_back(false);
  }

  storage kind_;
};

}  // namespace weir::runtime
