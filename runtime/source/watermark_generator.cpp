#include "weir/runtime/source/watermark_generator.hpp"

#include <algorithm>

#include "weir/runtime/codec/codec.hpp"

namespace weir {
namespace runtime {

void watermark_generator::apply(const watermark_policy& policy, batch& rows) {
  advances_.clear();
  std::size_t first = 0;
  for (const mark& given : rows.marks) {
    scan(policy, rows, first, given.position);
    if (awaits_second_record())
      raise(confirm_first_timestamp(policy, given.time).value_or(min_time), given.position);
    raise(given.time, given.position);
    greatest_ = std::max(greatest_, given.time);
    first = given.position;
  }
  scan(policy, rows, first, rows.size());
  rows.marks.swap(advances_);
}

void watermark_generator::scan(const watermark_policy& policy, const batch& rows, std::size_t first,
                               std::size_t last) {
  if (!policy.lag) return;
  const ticks* const times = rows.times.data();
  for (std::size_t i = first; i < last; ++i) {
    if (unconfirmed_.empty()) {
      const ticks greatest = greatest_;
      while (i < last && times[i] <= greatest) ++i;
      if (i == last) break;
    }
    if (greatest_ == min_time && policy.horizon != max_time) [[unlikely]] {
      const auto confirmed =
          awaits_second_record() ? confirm_first_timestamp(policy, times[i]) : std::nullopt;
      if (!confirmed) {
        unconfirmed_ = {times[i]};
        continue;
      }
      raise(*confirmed, i);
    }
    observe(times[i], policy.horizon);
    raise(get_lagged_watermark(policy), i + 1);
  }
}

inline ticks watermark_generator::get_lagged_watermark(const watermark_policy& policy) const {
  // Only the end of the input may close every window.
  return std::min(saturating_subtract(greatest_, *policy.lag), max_time - 1);
}

std::optional<ticks> watermark_generator::confirm_first_timestamp(const watermark_policy& policy,
                                                                  ticks reference) {
  if (!policy.lag || unconfirmed_.front() > saturating_add(reference, policy.horizon)) return std::nullopt;
  greatest_ = unconfirmed_.front();
  unconfirmed_.clear();
  return get_lagged_watermark(policy);
}

void watermark_generator::observe(ticks time, ticks horizon) {
  const auto within_horizon = [&](ticks candidate) {
    return candidate <= saturating_add(greatest_, horizon);
  };
  if (greatest_ == min_time || within_horizon(time)) {
    greatest_ = std::max(greatest_, time);
    unconfirmed_.clear();
    return;
  }
  constexpr std::size_t confirmations = 3;
  unconfirmed_.insert(std::ranges::upper_bound(unconfirmed_, time), time);
  if (unconfirmed_.size() <= confirmations) return;
  // Only the least of them has three at or beyond it; the others may still be strays.
  greatest_ = std::max(greatest_, unconfirmed_.front());
  while (!unconfirmed_.empty() && within_horizon(unconfirmed_.front())) {
    greatest_ = std::max(greatest_, unconfirmed_.front());
    unconfirmed_.erase(unconfirmed_.begin());
  }
}

void watermark_generator::raise(ticks watermark, std::size_t position) {
  if (watermark > watermark_) advances_.push_back({position, watermark_ = watermark});
}

}  // namespace runtime

void codec<runtime::watermark_generator>::write(byte_writer& out,
                                                const runtime::watermark_generator& generator) {
  out.write(generator.watermark_, generator.greatest_, generator.unconfirmed_);
}

void codec<runtime::watermark_generator>::read(byte_reader& in, runtime::watermark_generator& generator) {
  in.read(generator.watermark_, generator.greatest_, generator.unconfirmed_);
}

}  // namespace weir
