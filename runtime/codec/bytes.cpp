#include "weir/runtime/codec/bytes.hpp"

#include <algorithm>

#include "weir/runtime/core/buffer.hpp"
#include "weir/runtime/core/error.hpp"

namespace weir::runtime {

std::string byte_writer::take() {
  bytes_.resize(std::exchange(size_, 0));
  return std::exchange(bytes_, {});
}

void byte_writer::reserve(std::size_t size) {
  if (size <= bytes_.capacity()) return;
  std::string larger;
  larger.reserve(std::max(size, 2 * bytes_.capacity()));
  prefer_huge_pages(larger.data(), larger.capacity());
  bytes_ = std::move(larger.append(bytes_));
}

void byte_writer::grow(std::size_t extra) {
  // The capacity doubles, but small steps within it keep the zeroing in the cache.
  constexpr std::size_t largest_step = std::size_t{64} << 10U;
  const std::size_t size = size_ + extra + std::min(size_, largest_step);
  reserve(size);
  bytes_.resize(size);
}

std::uint64_t byte_reader::read_size() {
  std::uint64_t size = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(read_raw(1).front());
    size |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return size;
  }
  fail("a length is too long");
}

void byte_reader::fail(std::string_view why) {
  throw checkpoint_error("stored state is damaged: " + std::string(why));
}

const std::vector<std::size_t>* byte_reader::find_layout(type_id type) const {
  for (const auto& [changed, order] : *layouts_) {
    if (changed == type) return &order;
  }
  return nullptr;
}

}  // namespace weir::runtime
