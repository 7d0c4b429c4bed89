#pragma once

#include <vector>

#include "weir/runtime/operator/stream_operator.hpp"

namespace weir::runtime {

/// One call of an operator, with everything that its outcome may depend on. It takes one round, or several
/// if the operator suspends.
struct call {
  enum class kind : std::uint8_t { open, take, tick, finish, prepare_snapshot, commit };
  kind what = kind::open;
  ticks now = 0;
  batch_ptr rows{};
  std::vector<mark> marks{};
  std::uint32_t side = 0;
  checkpoint_id checkpoint = 0;
};

}  // namespace weir::runtime
