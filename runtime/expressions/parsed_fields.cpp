#include "weir/runtime/expressions/parsed_fields.hpp"

#include "weir/runtime/columns/calendar.hpp"

namespace weir::runtime::functions {

bool parsed_fields::agrees_with(const date_time& time, date_field first, date_field last) const {
  const auto date = calendar::date_of(calendar::day_of(time));
  for (auto index = std::to_underlying(first); index <= std::to_underlying(last); ++index) {
    if (is_set_[index] && values_[index] != get_field_value(static_cast<date_field>(index), time, date))
      return false;
  }
  return true;
}

std::optional<std::int64_t> parsed_fields::resolve_day(bool is_simple) const {
  using enum date_field;
  const std::int64_t era_year = get(year_of_era, 1970);
  const auto year_number = static_cast<int>(get(year, get(era) == 1 ? 1 - era_year : era_year));
  const auto month_number = static_cast<int>(get(month, 1));
  const std::int64_t month_start = calendar::day_of(std::chrono::year(year_number) / month_number / 1);
  const bool has_weekday = has(weekday) || has(iso_weekday);
  const std::int64_t days_after_sunday = has(iso_weekday) ? get(iso_weekday) % 7 : get(weekday, 1) - 1;
  const auto find_day_in_week = [&](std::int64_t period_start, std::int64_t week) {
    return period_start - calendar::weekday_of(period_start) + 7 * (week - 1) + days_after_sunday;
  };

  // Each branch names the field that shows whether the day overflowed its period.
  std::int64_t day = month_start;
  date_field checked = month;
  bool is_complete = has(year) || has(year_of_era);
  if (has(week_of_year) &&
      (has(week_year) ? has_weekday || !has(day_of_month) : !has(day_of_month) && !has(day_of_year))) {
    day = find_day_in_week(calendar::first_day_of_year(static_cast<int>(get(week_year, year_number))),
                           get(week_of_year));
    checked = week_of_year;
    is_complete = true;
  } else if (has(day_of_year) && !(has(month) && has(day_of_month))) {
    day = calendar::first_day_of_year(year_number) + get(day_of_year) - 1;
    checked = day_of_year;
  } else if (has(day_of_month)) {
    day += get(day_of_month) - 1;
    checked = day_of_month;
    is_complete = is_complete && has(month);
  } else if (has(week_of_month)) {
    // The first and last weeks may include days of the neighbouring months.
    day = find_day_in_week(month_start, get(week_of_month));
    if (is_simple) return day;
  } else if (is_simple && (has(weekday_ordinal) || has_weekday)) {
    day += floor_mod(days_after_sunday - calendar::weekday_of(month_start), 7) +
           7 * (get(weekday_ordinal, 1) - 1);
    checked = weekday_ordinal;
  } else {
    return day;
  }
  const date_time midnight{day * calendar::seconds_per_day};
  const bool is_valid = is_complete && !is_simple ? agrees_with(midnight, era, day_of_year)
                                                  : agrees_with(midnight, checked, checked);
  return is_valid ? std::optional(day) : std::nullopt;
}

std::optional<std::int64_t> parsed_fields::resolve_nanos_of_day(bool is_simple) const {
  using enum date_field;
  using calendar::nanos_per_second;
  std::optional<std::int64_t> hours;
  if (has(hour)) {
    hours = get(hour);
  } else if (has(clock_hour)) {
    hours = get(clock_hour) % 24;
  } else if (has(hour_of_am_pm) || has(clock_hour_of_am_pm)) {
    // SimpleDateFormat reads 13 to 23 as they are.
    const std::int64_t clock = get(clock_hour_of_am_pm);
    hours = get(hour_of_am_pm, clock == 12 ? 0 : clock) + (get(am_pm) == 2 ? 12 : 0);
    if (*hours > 23) return std::nullopt;
  }
  std::int64_t nanos =
      ((hours.value_or(0) * 60 + get(minute)) * 60 + get(second)) * nanos_per_second + get(nanosecond);
  if (has(millisecond_of_day) || has(nanosecond_of_day)) {
    nanos = get(nanosecond_of_day, get(millisecond_of_day) * calendar::nanos_per_milli);
  } else if (!hours) {
    return is_simple && get(am_pm) == 2 ? nanos + 43'200 * nanos_per_second : nanos;
  }
  // 24:00:00 is the start of the next day.
  if (hours == 24)
    return nanos == calendar::seconds_per_day * nanos_per_second ? std::optional(nanos) : std::nullopt;
  if (!is_simple && !agrees_with(split_time(nanos, nanos_per_second), am_pm, nanosecond_of_day))
    return std::nullopt;
  return nanos;
}

std::optional<date_time> parsed_fields::resolve(date_dialect dialect) const {
  const bool is_simple = dialect == date_dialect::simple_date_format;
  const auto day = resolve_day(is_simple);
  const auto nanos = resolve_nanos_of_day(is_simple);
  if (!day || !nanos) return std::nullopt;
  date_time time = split_time(*nanos, calendar::nanos_per_second);
  time.seconds += *day * calendar::seconds_per_day;
  time.offset = offset;
  return calendar::in_range(time.seconds) ? std::optional(time) : std::nullopt;
}

}  // namespace weir::runtime::functions
