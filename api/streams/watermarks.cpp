#include "weir/api/streams/watermarks.hpp"

namespace weir::detail {

std::string find_mistake(const runtime::watermark_policy& policy) {
  if (policy.lag && *policy.lag <= 0) return "the disorder bound cannot be negative";
  if (policy.horizon <= 0) return "the stray horizon must be above zero";
  for (const auto& timeout : {policy.idle_timeout, policy.quiet_timeout}) {
    if (timeout && timeout->count() <= 0) return "a timeout must be above zero";
  }
  return {};
}

void refuse_timestamp() {
  throw error("a timestamp is outside the years 1678 to 2261; is it in the right unit?");
}

}  // namespace weir::detail
