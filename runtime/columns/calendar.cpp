#include "weir/runtime/columns/calendar.hpp"

#include <algorithm>

#include "weir/runtime/columns/decimal.hpp"

namespace weir::runtime::calendar {

void fail_out_of_range() { throw value_error("a date or time falls outside the years 0 to 9999"); }

std::int64_t month_number(std::int64_t day) {
  const auto date = date_of(day);
  return std::int64_t{12} * static_cast<int>(date.year()) + static_cast<unsigned>(date.month()) - 1;
}

std::int64_t first_day_of_month(std::int64_t month) {
  return day_of(std::chrono::year(static_cast<int>(floor_div(month, 12))) /
                static_cast<int>(floor_mod(month, 12) + 1) / 1);
}

date_time add_months(const date_time& time, std::int64_t months) {
  const std::int64_t day = day_of(time);
  const std::int64_t from = month_number(day);
  const std::int64_t to = saturating_add(from, months);
  if (to < 0 || to >= 12 * 10'000L) fail_out_of_range();
  const std::int64_t moved =
      std::min(first_day_of_month(to) + day - first_day_of_month(from), first_day_of_month(to + 1) - 1);
  return {moved * seconds_per_day + second_of_day(time), time.nanos};
}

date_time truncated(date_time time, int precision) {
  time.nanos -= time.nanos % static_cast<std::uint32_t>(powers_of_ten[9 - precision]);
  return time;
}

date_time from_nanos(int128 nanos) {
  const auto seconds = static_cast<std::int64_t>(nanos / nanos_per_second);
  date_time time =
      split_time(static_cast<std::int64_t>(nanos - int128{seconds} * nanos_per_second), nanos_per_second);
  time.seconds += seconds;
  return time;
}

date_time from_value(const sql_value& timestamp) {
  const auto* millis = std::get_if<std::int64_t>(&timestamp);
  return millis != nullptr ? split_time(*millis, 1000) : from_nanos(std::get<int128>(timestamp));
}

}  // namespace weir::runtime::calendar
