#pragma once

#include <unordered_map>
#include <vector>

#include "weir/runtime/codec/codec.hpp"
#include "weir/runtime/columns/packed.hpp"

namespace weir::runtime::relational {

/// One side's rows of one key in a join, in no order. Only a bag that is large when a row is retracted
/// builds an index and merges equal rows, so insert-only rows and small keys pay for neither.
class row_bag {
 public:
  struct value_type {
    packed_row row;
    std::uint64_t copies = 1;
    /// The other side's rows that each copy matches now.
    std::uint64_t matches = 0;
    WEIR_FIELDS(value_type, row, copies, matches)
  };
  using const_iterator = std::vector<value_type>::const_iterator;

  std::size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  value_type& operator[](std::size_t i) { return entries_[i]; }
  const_iterator begin() const { return entries_.begin(); }
  const_iterator end() const { return entries_.end(); }
  void clear() { *this = {}; }

  /// It takes a position as containers do, so that it is stored as a list.
  void insert(const_iterator /*hint*/, value_type added);

  /// Removes one copy. False if there is none, as when it has expired.
  bool remove(const packed_row& row);

 private:
  using index = std::unordered_map<packed_row, std::size_t, bytes_hash>;

  /// `size()` if it is not there.
  std::size_t position_of(const packed_row& row);

  std::vector<value_type> entries_;
  std::unique_ptr<index> index_;
};

}  // namespace weir::runtime::relational
