#include <array>

#include "weir/runtime/columns/decimal.hpp"
#include "weir/runtime/core/characters.hpp"
#include "weir/runtime/expressions/function_table.hpp"
#include "weir/runtime/expressions/functions/time_arithmetic.hpp"

namespace weir::runtime::functions {
namespace {

using namespace calendar;

constexpr std::int64_t nanos_per_day = seconds_per_day * nanos_per_second;

/// An ISO week belongs to the year of its Thursday.
std::int64_t thursday_of(const date_time& time) { return day_of(time) + 3 - weekday_of(day_of(time) - 1); }
std::int64_t day_of_year(std::int64_t day) { return day - first_day_of_year(year_of(day)) + 1; }
std::int64_t year(const date_time& time) { return year_of(day_of(time)); }
std::int64_t month(const date_time& time) { return static_cast<unsigned>(date_of(day_of(time)).month()); }

struct time_unit {
  std::string_view name;
  std::int64_t (*extract)(const date_time&);
  /// Its length in one of these; in neither for a field such as DOW.
  std::int64_t months = 0;
  std::int64_t nanos = 0;
  /// Where one starts, in the same measure: centuries in the year 1, and weeks on a Sunday.
  std::int64_t origin = 0;
};

using moment = const date_time&;
using number = std::int64_t;

constexpr std::array<time_unit, 20> time_units{{
    {"MILLENNIUM", [](moment t) { return (year(t) + 999) / 1000; }, 12'000, 0, 12},
    {"CENTURY", [](moment t) { return (year(t) + 99) / 100; }, 1200, 0, 12},
    {"DECADE", [](moment t) { return year(t) / 10; }, 120},
    {"YEAR", year, 12},
    {"QUARTER", [](moment t) { return (month(t) + 2) / 3; }, 3},
    {"MONTH", month, 1},
    {"WEEK", [](moment t) { return (day_of_year(thursday_of(t)) + 6) / 7; }, 0, 7 * nanos_per_day,
     3 * nanos_per_day},
    {"DAY", [](moment t) { return number{static_cast<unsigned>(date_of(day_of(t)).day())}; }, 0,
     nanos_per_day},
    {"HOUR", [](moment t) { return second_of_day(t) / 3600; }, 0, 3600 * nanos_per_second},
    {"MINUTE", [](moment t) { return second_of_day(t) / 60 % 60; }, 0, 60 * nanos_per_second},
    {"SECOND", [](moment t) { return second_of_day(t) % 60; }, 0, nanos_per_second},
    {"MILLISECOND", [](moment t) { return t.nanos / nanos_per_milli; }, 0, nanos_per_milli},
    {"MICROSECOND", [](moment t) { return number{t.nanos / 1000}; }, 0, 1000},
    {"NANOSECOND", [](moment t) { return number{t.nanos}; }, 0, 1},
    {"FRAC_SECOND", [](moment t) { return number{t.nanos / 1000}; }, 0, 1000},
    {"DOW", [](moment t) { return weekday_of(day_of(t)) + 1; }},
    {"ISODOW", [](moment t) { return weekday_of(day_of(t) - 1) + 1; }},
    {"DOY", [](moment t) { return day_of_year(day_of(t)); }},
    {"ISOYEAR", [](moment t) { return number{year_of(thursday_of(t))}; }},
    {"EPOCH", [](moment t) { return t.seconds; }},
}};

const time_unit& take_unit(const call& c, std::size_t i) {
  const std::string given = characters::ascii_upper(c.literal_text(i).value_or(""));
  std::string_view name = given;
  if (name.starts_with("SQL_TSI_")) name.remove_prefix(8);
  if (name.ends_with('S')) name.remove_suffix(1);
  for (const time_unit& unit : time_units) {
    if (unit.name == name) return unit;
  }
  throw expression_error("'" + given + "' is not a unit of time that " + c.name() + " knows");
}

const time_unit& take_length(const call& c, std::size_t i) {
  const time_unit& unit = take_unit(c, i);
  c.expect(unit.months != 0 || unit.nanos != 0);
  return unit;
}

date_time checked(int128 nanos) {
  if (!fits_precision(nanos, 24)) fail_out_of_range();
  const date_time time = from_nanos(nanos);
  if (!in_range(time.seconds)) fail_out_of_range();
  return time;
}

/// Moves argument `time` by argument `count` times a length in months or nanoseconds.
expression_ptr shift(call& c, std::size_t time, std::size_t count, std::int64_t months, std::int64_t nanos) {
  const sql_type type = c.type(time);
  c.expect(type.is_temporal() && !(type.is(type_kind::time) && months != 0));
  // The arguments stay in the order in which they were written.
  const auto ordered = [time, count](kernel run) -> kernel {
    return [time, count, run = std::move(run)](const kernel_input& in, column& out) {
      const std::array arguments{in.arguments[time], in.arguments[count]};
      run({arguments, in.rows}, out);
    };
  };
  if (type.is(type_kind::time)) {
    return c.returns(type, ordered(lift([nanos](number clock, number n) {
                       return floor_mod(clock + static_cast<number>(int128{n} * nanos % nanos_per_day),
                                        nanos_per_day);
                     })));
  }
  if (type.is(type_kind::date)) {
    return c.returns(type, ordered(lift([months, nanos](number day, number n) {
                       if (months != 0)
                         return day_of(add_months({day * seconds_per_day}, saturating_multiply(n, months)));
                       return day_of(checked((day + int128{n} * nanos / nanos_per_day) * nanos_per_day));
                     })));
  }
  if (type.stored_as() == storage::integer && months == 0 && nanos % nanos_per_milli == 0) {
    return c.returns(type, ordered(lift([step = nanos / nanos_per_milli](number millis, number n) {
                       const number moved = saturating_add(millis, saturating_multiply(n, step));
                       if (!millis_in_range(moved)) fail_out_of_range();
                       return moved;
                     })));
  }
  return c.returns(type, ordered(lift([months, nanos](moment from, number n) {
                     return months != 0 ? add_months(from, saturating_multiply(n, months))
                                        : checked(to_nanos(from) + int128{n} * nanos);
                   })));
}

expression_ptr timestamp_add(call& c) {
  const time_unit& unit = take_length(c, 0);
  c.take<std::int64_t>(1);
  c.type_null(2, sql_type::timestamp(3));
  const bool within_day = unit.nanos != 0 && unit.nanos < nanos_per_day;
  if (c.type(2).is(type_kind::date) && within_day) c.cast(2, sql_type::timestamp(6));
  const int digits = unit.nanos == nanos_per_milli ? 3 : unit.nanos == 1000 ? 6 : unit.nanos == 1 ? 9 : 0;
  if (c.type(2).is_temporal() && c.type(2).precision < digits) c.cast(2, {c.type(2).kind, digits});
  return shift(c, 2, 1, unit.months, unit.nanos);
}

std::int64_t months_between(moment from, moment to) {
  if (to_nanos(to) < to_nanos(from)) return -months_between(to, from);
  const number months = month_number(day_of(to)) - month_number(day_of(from));
  return to_nanos(add_months(from, months)) > to_nanos(to) ? months - 1 : months;
}

/// Makes two arguments timestamps. Two instants stay instants, so that a clock change does not count.
void take_span(call& c, std::size_t first) {
  if (c.type(first).is(type_kind::timestamp_ltz) && c.type(first + 1).is(type_kind::timestamp_ltz)) return;
  for (const std::size_t i : {first, first + 1}) {
    if (c.type(i).is_text()) c.cast(i, sql_type::timestamp(3));
    c.take<date_time>(i);
  }
}

expression_ptr timestamp_difference(call& c) {
  const time_unit& unit = take_length(c, 0);
  take_span(c, 1);
  return c.returns(int_type, lift([&unit](std::string_view /*unit*/, moment from, moment to) {
                     const int128 count = unit.months != 0 ? months_between(from, to) / unit.months
                                                           : (to_nanos(to) - to_nanos(from)) / unit.nanos;
                     if (!fits_type(count, int_type)) {
                       throw value_error("numeric overflow: the result of TIMESTAMPDIFF does not fit INT");
                     }
                     return static_cast<number>(count);
                   }));
}

expression_ptr extract_from_interval(call& c, const time_unit& unit) {
  const bool of_months = c.type(1).is(type_kind::interval_months);
  const number size = of_months ? unit.months : unit.name == "EPOCH" ? 1000 : unit.nanos / nanos_per_milli;
  c.expect(size != 0);
  const number cycle = unit.name == "MONTH"                             ? 12
                       : unit.name == "HOUR"                            ? 24
                       : unit.name == "MINUTE" || unit.name == "SECOND" ? 60
                       : unit.name == "MILLISECOND"                     ? 1000
                                                                        : max_time;
  return c.returns(bigint_type,
                   lift([=](std::string_view /*unit*/, number length) { return length / size % cycle; }));
}

expression_ptr extract(call& c) {
  const time_unit& unit = take_unit(c, 0);
  if (c.type(1).is_interval()) return extract_from_interval(c, unit);
  c.expect(!c.type(1).is(type_kind::time) || (unit.nanos != 0 && unit.nanos < nanos_per_day));
  if (unit.name != "EPOCH" || !c.type(1).is(type_kind::timestamp_ltz)) c.take<date_time>(1);
  return c.returns(bigint_type, lift([field = unit.extract](std::string_view /*unit*/, moment time) {
                     return field(time);
                   }));
}

expression_ptr extract(const call& c, std::string_view unit) {
  c.expect(c.type(0).is_temporal() || c.type(0).is_interval() || c.type(0).is(type_kind::null));
  return c.catalog.call("EXTRACT", {text_literal(std::string(unit)), c.arguments[0]});
}

expression_ptr extract_by_name(call& c) { return extract(c, c.name()); }

date_time round_time(moment time, const time_unit& unit, bool up) {
  if (unit.months != 0) {
    const number current = month_number(day_of(time));
    const number first = current - floor_mod(current - unit.origin, unit.months);
    const date_time start{first_day_of_month(first) * seconds_per_day};
    return up && to_nanos(start) != to_nanos(time) ? add_months(start, unit.months) : start;
  }
  const number seconds = std::max<number>(unit.nanos / nanos_per_second, 1);
  const number past =
      (floor_mod(time.seconds - unit.origin / nanos_per_second, seconds) * nanos_per_second + time.nanos) %
      unit.nanos;
  return checked(to_nanos(time) - past + (up && past != 0 ? unit.nanos : 0));
}

template <bool Up>
expression_ptr round_to_unit(call& c) {
  const time_unit& unit = take_length(c, 1);
  c.type_null(0, sql_type::timestamp(3));
  const sql_type type = c.type(0);
  if (type.is(type_kind::timestamp_ltz)) {
    return c.returns(type, lift([&unit, zone = c.catalog.zone](moment instant) {
                       const date_time local = to_local(instant, zone);
                       date_time rounded = round_time(local, unit, Up);
                       // Within an hour that the clock shows twice, stay in the same one.
                       if (unit.months == 0 && unit.nanos < nanos_per_day) {
                         rounded.offset = static_cast<std::int32_t>(local.seconds - instant.seconds);
                       }
                       return to_instant(rounded, zone);
                     }));
  }
  c.take<date_time>(0);
  return c.catalog.cast(
      c.returns(c.type(0), lift([&unit](moment time) { return round_time(time, unit, Up); })), type);
}

expression_ptr overlaps(call& c) {
  const auto end_of = [&c](std::size_t start) {
    const expression_ptr& second = c.arguments[start + 1];
    return second->type.is_interval() ? c.catalog.call("+", {c.arguments[start], second}) : second;
  };
  const auto starts_by_end_of = [&](std::size_t one, std::size_t other) {
    return c.catalog.call("<=", {c.catalog.call("LEAST", {c.arguments[one], end_of(one)}),
                                 c.catalog.call("GREATEST", {c.arguments[other], end_of(other)})});
  };
  c.expect(c.type(0).is_temporal() && c.type(2).is_temporal());
  return c.catalog.call("AND", {starts_by_end_of(0, 2), starts_by_end_of(2, 0)});
}

constexpr function_entry calendar_entries[] = {
    {"EXTRACT", 2, 2, "EXTRACT(unit FROM time)",
     "A field of a time or an interval, as BIGINT: a unit from MILLENNIUM to NANOSECOND, DOW, DOY, ISODOW, "
     "ISOYEAR or EPOCH.",
     extract},
    {"YEAR", 1, 1, "YEAR(date)", "The year.", extract_by_name},
    {"QUARTER", 1, 1, "QUARTER(date)", "From 1 to 4.", extract_by_name},
    {"MONTH", 1, 1, "MONTH(date)", "From 1 to 12.", extract_by_name},
    {"WEEK", 1, 1, "WEEK(date)", "The ISO week, from 1 to 53.", extract_by_name},
    {"DAYOFYEAR", 1, 1, "DAYOFYEAR(date)", "From 1 to 366.", [](call& c) { return extract(c, "DOY"); }},
    {"DAYOFMONTH,DAY", 1, 1, "DAYOFMONTH(date)", "From 1 to 31.", [](call& c) { return extract(c, "DAY"); }},
    {"DAYOFWEEK", 1, 1, "DAYOFWEEK(date)", "From 1 on Sunday to 7.",
     [](call& c) { return extract(c, "DOW"); }},
    {"HOUR", 1, 1, "HOUR(time)", "From 0 to 23.", extract_by_name},
    {"MINUTE", 1, 1, "MINUTE(time)", "From 0 to 59.", extract_by_name},
    {"SECOND", 1, 1, "SECOND(time)", "From 0 to 59.", extract_by_name},
    {"FLOOR", 2, 2, "FLOOR(time TO unit)", "The start of the unit. Weeks start on Sunday.",
     round_to_unit<false>},
    {"CEIL,CEILING", 2, 2, "CEIL(time TO unit)", "The first start of a unit that is not earlier.",
     round_to_unit<true>},
    {"TIMESTAMPADD", 3, 3, "TIMESTAMPADD(unit, n, time)", "The time n units later.", timestamp_add},
    {"TIMESTAMPDIFF", 3, 3, "TIMESTAMPDIFF(unit, from, to)", "Whole units between two times, as INT.",
     timestamp_difference},
    {"OVERLAPS", 4, 4, "(start, end) OVERLAPS (start, end)",
     "Whether two periods share a moment. An end may be an interval.", overlaps},
};

}  // namespace

expression_ptr time_arithmetic(call& c, bool subtracts) {
  if (subtracts && c.type(0).is_temporal() && c.type(1).is_temporal()) {
    take_span(c, 0);
    return c.returns({type_kind::interval_millis},
                     lift([](moment a, moment b) { return to_millis(a) - to_millis(b); }));
  }
  if (!subtracts && c.type(1).is_temporal()) std::swap(c.arguments[0], c.arguments[1]);
  c.type_null(1, {type_kind::interval_millis});
  c.expect(c.type(1).is_interval());
  const number sign = subtracts ? -1 : 1;
  return c.type(1).is(type_kind::interval_months) ? shift(c, 0, 1, sign, 0)
                                                  : shift(c, 0, 1, 0, sign * nanos_per_milli);
}

function_section calendar_functions() { return {"Dates and times", calendar_entries}; }

}  // namespace weir::runtime::functions
