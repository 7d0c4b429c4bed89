#pragma once

// Packed fields. A field is a tag and then its bytes. Tag 0 is NULL; tags up to 254 are one more than the
// number of bytes; after tag 255 that number follows as a uint64. Integers of both widths are
// zigzag-encoded, little-endian, with no zero bytes at the end. So equal values have equal bytes, a field
// can be skipped without knowing its type, and two rows are joined by joining their bytes.

#include <bit>
#include <span>
#include <string>
#include <string_view>

#include "weir/runtime/columns/column.hpp"

namespace weir::runtime {

inline constexpr std::size_t long_field_tag = 255;

/// The most bytes that `write_field` touches for a number, and for text beyond the text itself.
template <class T>
inline constexpr std::size_t field_room = 1 + sizeof(T);

/// These return the end of the field.
inline char* write_field(char* to, std::int64_t number) {
  const auto bits = (static_cast<std::uint64_t>(number) << 1U) ^ static_cast<std::uint64_t>(number >> 63U);
  const auto size = (71 - std::countl_zero(bits)) / 8;
  *to = static_cast<char>(size + 1);
  std::memcpy(to + 1, &bits, sizeof bits);
  return to + 1 + size;
}
char* write_field(char* to, int128 number);
char* write_field(char* to, double number);
inline char* write_field(char* to, std::string_view text) {
  const std::uint64_t size = text.size();
  *to++ = static_cast<char>(std::min(size + 1, long_field_tag));
  if (size + 1 >= long_field_tag) [[unlikely]] {
    std::memcpy(to, &size, sizeof size);
    to += sizeof size;
  }
  copy_short(to, text.data(), size);
  return to + size;
}

void append_field(std::string& fields, std::int64_t number);
void append_field(std::string& fields, int128 number);
void append_field(std::string& fields, double number);
void append_field(std::string& fields, std::string_view text);
void append_field(std::string& fields, const column& from, std::size_t row);
void append_value(std::string& fields, const sql_value& value);
inline void append_nulls(std::string& fields, std::size_t count = 1) { fields.append(count, '\0'); }

/// What is appended between these two becomes one field.
inline std::size_t begin_field(std::string& fields) {
  fields.push_back('\0');
  return fields.size() - 1;
}
void end_field(std::string& fields, std::size_t start);

/// One field of a packed row. NULL reads as zero or empty.
class packed_field {
 public:
  /// NULL.
  packed_field() = default;
  explicit packed_field(std::string_view bytes) : bytes_(bytes.data() == nullptr ? "" : bytes) {}

  bool is_null() const { return bytes_.data() == nullptr; }
  std::string_view text() const { return bytes_; }
  std::int64_t integer() const {
    const std::uint64_t bits = load(bytes_.data(), bytes_.size());
    return static_cast<std::int64_t>((bits >> 1U) ^ (0 - (bits & 1U)));
  }
  /// Also reads what was written as an int64.
  int128 wide() const;
  double real() const { return std::bit_cast<double>(load(bytes_.data(), bytes_.size())); }
  sql_value value(storage kind) const;

  void push_to(column& to) const;
  void append_to(std::string& fields) const;

  bool operator==(const packed_field& other) const {
    return is_null() == other.is_null() && bytes_ == other.bytes_;
  }

 private:
  /// Reads up to 8 bytes and none beyond them.
  static std::uint64_t load(const char* from, std::size_t size) {
    if (size >= 4) {
      std::uint32_t low = 0;
      std::uint32_t high = 0;
      std::memcpy(&low, from, 4);
      std::memcpy(&high, from + size - 4, 4);
      return low | (std::uint64_t{high} << (8 * (size - 4)));
    }
    const auto byte = [from](std::size_t i) { return std::uint64_t{std::uint8_t(from[i])} << (8 * i); };
    return size == 0 ? 0 : byte(0) | byte(size / 2) | byte(size - 1);
  }

  /// NULL has no address, so that a field fits two registers.
  std::string_view bytes_;
};

/// Goes through packed fields, which it trusts to be well formed.
class field_reader {
 public:
  explicit field_reader(std::string_view fields) : next_(fields.data()), end_(next_ + fields.size()) {}

  bool at_end() const { return next_ == end_; }
  std::string_view rest() const { return {next_, end_}; }

  packed_field next() {
    const std::size_t tag = static_cast<std::uint8_t>(*next_++);
    if (tag == 0) return {};
    std::uint64_t size = tag - 1;
    if (tag == long_field_tag) [[unlikely]] {
      std::memcpy(&size, next_, sizeof size);
      next_ += sizeof size;
    }
    next_ += size;
    return packed_field({next_ - size, size});
  }

  field_reader& skip(std::size_t count) {
    for (; count > 0; --count) next();
    return *this;
  }

 private:
  const char* next_;
  const char* end_;
};

inline packed_field field_at(std::string_view fields, std::size_t index) {
  return field_reader(fields).skip(index).next();
}

std::size_t count_fields(std::string_view fields);
std::vector<packed_field> split_fields(std::string_view fields);
std::string join_fields(std::span<const packed_field> fields);

/// Pushes each field to the next column, and returns how many there were.
std::size_t unpack(std::string_view fields, std::span<column> to);

}  // namespace weir::runtime
