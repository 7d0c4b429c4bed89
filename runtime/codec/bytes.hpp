#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weir/runtime/core/record.hpp"

namespace weir {

/// How a type is stored. Specialise it for a type that WEIR_RECORD cannot describe: see codec.hpp.
template <class T>
struct codec;

namespace runtime {

static_assert(std::endian::native == std::endian::little, "the stored format is little-endian");

class byte_writer {
 public:
  template <class... T>
  void write(const T&... values) {
    (codec<T>::write(*this, values), ...);
  }

  void write_raw(const void* data, std::size_t size) {
    if (size > bytes_.size() - size_) [[unlikely]]
      grow(size);
    std::memcpy(bytes_.data() + size_, data, size);
    size_ += size;
  }

  /// A count or length, in LEB128.
  void write_size(std::uint64_t size) {
    for (; size >= 0x80; size >>= 7U) write_byte(static_cast<std::uint8_t>(size | 0x80U));
    write_byte(static_cast<std::uint8_t>(size));
  }

  void write_text(std::string_view text) {
    write_size(text.size());
    if (!text.empty()) write_raw(text.data(), text.size());
  }

  /// The length and the bytes of a contiguous container of plain values.
  void write_array(const auto& items) {
    write_text({reinterpret_cast<const char*>(items.data()), items.size() * sizeof *items.data()});
  }

  std::size_t size() const { return size_; }
  std::string_view view() const { return {bytes_.data(), size_}; }
  void reserve(std::size_t size);
  void clear() { size_ = 0; }
  std::string take();

 private:
  void write_byte(std::uint8_t byte) { write_raw(&byte, 1); }
  void grow(std::size_t extra);

  std::string bytes_;
  std::size_t size_ = 0;
};

/// For each struct whose fields changed since it was stored: today's index of each stored field.
using field_layouts = std::vector<std::pair<type_id, std::vector<std::size_t>>>;

/// Reads what a byte_writer wrote. Throws checkpoint_error rather than read past the end.
class byte_reader {
 public:
  explicit byte_reader(std::string_view bytes, const field_layouts* layouts = nullptr)
      : rest_(bytes), layouts_(layouts != nullptr && !layouts->empty() ? layouts : nullptr) {}

  template <class... T>
  void read(T&... values) {
    (codec<T>::read(*this, values), ...);
  }

  template <class T>
  T read() {
    T value{};
    codec<T>::read(*this, value);
    return value;
  }

  std::string_view read_raw(std::size_t size) {
    if (size > rest_.size()) [[unlikely]]
      fail("it ends early");
    const std::string_view bytes(rest_.data(), size);
    rest_.remove_prefix(size);
    return bytes;
  }

  std::uint64_t read_size();
  std::string_view read_text() { return read_raw(read_size()); }

  /// Reads what `write_array` wrote into a `buffer`.
  void read_array(auto& items) {
    const std::string_view bytes = read_text();
    items.resize_for_overwrite(bytes.size() / sizeof *items.data());
    if (!items.empty()) std::memcpy(items.data(), bytes.data(), items.size() * sizeof *items.data());
  }

  std::string_view rest() const { return rest_; }
  bool at_end() const { return rest_.empty(); }

  /// Null when `type` is stored as it is declared today.
  const std::vector<std::size_t>* layout_of(type_id type) const {
    return layouts_ == nullptr ? nullptr : find_layout(type);
  }

  [[noreturn]] static void fail(std::string_view why);

 private:
  const std::vector<std::size_t>* find_layout(type_id type) const;

  std::string_view rest_;
  const field_layouts* layouts_;
};

}  // namespace runtime

using runtime::byte_reader;
using runtime::byte_writer;

}  // namespace weir
