#include "weir/runtime/window/assigner.hpp"

#include <algorithm>
#include <stdexcept>

#include <cctz/time_zone.h>

#include "weir/runtime/core/error.hpp"

namespace weir::runtime {
namespace {

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::invalid_argument(otherwise);
}

/// The greatest time at or before `time` that is `offset` past a multiple of `period`.
ticks round_down(ticks time, ticks period, ticks offset) { return time - floor_mod(time - offset, period); }

[[noreturn]] void refuse_timestamp() {
  throw error(
      "a record's timestamp is missing or too near the ends of time to lie in a window; results of "
      "count and global windows need a new event_time");
}

class sliding final : public aligned_windows {
 public:
  sliding(ticks size, ticks slide, ticks offset)
      : aligned_windows(std::min(size, slide), std::max(size, slide), size > slide),
        size_(size),
        slide_(slide),
        offset_(offset) {}

  window next_after(ticks time) const override {
    const ticks start = round_down(time - size_, slide_, offset_) + slide_;
    return {start, start + size_};
  }

 private:
  slice find_slice(ticks time) const override {
    const ticks last_start = round_down(time, slide_, offset_);
    const ticks first_end = next_after(time).end;
    return {std::max(last_start, first_end - slide_), std::min(last_start + slide_, first_end), first_end,
            last_start + size_};
  }

  ticks size_;
  ticks slide_;
  ticks offset_;
};

class cumulating final : public aligned_windows {
 public:
  cumulating(ticks size, ticks step, ticks offset)
      : aligned_windows(step, size, size > step), size_(size), step_(step), offset_(offset) {}

  window next_after(ticks time) const override {
    return {round_down(time, size_, offset_), round_down(time, step_, offset_) + step_};
  }

 private:
  slice find_slice(ticks time) const override {
    const window first = next_after(time);
    return {first.end - step_, first.end, first.end, first.start + size_};
  }

  ticks size_;
  ticks step_;
  ticks offset_;
};

class days_in_zone final : public aligned_windows {
 public:
  days_in_zone(cctz::time_zone zone, ticks second)
      : aligned_windows(86400 * second, 3 * 86400 * second, false), zone_(zone), second_(second) {}

  window next_after(ticks time) const override {
    auto day = cctz::civil_day(
        cctz::convert(std::chrono::sys_seconds(std::chrono::seconds(floor_div(time, second_))), zone_));
    // Where clocks go back across midnight, the repeated hour belongs to the new day.
    while (start_of(day + 1) <= time) ++day;
    return {start_of(day), start_of(day + 1)};
  }

 private:
  ticks start_of(cctz::civil_day day) const {
    return cctz::convert(day, zone_).time_since_epoch().count() * second_;
  }

  slice find_slice(ticks time) const override {
    const window day = next_after(time);
    return {day.start, day.end, day.end, day.end};
  }

  cctz::time_zone zone_;
  ticks second_;
};

}  // namespace

aligned_windows::aligned_windows(ticks grain, ticks longest, bool overlap)
    : grain_(grain), reach_(max_time - saturating_multiply(longest, 3)), overlap_(overlap) {
  require(reach_ > 0, "the window is too long; a global window has no end");
}

slice aligned_windows::slice_of(ticks time) const {
  if (time <= -reach_ || time >= reach_) refuse_timestamp();
  return find_slice(time);
}

ticks aligned_windows::deadline_after(ticks watermark) const {
  if (watermark >= reach_) return saturating_add(watermark, 1);
  return watermark <= -reach_ ? watermark + 1 : next_after(watermark + 1).last();
}

void aligned_windows::windows_of(const slice& part, std::vector<window>& found) const {
  found.clear();
  for (ticks after = part.first_end - 1; after < part.last_end; after = found.back().end) {
    found.push_back(next_after(after));
  }
  std::reverse(found.begin(), found.end());
}

std::shared_ptr<const aligned_windows> sliding_windows(ticks size, ticks slide, ticks offset) {
  require(size > 0, "a window's size must be above zero");
  require(slide > 0, "a window's slide must be above zero");
  require(offset > -slide && offset < slide,
          "a window's offset must be shorter than the time between two starts");
  return std::make_shared<sliding>(size, slide, offset);
}

std::shared_ptr<const aligned_windows> cumulating_windows(ticks size, ticks step, ticks offset) {
  require(size > 0 && step > 0, "a window's size and step must be above zero");
  require(size % step == 0, "a cumulating window's size must be a multiple of its step");
  require(offset > -size && offset < size, "a window's offset must be shorter than its size");
  return std::make_shared<cumulating>(size, step, offset);
}

std::shared_ptr<const aligned_windows> calendar_days(const std::string& zone, duration tick) {
  cctz::time_zone found;
  if (!cctz::load_time_zone(zone, &found)) {
    throw std::invalid_argument("'" + zone + "' is not a time zone; names look like Europe/Paris");
  }
  return std::make_shared<days_in_zone>(found, std::chrono::seconds(1) / tick);
}

void refuse_session(ticks gap) {
  if (gap <= 0) throw error("a session's gap must be above zero");
  refuse_timestamp();
}

}  // namespace weir::runtime
