
#include "weir/runtime/columns/decimal.hpp"
#include "weir/runtime/columns/value_text.hpp"
#include "weir/runtime/core/characters.hpp"
#include "weir/runtime/expressions/call.hpp"
#include "weir/runtime/expressions/date_parser.hpp"
#include "weir/runtime/expressions/function_table.hpp"

namespace weir::runtime::functions {
namespace {

using namespace calendar;

constexpr std::string_view standard_pattern = "yyyy-MM-dd HH:mm:ss";

/// A date_formatter or a date_parser that `cached` can construct.
template <class Base, date_dialect Dialect>
struct with_dialect : Base {
  explicit with_dialect(std::string_view pattern) : Base(pattern, Dialect) {}
};

// Each function has the dialect of the Java class that Flink implements it with.
using time_formatter = with_dialect<date_formatter, date_dialect::date_time_formatter>;
using time_parser = with_dialect<date_parser, date_dialect::date_time_formatter>;
using simple_formatter = with_dialect<date_formatter, date_dialect::simple_date_format>;
using simple_parser = with_dialect<date_parser, date_dialect::simple_date_format>;

template <class Pattern>
cached<Pattern> take_pattern(call& c, std::size_t i) {
  return {c.with_default(i, text_literal(std::string(standard_pattern))), i};
}

/// As in Flink, text that does not fit the pattern may still be in the form that CAST takes.
std::optional<date_time> parse_timestamp(const time_parser& parser, std::string_view text) {
  return parser.parse(text).or_else([text] { return from_text::timestamp(text); });
}

/// SimpleDateFormat reads a local time that occurs twice as the later instant.
std::optional<date_time> parse_instant(const simple_parser& parser, std::string_view text,
                                       const session_zone& zone) {
  return parser.parse(text).transform([&zone](date_time local) {
    if (!local.offset)
      local.offset = static_cast<std::int32_t>(zone.get_later_offset_at_local(local.seconds));
    return to_instant(local, zone);
  });
}

std::string_view show(std::string& text, const date_formatter& pattern, const date_time& time) {
  text.clear();
  pattern.append(text, time);
  return text;
}

date_time on_clock(const date_time& instant, const session_zone& zone) {
  const auto offset = static_cast<std::int32_t>(zone.offset_at_instant(instant.seconds));
  return {instant.seconds + offset, instant.nanos, offset};
}

template <class Pattern>
expression_ptr date_format(call& c) {
  const bool is_text = c.type(0).is_text();
  if (is_text) c.arguments[0] = c.catalog.try_cast(c.arguments[0], sql_type::timestamp(3));
  const bool instant = c.type(0).is(type_kind::timestamp_ltz);
  if (!instant) c.take<date_time>(0);
  c.take<std::string_view>(1);
  // Rows that follow each other mostly share their second, and with it their text.
  const std::optional<std::string_view> fixed = c.literal_text(1);
  const bool by_second = fixed && !Pattern(*fixed).shows_fraction();
  return c.returns(string_type, lift([patterns = take_pattern<Pattern>(c, 1), has_zone = instant || is_text,
                                      zone = is_text ? session_zone() : c.catalog.zone, by_second,
                                      shown = std::optional<std::int64_t>(), text = std::string()](
                                         const date_time& time, std::string_view pattern) mutable {
                     if (!by_second || shown != time.seconds)
                       show(text, patterns(pattern), has_zone ? on_clock(time, zone) : time);
                     shown = time.seconds;
                     return std::string_view(text);
                   }));
}

expression_ptr from_unixtime(call& c) {
  return c.applies([patterns = take_pattern<simple_formatter>(c, 1), zone = c.catalog.zone,
                    text = std::string()](std::int64_t seconds, std::string_view pattern) mutable {
    if (!in_range(seconds))
      throw value_error("FROM_UNIXTIME takes seconds, and " + std::to_string(seconds) +
                        " is outside the years 0 to 9999");
    return show(text, patterns(pattern), on_clock({seconds}, zone));
  });
}

expression_ptr unix_timestamp(call& c) {
  return c.applies([patterns = take_pattern<simple_parser>(c, 1), zone = c.catalog.zone](
                       std::string_view text, std::string_view pattern) mutable {
    const auto time = parse_instant(patterns(pattern), text, zone);
    return time ? std::optional(time->seconds) : std::nullopt;
  });
}

expression_ptr to_timestamp(call& c) {
  return c.applies(sql_type::timestamp(3), [patterns = take_pattern<time_parser>(c, 1)](
                                               std::string_view text, std::string_view pattern) mutable {
    return parse_timestamp(patterns(pattern), text);
  });
}

expression_ptr to_date(call& c) {
  if (c.size() == 1) return c.applies(date_type, from_text::date);
  return c.applies(date_type, [patterns = take_pattern<simple_parser>(c, 1)](
                                  std::string_view text, std::string_view pattern) mutable {
    const auto time = patterns(pattern).parse(text);
    return time && in_range(time->utc_seconds()) ? std::optional(day_of(date_time{time->utc_seconds()}))
                                                 : std::nullopt;
  });
}

expression_ptr instant_from_text(call& c) {
  auto patterns = take_pattern<time_parser>(c, 1);
  c.with_default(2, text_literal("UTC"));
  return c.applies(sql_type::timestamp_ltz(3),
                   [patterns, zones = cached<session_zone>(c, 2)](
                       std::string_view text, std::string_view pattern, std::string_view zone) mutable {
                     const auto time = parse_timestamp(patterns(pattern), text);
                     return time ? std::optional(to_instant(*time, zones(zone))) : std::nullopt;
                   });
}

int check_epoch_precision(std::int64_t precision) {
  if (precision < 0 || precision > 9) {
    throw value_error(
        "the precision of TO_TIMESTAMP_LTZ must be between 0 for seconds and 9 for nanoseconds, got " +
        std::to_string(precision));
  }
  return static_cast<int>(precision);
}

/// Drops the digits beyond `precision`, towards 1970.
std::optional<date_time> convert_epoch_nanos(std::optional<int128> nanos, int precision) {
  if (!nanos || !fits_precision(*nanos, 24)) return std::nullopt;
  const date_time time = from_nanos(*nanos - *nanos % powers_of_ten[9 - precision]);
  return in_range(time.seconds) ? std::optional(time) : std::nullopt;
}

expression_ptr to_timestamp_ltz(call& c) {
  if (c.type(0).is_text()) return instant_from_text(c);
  c.expect(c.size() < 3);
  c.with_default(1, integer_literal(3)).take<std::int64_t>(1);
  const auto literal = c.literal_integer(1);
  const int precision = literal ? std::max(check_epoch_precision(*literal), 3) : 3;
  const sql_type type = sql_type::timestamp_ltz(precision);
  if (literal && precision == 3 && c.type(0).is_integer()) {
    return c.applies(type,
                     [unit = static_cast<std::int64_t>(powers_of_ten[3 - *literal])](std::int64_t count) {
                       const std::int64_t millis = saturating_multiply(count, unit);
                       return millis_in_range(millis) ? std::optional(millis) : std::nullopt;
                     });
  }
  if (c.type(0).is_exact()) {
    const auto make_kernel = [precision, scale = c.type(0).scale]<class Digits>(Digits /*storage*/) {
      return lift([=](Digits count, std::int64_t digits) {
        return convert_epoch_nanos(
            rescale({count, scale}, 9 - check_epoch_precision(digits), rounding::towards_zero), precision);
      });
    };
    return c.returns(
        type, c.type(0).stored_as() == storage::wide ? make_kernel(int128{}) : make_kernel(std::int64_t{}));
  }
  return c.applies(type, [precision](double count, std::int64_t digits) {
    return convert_epoch_nanos(
        real_to_decimal(count, 9 - check_epoch_precision(digits), rounding::towards_zero), precision);
  });
}

expression_ptr convert_zone(call& c) {
  return c.applies(
      [parser = simple_parser(standard_pattern), formatter = simple_formatter(standard_pattern),
       sources = cached<session_zone>(c, 1), targets = cached<session_zone>(c, 2),
       shown = std::string()](std::string_view text, std::string_view from, std::string_view to) mutable {
        const auto time = parse_instant(parser, text, sources(from));
        return time ? std::optional(show(shown, formatter, to_local(*time, targets(to)))) : std::nullopt;
      });
}

expression_ptr now(call& c) {
  c.deterministic = false;
  return c.returns(sql_type::timestamp_ltz(3), [](const kernel_input& in, column& out) {
    for (std::size_t row = 0; row < in.rows.count; ++row) out.push(in.context.now);
  });
}

expression_ptr now_as(const call& c, const sql_type& type) {
  return c.catalog.cast(c.catalog.call("NOW", {}), type);
}

expression_ptr current_watermark(call& c) {
  c.expect(c.type(0).is_timestamp());
  c.deterministic = false;
  return c.returns({c.type(0).kind, 3}, [](const kernel_input& in, column& out) {
    ticks watermark = in.context.watermark;
    auto next = in.marks.begin();
    for (std::size_t row = 0; row < in.rows.count; ++row) {
      for (; next != in.marks.end() && next->position <= in.rows[row]; ++next) watermark = next->time;
      watermark == min_time ? out.push_null() : out.push(watermark);
    }
  });
}

constexpr function_entry clock_entries[] = {
    {"DATE_FORMAT", 2, 2, "DATE_FORMAT(timestamp, pattern)", "A time as text.",
     [](call& c) {
       return c.type(0).is_text() ? date_format<simple_formatter>(c) : date_format<time_formatter>(c);
     }},
    {"TO_TIMESTAMP", 1, 2, "TO_TIMESTAMP(s [, pattern])", "Text as TIMESTAMP(3), or NULL.", to_timestamp},
    {"TO_DATE", 1, 2, "TO_DATE(s [, pattern])", "Text as DATE, or NULL.", to_date},
    {"TO_TIMESTAMP_LTZ", 1, 3,
     "TO_TIMESTAMP_LTZ(number [, precision]), TO_TIMESTAMP_LTZ(s [, pattern [, zone]])",
     "An instant from seconds (precision 0), milliseconds (3, the default), microseconds (6) or nanoseconds "
     "(9) since 1970, or from text, by default in UTC.",
     to_timestamp_ltz},
    {"FROM_UNIXTIME", 1, 2, "FROM_UNIXTIME(seconds [, pattern])",
     "Seconds since 1970 as text in the session's zone.", from_unixtime},
    {"UNIX_TIMESTAMP", 1, 2, "UNIX_TIMESTAMP(s [, pattern])",
     "Text in the session's zone as seconds since 1970, or NULL.", unix_timestamp},
    {"UNIX_TIMESTAMP", 0, 0, "UNIX_TIMESTAMP()", "The present second since 1970.",
     [](call& c) { return c.catalog.call("EXTRACT", {text_literal("EPOCH"), c.catalog.call("NOW", {})}); }},
    {"CONVERT_TZ", 3, 3, "CONVERT_TZ(s, from_zone, to_zone)",
     "A time, as text, on the clock of another zone.", convert_zone},
    {"NOW,CURRENT_TIMESTAMP,CURRENT_ROW_TIMESTAMP", 0, 1, "NOW(), CURRENT_TIMESTAMP, CURRENT_ROW_TIMESTAMP()",
     "The present instant.", now},
    {"PROCTIME", 0, 0, "PROCTIME()", "The present instant, as a processing-time attribute.", now},
    {"LOCALTIMESTAMP", 0, 1, "LOCALTIMESTAMP", "What the session's clock shows.",
     [](call& c) { return now_as(c, sql_type::timestamp(3)); }},
    {"CURRENT_DATE", 0, 0, "CURRENT_DATE", "Today, in the session's zone.",
     [](call& c) { return now_as(c, date_type); }},
    {"CURRENT_TIME,LOCALTIME", 0, 1, "CURRENT_TIME, LOCALTIME", "The time of day, in the session's zone.",
     [](call& c) { return now_as(c, sql_type::time()); }},
    {"CURRENT_WATERMARK", 1, 1, "CURRENT_WATERMARK(rowtime)",
     "The watermark when the row arrived; NULL before the first.", current_watermark},
};

}  // namespace

function_section clock_functions() { return {"Time as text, epochs and the clock", clock_entries}; }

}  // namespace weir::runtime::functions
