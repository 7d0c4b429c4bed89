#include "weir/runtime/expressions/date_fields.hpp"

#include "weir/runtime/columns/calendar.hpp"

namespace weir::runtime::functions {

std::int64_t get_field_value(date_field field, const date_time& time, std::chrono::year_month_day date) {
  using namespace calendar;
  const std::int64_t day = day_of(time);
  const std::int64_t second = second_of_day(time);
  const std::int64_t saturday = day + 6 - weekday_of(day);
  const std::int64_t day_of_month = static_cast<unsigned>(date.day());
  const int year = static_cast<int>(date.year());
  switch (field) {
    case date_field::era:
      return year > 0 ? 2 : 1;
    case date_field::year:
      return year;
    case date_field::year_of_era:
      return year > 0 ? year : 1 - year;
    case date_field::week_year:
      return year_of(saturday);
    case date_field::quarter:
      return (static_cast<unsigned>(date.month()) + 2) / 3;
    case date_field::month:
      return static_cast<unsigned>(date.month());
    case date_field::week_of_year:
      return (saturday - first_day_of_year(year_of(saturday))) / 7 + 1;
    case date_field::week_of_month:
      return (saturday - day + day_of_month - 1) / 7 + 1;
    case date_field::weekday_ordinal:
      return (day_of_month - 1) / 7 + 1;
    case date_field::weekday:
      return weekday_of(day) + 1;
    case date_field::iso_weekday:
      return weekday_of(day - 1) + 1;
    case date_field::day_of_month:
      return day_of_month;
    case date_field::day_of_year:
      return day - first_day_of_year(year) + 1;
    case date_field::am_pm:
      return second / 43'200 + 1;
    case date_field::hour:
      return second / 3600;
    case date_field::clock_hour:
      return (second / 3600 + 23) % 24 + 1;
    case date_field::hour_of_am_pm:
      return second / 3600 % 12;
    case date_field::clock_hour_of_am_pm:
      return (second / 3600 + 11) % 12 + 1;
    case date_field::minute:
      return second / 60 % 60;
    case date_field::second:
      return second % 60;
    case date_field::millisecond:
      return time.nanos / nanos_per_milli;
    case date_field::nanosecond:
      return time.nanos;
    case date_field::millisecond_of_day:
      return nanos_of_day(time) / nanos_per_milli;
    case date_field::nanosecond_of_day:
      return nanos_of_day(time);
  }
  std::unreachable();
}

bool is_valid_field_value(date_field field, std::int64_t value) {
  switch (field) {
    case date_field::year:
    case date_field::year_of_era:
    case date_field::week_year:
      return value <= 10'000;
    case date_field::month:
      return value >= 1 && value <= 12;
    case date_field::weekday:
    case date_field::iso_weekday:
      return value >= 1 && value <= 7;
    case date_field::week_of_month:
      return value >= 1 && value <= 6;
    case date_field::day_of_month:
      return value >= 1 && value <= 31;
    case date_field::hour:
    case date_field::clock_hour:
    case date_field::hour_of_am_pm:
    case date_field::clock_hour_of_am_pm:
      return value <= 24;
    case date_field::minute:
    case date_field::second:
      return value < 60;
    case date_field::millisecond:
    case date_field::nanosecond:
      return value < calendar::nanos_per_second;
    case date_field::millisecond_of_day:
      return value < calendar::millis_per_day;
    case date_field::nanosecond_of_day:
      return value < calendar::seconds_per_day * calendar::nanos_per_second;
    default:
      return value >= 1 && value <= 366;
  }
}

std::span<const std::string_view> get_value_names(date_field field, name_style style) {
  static constexpr std::string_view eras[][2] = {{"BC", "AD"}, {"Before Christ", "Anno Domini"}, {"B", "A"}};
  static constexpr std::string_view quarters[][4] = {
      {"Q1", "Q2", "Q3", "Q4"},
      {"1st quarter", "2nd quarter", "3rd quarter", "4th quarter"},
      {"1", "2", "3", "4"}};
  static constexpr std::string_view months[][12] = {
      {"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"},
      {"January", "February", "March", "April", "May", "June", "July", "August", "September", "October",
       "November", "December"},
      {"J", "F", "M", "A", "M", "J", "J", "A", "S", "O", "N", "D"}};
  static constexpr std::string_view weekdays[][7] = {
      {"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"},
      {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"},
      {"S", "M", "T", "W", "T", "F", "S"}};
  static constexpr std::string_view half_days[] = {"AM", "PM"};
  const auto index = std::to_underlying(style);
  switch (field) {
    case date_field::era:
      return eras[index];
    case date_field::quarter:
      return quarters[index];
    case date_field::month:
      return months[index];
    case date_field::weekday:
      return weekdays[index];
    case date_field::am_pm:
      return half_days;
    default:
      return {};
  }
}

}  // namespace weir::runtime::functions
