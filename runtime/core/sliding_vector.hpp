#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace weir::runtime {

/// A vector that is cheap to shorten at the front, and far smaller than a deque when there is one per key.
template <class T>
class sliding_vector {
 public:
  using value_type = T;

  std::size_t size() const { return items_.size() - head_; }
  bool empty() const { return items_.size() == head_; }
  auto begin() { return items_.begin() + head_; }
  auto end() { return items_.end(); }
  auto begin() const { return items_.begin() + head_; }
  auto end() const { return items_.end(); }
  T& operator[](std::size_t i) { return items_[head_ + i]; }
  const T& operator[](std::size_t i) const { return items_[head_ + i]; }
  T& front() { return items_[head_]; }
  T& back() { return items_.back(); }

  void push_back(T item) { items_.push_back(std::move(item)); }
  void pop_back() { items_.pop_back(); }
  auto insert(typename std::vector<T>::const_iterator at, T item) {
    return items_.insert(at, std::move(item));
  }

  /// Removes `count` items from `index` on.
  void erase(std::size_t index, std::size_t count = 1) {
    if (index > 0) {
      items_.erase(begin() + index, begin() + index + count);
    } else if ((head_ += count) >= size()) {
      items_.erase(items_.begin(), items_.begin() + std::exchange(head_, 0));
    }
  }

  void clear() {
    items_.clear();
    head_ = 0;
  }

 private:
  std::vector<T> items_;
  std::size_t head_ = 0;
};

}  // namespace weir::runtime
