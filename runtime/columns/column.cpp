#include "weir/runtime/columns/column.hpp"

#include <algorithm>

namespace weir::runtime {
namespace {

template <class T>
T* extend(buffer<T>& items, std::size_t count) {
  items.resize_for_overwrite(items.size() + count);
  return items.end() - count;
}

template <class T>
void append_all(buffer<T>& to, const buffer<T>& from) {
  std::copy(from.begin(), from.end(), extend(to, from.size()));
}

template <class T>
void gather(buffer<T>& to, const buffer<T>& from, selection rows) {
  T* next = extend(to, rows.size());
  const T* const source = from.data();
  for (const std::uint32_t row : rows) *next++ = source[row];
}

}  // namespace

sql_value column::value(std::size_t row) const {
  if (is_null(row)) return {};
  switch (kind_) {
    case storage::integer:
      return integers[row];
    case storage::wide:
      return wides[row];
    case storage::real:
      return reals[row];
    default:
      return std::string(text(row));
  }
}

void column::push_null() {
  switch (kind_) {
    case storage::integer:
      integers.push_back(0);
      break;
    case storage::wide:
      wides.push_back(0);
      break;
    case storage::real:
      reals.push_back(0);
      break;
    case storage::bytes:
      ends.push_back(bytes.size());
      break;
  }
  nulls.push_back(true);
}

void column::push_value(const sql_value& value) {
  if (runtime::is_null(value)) return push_null();
  switch (kind_) {
    case storage::integer:
      return push(std::get<std::int64_t>(value));
    case storage::wide:
      return push(std::get<int128>(value));
    case storage::real:
      return push(std::get<double>(value));
    case storage::bytes:
      return push(std::get<std::string>(value));
  }
}

void column::push_from(const column& from, std::size_t row) {
  if (from.is_null(row)) return push_null();
  switch (kind_) {
    case storage::integer:
      return push(from.integers[row]);
    case storage::wide:
      return push(from.wides[row]);
    case storage::real:
      return push(from.reals[row]);
    case storage::bytes:
      return push(from.text(row));
  }
}

void column::append(const column& from) {
  append_all(nulls, from.nulls);
  append_all(integers, from.integers);
  append_all(wides, from.wides);
  append_all(reals, from.reals);
  std::transform(from.ends.begin(), from.ends.end(), extend(ends, from.ends.size()),
                 [base = bytes.size()](std::size_t end) { return base + end; });
  append_all(bytes, from.bytes);
}

void column::append(const column& from, selection rows) {
  gather(nulls, from.nulls, rows);
  switch (kind_) {
    case storage::integer:
      return gather(integers, from.integers, rows);
    case storage::wide:
      return gather(wides, from.wides, rows);
    case storage::real:
      return gather(reals, from.reals, rows);
    case storage::bytes:
      break;
  }
  std::size_t* next_end = extend(ends, rows.size());
  std::size_t end = bytes.size();
  for (const std::uint32_t row : rows) *next_end++ = end += from.text(row).size();
  char* next = extend(bytes, end - bytes.size());
  for (const std::uint32_t row : rows) {
    const std::string_view piece = from.text(row);
    copy_short(next, piece.data(), piece.size());
    next += piece.size();
  }
}

void column::append_nulls(std::size_t count) {
  std::fill_n(extend(nulls, count), count, true);
  switch (kind_) {
    case storage::integer:
      std::fill_n(extend(integers, count), count, 0);
      break;
    case storage::wide:
      std::fill_n(extend(wides, count), count, 0);
      break;
    case storage::real:
      std::fill_n(extend(reals, count), count, 0);
      break;
    case storage::bytes:
      std::fill_n(extend(ends, count), count, bytes.size());
      break;
  }
}

void column::truncate(std::size_t size) {
  const auto cut = [size](auto& items) { items.truncate(std::min(size, items.size())); };
  cut(nulls);
  cut(integers);
  cut(wides);
  cut(reals);
  cut(ends);
  bytes.truncate(ends.empty() ? 0 : ends.back());
}

}  // namespace weir::runtime
