#pragma once

#include <optional>
#include <vector>

#include <caf/allowed_unsafe_message_type.hpp>

#include "weir/runtime/time/ticks.hpp"

namespace weir {

/// The message between a pipeline and your own actors. It cannot leave the process.
template <class T>
struct records {
  std::vector<T> items;
  /// Towards a pipeline only: a promise that no record at or before this time follows these.
  std::optional<timestamp> watermark{};
};

}  // namespace weir

template <class T>
struct caf::allowed_unsafe_message_type<weir::records<T>> : std::true_type {};
