#pragma once

#include "weir/runtime/batch/batch_pool.hpp"
#include "weir/runtime/codec/codec.hpp"

namespace weir::runtime {

/// A batch of C++ values.
template <class T>
class record_batch final : public batch {
  static_assert(std::is_copy_constructible_v<T>,
                "records must be copyable: a stream can have several readers");

 public:
  buffer<T> records;

  static batch_type type() {
    return {[]() -> std::unique_ptr<batch> { return std::make_unique<record_batch>(); }, &codec<T>::describe,
            type_id_of<T>, sizeof(T), can_unpack};
  }

  template <class Record>
  [[gnu::always_inline]] void push(Record&& record, ticks time) {
    records.emplace_back(std::forward<Record>(record));
    times.push_back(time);
  }

  void write_rows(byte_writer& out, std::size_t first, std::size_t last) const override {
    for (std::size_t i = first; i < last; ++i) out.write(records[i]);
  }

  void unpack_rows([[maybe_unused]] byte_reader& in) override {
    if constexpr (can_unpack) records.append(size(), [&in](std::size_t) { return in.read<T>(); });
  }

 private:
  static constexpr bool can_unpack = std::default_initializable<T> && std::is_move_assignable_v<T>;

  void append_rows(batch& from, selection rows, bool may_move) override {
    T* const source = static_cast<record_batch&>(from).records.data();
    if (may_move || std::is_trivially_copyable_v<T>) {
      records.append(rows.size(),
                     [source, rows](std::size_t i) -> T&& { return std::move(source[rows[i]]); });
    } else {
      records.append(rows.size(), [source, rows](std::size_t i) -> const T& { return source[rows[i]]; });
    }
  }

  void clear_rows() override { records.clear(); }
};

template <class T>
record_batch<T>& as_records(batch& rows) {
  return static_cast<record_batch<T>&>(rows);
}

template <class T>
const record_batch<T>& as_records(const batch& rows) {
  return static_cast<const record_batch<T>&>(rows);
}

}  // namespace weir::runtime
