#include "weir/runtime/relational/window_clock.hpp"

#include <algorithm>

namespace weir::runtime::relational {
namespace {

/// One less than the least that `convert` gives for any time after `watermark`.
template <class Convert>
ticks convert_watermark(ticks watermark, Convert convert) {
  // No clock has been changed by more than a day, nor twice within one.
  constexpr ticks reach = 86'400'000;
  constexpr ticks far = max_time / 2;
  if (watermark > far || watermark < -far) return watermark;
  ticks before = watermark + 1;
  ticks after = before + reach;
  const ticks shift = convert(before) - before;
  if (convert(after) - after >= shift) return watermark + shift;
  while (after - before > 1) {
    const ticks middle = before + (after - before) / 2;
    (convert(middle) - middle == shift ? before : after) = middle;
  }
  return std::min(watermark + shift, convert(after) - 1);
}

}  // namespace

ticks window_clock::local(ticks instant) const {
  return is_utc_ ? instant : instant + 1000 * zone_.offset_at_instant(floor_div(instant, 1000));
}

ticks window_clock::instant(ticks local) const {
  return is_utc_ ? local : local - 1000 * zone_.offset_at_local(floor_div(local, 1000));
}

ticks window_clock::local_watermark(ticks instant) const {
  return convert_watermark(instant, [&](ticks time) { return local(time); });
}

ticks window_clock::instant_watermark(ticks local) const {
  return convert_watermark(local, [&](ticks time) { return instant(time); });
}

}  // namespace weir::runtime::relational
