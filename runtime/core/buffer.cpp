#include "weir/runtime/core/buffer.hpp"

#include <cstdlib>
#include <new>

#include <sys/mman.h>

namespace weir::runtime {

constexpr std::size_t huge_page = std::size_t{2} << 20U;

void* allocate_block(std::size_t bytes) {
  constexpr std::size_t cache_line = 64;
  const bool huge = bytes >= huge_page / 2;
  const std::size_t alignment = huge ? huge_page : cache_line;
  const std::size_t rounded = (bytes + alignment - 1) / alignment * alignment;
  void* block = std::aligned_alloc(alignment, rounded);
  if (block == nullptr) throw std::bad_alloc();
  if (huge) ::madvise(block, rounded, MADV_HUGEPAGE);
  return block;
}

void prefer_huge_pages(void* start, std::size_t bytes) {
  if (std::align(huge_page, huge_page, start, bytes) != nullptr)
    ::madvise(start, bytes / huge_page * huge_page, MADV_HUGEPAGE);
}

void free_block(void* block) noexcept { std::free(block); }

}  // namespace weir::runtime
