#include "weir/api/monitor/wording.hpp"

#include <cmath>

#include <fmt/core.h>

#include "weir/runtime/time/time_text.hpp"

namespace weir::monitor {
namespace {

std::string duration_words(duration length, bool upwards) {
  const double total = seconds(length);
  const auto [unit, name] = total < 1e-3     ? std::pair(1e3, "us")
                            : total < 1      ? std::pair(1e6, "ms")
                            : total < 120    ? std::pair(1e9, "s")
                            : total < 7200   ? std::pair(60e9, "min")
                            : total < 259200 ? std::pair(3600e9, "h")
                                             : std::pair(86400e9, "days");
  const auto nanos = static_cast<double>(length.count());
  const double per_unit = nanos < 10 * unit ? 100 : nanos < 100 * unit ? 10 : 1;
  const double steps = nanos / (unit / per_unit);
  return fmt::format("{} {}", (upwards ? std::ceil(steps) : std::round(steps)) / per_unit, name);
}

}  // namespace

std::string grouped(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string counted(std::uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::string bytes_text(std::uint64_t bytes) {
  if (bytes < 10'000) return counted(bytes, "byte");
  return bytes < 10'000'000 ? grouped(bytes / 1000) + " kB" : grouped(bytes / 1'000'000) + " MB";
}

std::string percent(double share) { return fmt::format("{:.0f}%", share * 100); }

std::string rounded(duration length) { return duration_words(length, false); }
std::string rounded_up(duration length) { return duration_words(length, true); }

std::string time_text(timestamp time) {
  constexpr runtime::ticks millisecond = 1'000'000;
  const runtime::ticks later = runtime::saturating_add(runtime::to_ticks(time), millisecond - 1);
  return runtime::format_timestamp(
      runtime::to_timestamp(runtime::saturating_subtract(later, runtime::floor_mod(later, millisecond))));
}

}  // namespace weir::monitor
