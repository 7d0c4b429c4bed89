#include "weir/api/windows/assigners.hpp"

#include <array>

namespace weir {
namespace {

using detail::duration_text;

std::string offset_text(duration offset) {
  return offset.count() == 0 ? "" : " offset by " + duration_text(offset);
}

}  // namespace

std::string detail::duration_text(duration length) {
  using namespace std::chrono_literals;
  constexpr std::array<std::pair<duration, const char*>, 5> units{
      {{1h, "h"}, {1min, "min"}, {1s, "s"}, {1ms, "ms"}, {1us, "us"}}};
  for (const auto& [unit, suffix] : units) {
    if (length % unit == 0ns) return std::to_string(length / unit) + suffix;
  }
  return std::to_string(length.count()) + "ns";
}

aligned_assigner tumbling(duration size, duration offset) {
  return {"tumbling windows of " + duration_text(size) + offset_text(offset),
          [=](duration) { return runtime::sliding_windows(size.count(), size.count(), offset.count()); }};
}

aligned_assigner sliding(duration size, duration slide, duration offset) {
  return {
      "sliding windows of " + duration_text(size) + " every " + duration_text(slide) + offset_text(offset),
      [=](duration) { return runtime::sliding_windows(size.count(), slide.count(), offset.count()); }};
}

aligned_assigner cumulating(duration size, duration step, duration offset) {
  return {"cumulating windows of " + duration_text(size) + " in steps of " + duration_text(step) +
              offset_text(offset),
          [=](duration) { return runtime::cumulating_windows(size.count(), step.count(), offset.count()); }};
}

aligned_assigner calendar_days(std::string zone) {
  std::string text = "calendar days in " + zone;
  return {std::move(text),
          [zone = std::move(zone)](duration tick) { return runtime::calendar_days(zone, tick); }};
}

}  // namespace weir
