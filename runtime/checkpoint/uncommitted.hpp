#pragma once

#include <deque>
#include <optional>

#include "weir/runtime/operator/stream_operator.hpp"

namespace weir::runtime {

/// Where a source or a sink stood at each checkpoint that has not been committed yet.
template <class Position>
class uncommitted {
 public:
  /// Ids must ascend.
  void note(checkpoint_id id, Position position) { positions_.emplace_back(id, std::move(position)); }

  /// Forgets the checkpoints up to `id`, and returns the position at the last of them.
  std::optional<Position> commit(checkpoint_id id) {
    std::optional<Position> reached;
    for (; !positions_.empty() && positions_.front().first <= id; positions_.pop_front())
      reached = std::move(positions_.front().second);
    return reached;
  }

 private:
  std::deque<std::pair<checkpoint_id, Position>> positions_;
};

}  // namespace weir::runtime
