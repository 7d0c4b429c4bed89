#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

namespace weir::runtime {

/// Cache-line aligned memory. Large blocks ask for huge pages, which spare big tables most TLB misses.
void* allocate_block(std::size_t bytes);
void free_block(void* block) noexcept;

/// Asks for a cache line. Any address is fine.
[[gnu::always_inline]] inline void prefetch_line(const void* address) {
  __builtin_prefetch(address);
  // GCC takes a function that only prefetches for one with no effect, and drops the calls to it.
  asm volatile("");
}

/// The same advice for memory from elsewhere that is still to be filled. It spares most page faults.
void prefer_huge_pages(void* start, std::size_t bytes);

/// A growable array for hot loops. Unlike std::vector it can append a whole run with no check per
/// element, grows without zeroing, and holds real `bool`s.
template <class T>
class buffer {
 public:
  using value_type = T;

  buffer() = default;
  buffer(const buffer& other) {
    append(other.size_, [&](std::size_t i) -> const T& { return other[i]; });
  }
  buffer(buffer&& other) noexcept { swap(other); }
  buffer& operator=(buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~buffer() {
    clear();
    free_block(items_);
  }

  std::size_t size() const { return size_; }
  std::size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  T* data() { return items_; }
  const T* data() const { return items_; }
  T* begin() { return items_; }
  T* end() { return items_ + size_; }
  const T* begin() const { return items_; }
  const T* end() const { return items_ + size_; }
  T& operator[](std::size_t i) { return items_[i]; }
  const T& operator[](std::size_t i) const { return items_[i]; }
  T& back() { return items_[size_ - 1]; }
  const T& back() const { return items_[size_ - 1]; }

  /// The arguments must not refer into this buffer.
  template <class... Args>
  [[gnu::always_inline]] T& emplace_back(Args&&... args) {
    reserve(size_ + 1);
    T* item = ::new (static_cast<void*>(items_ + size_)) T(std::forward<Args>(args)...);
    ++size_;
    return *item;
  }
  [[gnu::always_inline]] void push_back(const T& item) { emplace_back(item); }
  [[gnu::always_inline]] void push_back(T&& item) { emplace_back(std::move(item)); }
  void pop_back() { std::destroy_at(items_ + --size_); }

  /// Appends `make(0)` to `make(count - 1)`. If one throws, those before it stay.
  template <class Make>
  void append(std::size_t count, Make make) {
    reserve(size_ + count);
    T* const first = end();
    std::size_t made = 0;
    try {
      for (; made < count; ++made) ::new (static_cast<void*>(first + made)) T(make(made));
    } catch (...) {
      size_ += made;
      throw;
    }
    size_ += count;
  }

  /// Makes `make(0)` the element at `i`, or appends it if `i` is the size.
  [[gnu::always_inline]] void put(std::size_t i, const auto& make) {
    if (i == size_) {
      append(1, make);
    } else if constexpr (std::is_trivially_destructible_v<T>) {
      // Copying a value that was just built field by field would wait for all earlier stores.
      ::new (static_cast<void*>(items_ + i)) T(make(0));
    } else {
      items_[i] = make(0);
    }
  }

  /// New elements are value-initialised.
  void resize(std::size_t size) {
    if (size <= size_) return truncate(size);
    append(size - size_, [](std::size_t) { return T(); });
  }

  /// New elements hold no value until they are written.
  void resize_for_overwrite(std::size_t size)
    requires std::is_trivially_copyable_v<T>
  {
    reserve(size);
    size_ = size;
  }

  void truncate(std::size_t size) {
    std::destroy(items_ + size, end());
    size_ = size;
  }
  void clear() { truncate(0); }

  void reserve(std::size_t capacity) {
    if (capacity > capacity_) [[unlikely]]
      grow(capacity);
  }

  void swap(buffer& other) noexcept {
    std::swap(items_, other.items_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  [[gnu::noinline]] void grow(std::size_t needed) {
    static_assert(alignof(T) <= 64, "Weir aligns records to at most 64 bytes");
    buffer larger;
    larger.capacity_ = std::max(needed, 2 * capacity_);
    larger.items_ = static_cast<T*>(allocate_block(larger.capacity_ * sizeof(T)));
    std::uninitialized_move(begin(), end(), larger.items_);
    larger.size_ = size_;
    swap(larger);
  }

  T* items_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace weir::runtime
