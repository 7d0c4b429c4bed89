#pragma once

#include <array>
#include <cstring>
#include <string_view>

#include "weir/runtime/codec/schema.hpp"
#include "weir/runtime/columns/block_carver.hpp"
#include "weir/runtime/columns/column.hpp"

namespace weir::runtime {

/// A byte string that takes `Size` bytes and allocates only for `Size` or more. It holds packed fields:
/// see fields.hpp.
template <std::size_t Size>
class packed {
 public:
  static constexpr std::size_t inline_capacity = Size - 1;

  packed() = default;
  explicit packed(std::string_view bytes, std::string_view more = {}) {
    char* const to = allocate(bytes.size() + more.size());
    copy_short(to, bytes.data(), bytes.size());
    copy_short(to + bytes.size(), more.data(), more.size());
  }
  /// Takes over the piece. A copy has memory of its own.
  packed(block_carver::piece bytes, std::size_t size) { hold(bytes.data, size, bytes.offset); }
  packed(const packed& other) : bytes_(other.bytes_) {
    if (other.on_heap()) std::memcpy(allocate(other.size()), other.data(), other.size());
  }
  packed(packed&& other) noexcept : bytes_(other.bytes_) { other.bytes_.back() = 0; }
  packed& operator=(const packed& other) { return *this = packed(other); }
  packed& operator=(packed&& other) noexcept {
    if (this == &other) return *this;
    release();
    bytes_ = other.bytes_;
    other.bytes_.back() = 0;
    return *this;
  }
  ~packed() { release(); }

  const char* data() const { return on_heap() ? heap().data : bytes_.data(); }
  std::size_t size() const {
    return on_heap() ? std::size_t{heap().size} : static_cast<std::size_t>(bytes_.back());
  }
  bool empty() const { return bytes_.back() == 0; }
  std::string_view view() const { return {data(), size()}; }
  operator std::string_view() const { return view(); }  // NOLINT(google-explicit-constructor)

  /// Fills an empty string. `write(char*)` may use `inline_capacity` bytes, and returns the end of those that
  /// count, or null to give up.
  template <class Write>
  [[gnu::always_inline]] bool write_inline(Write write) {
    const char* const end = write(bytes_.data());
    if (end != nullptr) bytes_.back() = static_cast<char>(end - bytes_.data());
    return end != nullptr;
  }

  friend bool operator==(const packed& a, const packed& b) { return a.view() == b.view(); }
  /// An arbitrary but fixed order. `row_order` gives SQL's.
  friend auto operator<=>(const packed& a, const packed& b) { return a.view() <=> b.view(); }

 private:
  struct heap_block {
    char* data;
    std::size_t size : 48;
    /// Zero unless it is a piece of a block.
    std::size_t offset : 16;
  };
  static constexpr char heap_marker = 127;
  static_assert(Size > sizeof(heap_block) && Size <= heap_marker);

  bool on_heap() const { return bytes_.back() == heap_marker; }
  heap_block heap() const {
    heap_block block{};
    std::memcpy(&block, bytes_.data(), sizeof block);
    return block;
  }
  char* allocate(std::size_t size) {
    if (size <= inline_capacity) {
      bytes_.back() = static_cast<char>(size);
      return bytes_.data();
    }
    char* const own = new char[size];
    hold(own, size, 0);
    return own;
  }
  void hold(char* data, std::size_t size, std::uint16_t offset) {
    const heap_block block{data, size & ((std::size_t{1} << 48U) - 1), offset};
    std::memcpy(bytes_.data(), &block, sizeof block);
    bytes_.back() = heap_marker;
  }
  void release() {
    if (!on_heap()) return;
    const heap_block block = heap();
    block.offset == 0 ? delete[] block.data
                      : block_carver::release({block.data, static_cast<std::uint16_t>(block.offset)});
  }

  /// The bytes and, last, their number; or a heap_block and the marker.
  alignas(heap_block) std::array<char, Size> bytes_{};
};

using packed_key = packed<24>;
using packed_row = packed<40>;

}  // namespace weir::runtime

template <std::size_t Size>
struct weir::codec<weir::runtime::packed<Size>> {
  static schema describe() { return {"packed fields"}; }
  static void write(byte_writer& out, const runtime::packed<Size>& fields) { out.write_text(fields); }
  static void read(byte_reader& in, runtime::packed<Size>& fields) {
    fields = runtime::packed<Size>(in.read_text());
  }
};
