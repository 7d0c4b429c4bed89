#pragma once

#include <chrono>
#include <span>
#include <string_view>
#include <utility>

#include "weir/runtime/time/time_text.hpp"

namespace weir::runtime::functions {

/// What a letter of a date pattern stands for. Weeks are those of the United States: they start on Sunday,
/// and the first week of a year or a month contains its first day.
enum class date_field : std::uint8_t {
  era,
  year,
  year_of_era,
  week_year,
  quarter,
  month,
  week_of_year,
  week_of_month,
  /// 2 on the second Tuesday of a month.
  weekday_ordinal,
  /// 1 on Sunday.
  weekday,
  /// 1 on Monday.
  iso_weekday,
  day_of_month,
  day_of_year,
  // The fields of the time of day.
  am_pm,
  hour,
  clock_hour,
  hour_of_am_pm,
  clock_hour_of_am_pm,
  minute,
  second,
  millisecond,
  nanosecond,
  millisecond_of_day,
  nanosecond_of_day,
};

inline constexpr std::size_t date_field_count = std::to_underlying(date_field::nanosecond_of_day) + 1;

/// `date` is that of `time`.
std::int64_t get_field_value(date_field field, const date_time& time, std::chrono::year_month_day date);

bool is_valid_field_value(date_field field, std::int64_t value);

enum class name_style : std::uint8_t { abbreviated, full, narrow };

/// The English names of a field's values, from 1 up. Empty for a field that is always a number.
std::span<const std::string_view> get_value_names(date_field field, name_style style);

}  // namespace weir::runtime::functions
