#include "weir/runtime/columns/fields.hpp"

#include <array>
#include <cmath>
#include <limits>

namespace weir::runtime {
namespace {

using uint128 = __uint128_t;

template <class Number>
void append_number(std::string& fields, Number number) {
  std::array<char, field_room<Number>> field{};
  fields.append(field.data(), write_field(field.data(), number) - field.data());
}

}  // namespace

char* write_field(char* to, int128 number) {
  if (const auto narrow = static_cast<std::int64_t>(number); narrow == number) return write_field(to, narrow);
  const uint128 bits = (static_cast<uint128>(number) << 1U) ^ static_cast<uint128>(number >> 127U);
  const auto size = (135 - std::countl_zero(static_cast<std::uint64_t>(bits >> 64U))) / 8;
  *to = static_cast<char>(size + 1);
  std::memcpy(to + 1, &bits, sizeof bits);
  return to + 1 + size;
}

char* write_field(char* to, double number) {
  if (std::isnan(number)) number = std::numeric_limits<double>::quiet_NaN();
  *to = 1 + sizeof number;
  std::memcpy(to + 1, &number, sizeof number);
  return to + 1 + sizeof number;
}

void append_field(std::string& fields, std::int64_t number) { append_number(fields, number); }
void append_field(std::string& fields, int128 number) { append_number(fields, number); }
void append_field(std::string& fields, double number) { append_number(fields, number); }

void append_field(std::string& fields, std::string_view text) {
  const std::size_t start = begin_field(fields);
  end_field(fields.append(text), start);
}

void end_field(std::string& fields, std::size_t start) {
  const std::uint64_t size = fields.size() - start - 1;
  fields[start] = static_cast<char>(std::min(size + 1, long_field_tag));
  if (size + 1 >= long_field_tag) fields.insert(start + 1, reinterpret_cast<const char*>(&size), sizeof size);
}

void append_field(std::string& fields, const column& from, std::size_t row) {
  if (from.is_null(row)) return append_nulls(fields);
  switch (from.stored_as()) {
    case storage::integer:
      return append_field(fields, from.integers[row]);
    case storage::wide:
      return append_field(fields, from.wides[row]);
    case storage::real:
      return append_field(fields, from.reals[row]);
    case storage::bytes:
      return append_field(fields, from.text(row));
  }
}

void append_value(std::string& fields, const sql_value& value) {
  std::visit(
      [&]<class Held>(const Held& held) {
        if constexpr (std::is_same_v<Held, std::monostate>) {
          append_nulls(fields);
        } else {
          append_field(fields, held);
        }
      },
      value);
}

int128 packed_field::wide() const {
  if (bytes_.size() <= 8) return integer();
  const uint128 bits = load(bytes_.data(), 8) | (uint128{load(bytes_.data() + 8, bytes_.size() - 8)} << 64U);
  return static_cast<int128>((bits >> 1U) ^ (0 - (bits & 1U)));
}

sql_value packed_field::value(storage kind) const {
  if (is_null()) return {};
  switch (kind) {
    case storage::integer:
      return integer();
    case storage::wide:
      return wide();
    case storage::real:
      return real();
    default:
      return std::string(bytes_);
  }
}

void packed_field::push_to(column& to) const {
  if (is_null()) return to.push_null();
  switch (to.stored_as()) {
    case storage::integer:
      return to.push(integer());
    case storage::wide:
      return to.push(wide());
    case storage::real:
      return to.push(real());
    case storage::bytes:
      return to.push(bytes_);
  }
}

void packed_field::append_to(std::string& fields) const {
  if (is_null()) return append_nulls(fields);
  append_field(fields, bytes_);
}

std::size_t count_fields(std::string_view fields) {
  std::size_t count = 0;
  for (field_reader in(fields); !in.at_end(); in.next()) ++count;
  return count;
}

std::vector<packed_field> split_fields(std::string_view fields) {
  std::vector<packed_field> all;
  for (field_reader in(fields); !in.at_end();) all.push_back(in.next());
  return all;
}

std::string join_fields(std::span<const packed_field> fields) {
  std::string joined;
  for (const packed_field& field : fields) field.append_to(joined);
  return joined;
}

[[gnu::flatten]] std::size_t unpack(std::string_view fields, std::span<column> to) {
  std::size_t count = 0;
  for (field_reader in(fields); !in.at_end(); ++count) in.next().push_to(to[count]);
  return count;
}

}  // namespace weir::runtime
