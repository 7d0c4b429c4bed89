#pragma once

#include <cstdint>

#include "weir/runtime/core/buffer.hpp"

namespace weir::runtime {

/// Values under small ids that stay valid until they are released, and are then used again.
template <class T>
class slab {
 public:
  /// The value is made in place from its members.
  std::uint32_t add(auto&&... members) {
    const auto make = [&](std::size_t /*offset*/) { return T{std::forward<decltype(members)>(members)...}; };
    if (free_.empty()) {
      values_.append(1, make);
      return static_cast<std::uint32_t>(values_.size() - 1);
    }
    const std::uint32_t id = free_.back();
    free_.pop_back();
    values_.put(id, make);
    // The next record will go to a place that has long left the cache.
    if (free_.size() > 8) prefetch(free_[free_.size() - 8]);
    return id;
  }

  T release(std::uint32_t id) {
    free_.push_back(id);
    return std::move(values_[id]);
  }

  T& operator[](std::uint32_t id) { return values_[id]; }
  const T& operator[](std::uint32_t id) const { return values_[id]; }
  /// Any id is fine here.
  void prefetch(std::uint32_t id) const { prefetch_line(values_.data() + (id < values_.size() ? id : 0)); }
  std::size_t size() const { return values_.size() - free_.size(); }

 private:
  buffer<T> values_;
  buffer<std::uint32_t> free_;
};

}  // namespace weir::runtime
