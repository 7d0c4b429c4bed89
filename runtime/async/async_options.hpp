#pragma once

#include <functional>
#include <string>

#include "weir/runtime/core/error.hpp"
#include "weir/runtime/time/ticks.hpp"

namespace weir {

/// What to do when a call throws or reports a failure.
struct retry_policy {
  /// Counting the first.
  std::uint32_t attempts = 1;
  /// The pause before the second attempt. Each later one is `backoff` times as long, up to `longest_delay`.
  duration delay = std::chrono::milliseconds(100);
  double backoff = 2;
  duration longest_delay = std::chrono::seconds(10);
  /// If set, other failures are final at once.
  std::function<bool(const std::exception&)> only_if{};
};

struct async_options {
  /// The most records that one instance holds, from their first attempt until their results leave.
  std::size_t capacity = 100;
  /// For all attempts at one record together.
  duration timeout = std::chrono::seconds(30);
  /// If false, results leave as they come, but still never pass a watermark.
  bool ordered = true;
  retry_policy retry{};
};

/// The failure of a call that had no result in time.
class timeout_error : public error {
 public:
  using error::error;
};

namespace runtime {

/// Empty if the options make sense.
std::string find_mistake(const async_options& options);

}  // namespace runtime
}  // namespace weir
