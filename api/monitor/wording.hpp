#pragma once

#include <string>

#include "weir/runtime/time/ticks.hpp"

/// Figures as people read them.
namespace weir::monitor {

inline double seconds(duration length) { return std::chrono::duration<double>(length).count(); }

/// 1,234,567
std::string grouped(std::uint64_t number);
/// 1 window, 2 windows
std::string counted(std::uint64_t number, std::string_view noun);
std::string bytes_text(std::uint64_t bytes);
std::string percent(double share);

/// To three digits, in a unit that suits it.
std::string rounded(duration length);
/// The same for a bound, which must not come out too short.
std::string rounded_up(duration length);

/// In UTC, rounded up to the millisecond, so that a window's last instant reads as its end.
std::string time_text(timestamp time);

}  // namespace weir::monitor
