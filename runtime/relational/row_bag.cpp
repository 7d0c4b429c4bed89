#include "weir/runtime/relational/row_bag.hpp"

#include <algorithm>

namespace weir::runtime::relational {

void row_bag::insert(const_iterator /*hint*/, value_type added) {
  const std::size_t position = index_ ? index_->try_emplace(added.row, size()).first->second : size();
  if (position < size()) {
    entries_[position].copies += added.copies;
  } else {
    entries_.push_back(std::move(added));
  }
}

std::size_t row_bag::position_of(const packed_row& row) {
  constexpr std::size_t most_searched = 32;
  if (!index_ && size() <= most_searched) {
    return static_cast<std::size_t>(
        std::find_if(begin(), end(), [&](const value_type& each) { return each.row == row; }) - begin());
  }
  if (!index_) {
    index_ = std::make_unique<index>();
    for (value_type& each : std::exchange(entries_, {})) insert(end(), std::move(each));
  }
  const auto found = index_->find(row);
  return found == index_->end() ? size() : found->second;
}

bool row_bag::remove(const packed_row& row) {
  const std::size_t position = position_of(row);
  if (position == size()) return false;
  if (--entries_[position].copies > 0) return true;
  std::swap(entries_[position], entries_.back());
  if (index_) {
    index_->at(entries_[position].row) = position;
    index_->erase(row);
  }
  entries_.pop_back();
  return true;
}

}  // namespace weir::runtime::relational
