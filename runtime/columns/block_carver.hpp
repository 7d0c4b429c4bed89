#pragma once

#include <atomic>
#include <cstdint>
#include <new>

namespace weir::runtime {

/// Cuts blocks into pieces that any thread may release. Rows that pass from one task to the next then lie
/// side by side and cost no allocation each. A block lives as long as its last piece, so state must copy.
class block_carver {
 public:
  static constexpr std::size_t largest_piece = 4096;

  struct piece {
    char* data;
    /// From the start of its block, and never zero.
    std::uint16_t offset;
  };

  block_carver() = default;
  block_carver(const block_carver&) = delete;
  block_carver& operator=(const block_carver&) = delete;
  ~block_carver() { retire(); }

  /// Where the next piece starts, with room for `size` bytes.
  char* room_for(std::size_t size) {
    if (used_ + size > block_bytes) [[unlikely]] {
      retire();
      block_ = static_cast<char*>(::operator new(block_bytes));
      ::new (block_) counter(block_bytes);
      used_ = header_bytes;
    }
    return block_ + used_;
  }

  /// Takes the first bytes of that room, at least one.
  piece cut(std::size_t size) {
    const piece made{block_ + used_, static_cast<std::uint16_t>(used_)};
    used_ += size;
    ++pieces_;
    return made;
  }

  static void release(piece gone) { let_go(gone.data - gone.offset, 1); }

 private:
  /// It starts above any number of pieces, so that cutting one need not touch it.
  using counter = std::atomic<std::size_t>;
  static constexpr std::size_t block_bytes = std::size_t{32} << 10U;
  static constexpr std::size_t header_bytes = 64;

  static void let_go(char* block, std::size_t count) {
    if (std::launder(reinterpret_cast<counter*>(block))->fetch_sub(count, std::memory_order_acq_rel) == count)
      ::operator delete(block);
  }

  void retire() {
    if (block_ != nullptr) let_go(block_, block_bytes - pieces_);
    block_ = nullptr;
    pieces_ = 0;
  }

  char* block_ = nullptr;
  std::size_t used_ = block_bytes;
  std::size_t pieces_ = 0;
};

}  // namespace weir::runtime
