#include "weir/runtime/time/time_text.hpp"

#include <array>
#include <charconv>

namespace weir::runtime {
namespace {

constexpr std::int64_t seconds_per_day = 86'400;
constexpr std::int64_t nanos_per_second = 1'000'000'000;
constexpr std::array<std::uint32_t, 10> powers_of_ten{
    1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};

/// Consumes text from the front. A mismatch is remembered, so that a parser checks once, at the end.
class time_parser {
 public:
  explicit time_parser(std::string_view text) : next_(text.data()), end_(text.data() + text.size()) {}

  template <class T>
  std::optional<T> result(const T& value) const {
    return valid_ && at_end() ? std::optional(value) : std::nullopt;
  }
  bool at_end() const { return next_ == end_; }
  void require(bool condition) { valid_ = valid_ && condition; }

  bool skip(char wanted) {
    if (at_end() || *next_ != wanted) return false;
    ++next_;
    return true;
  }

  std::int32_t date() {
    const std::chrono::year year(number(4, 4));
    const char separator = at_end() ? '-' : *next_;
    require(skip('-') || skip('/'));
    const std::chrono::month month(number(1, 2));
    require(skip(separator));
    const std::chrono::year_month_day day(year, month, std::chrono::day(number(1, 2)));
    require(day.ok());
    return static_cast<std::int32_t>(std::chrono::sys_days(day).time_since_epoch().count());
  }

  date_time time_of_day() {
    const int hour = number(1, 2);
    require(skip(':'));
    const int minute = number(2, 2);
    int second = 0;
    std::uint32_t nanos = 0;
    if (skip(':')) {
      second = number(2, 2);
      if (skip('.') || skip(',')) {
        const char* first = next_;
        nanos = number(1, 9);
        nanos *= powers_of_ten[9 - (next_ - first)];
      }
    }
    require(hour < 24 && minute < 60 && second < 60);
    return {hour * 3600 + minute * 60 + second, nanos};
  }

  std::int32_t offset() {
    skip(' ');
    if (skip('Z') || skip('z')) return 0;
    if (skip('U')) {
      require(skip('T') && skip('C'));
      return 0;
    }
    const bool behind = skip('-');
    require(behind || skip('+'));
    const int hours = number(2, 2);
    const int minutes = skip(':') || !at_end() ? number(2, 2) : 0;
    require(hours <= 18 && minutes < 60);
    return (behind ? -60 : 60) * (hours * 60 + minutes);
  }

 private:
  int number(int fewest, int most) {
    int value = 0;
    int digits = 0;
    for (; digits < most && !at_end() && *next_ >= '0' && *next_ <= '9'; ++digits) {
      value = value * 10 + (*next_++ - '0');
    }
    require(digits >= fewest);
    return value;
  }

  const char* next_;
  const char* end_;
  bool valid_ = true;
};

char* write_digits(char* out, std::uint32_t value, int digits) {
  for (int i = digits - 1; i >= 0; --i, value /= 10) out[i] = static_cast<char>('0' + value % 10);
  return out + digits;
}

char* write_pair(char* out, char before, std::uint32_t value) {
  *out = before;
  return write_digits(out + 1, value, 2);
}

}  // namespace

std::optional<std::int64_t> join_time(const date_time& time, std::int64_t per_second) {
  const __int128_t count =
      __int128_t{time.utc_seconds()} * per_second + time.nanos * per_second / nanos_per_second;
  if (count < min_time || count > max_time) return std::nullopt;
  return static_cast<std::int64_t>(count);
}

std::optional<std::int64_t> parse_time_of_day(std::string_view text) {
  time_parser parser(text);
  const date_time time = parser.time_of_day();
  return parser.result(time.seconds * nanos_per_second + time.nanos);
}

std::optional<date_time> parse_date_time(std::string_view text) {
  time_parser parser(text);
  const std::int64_t days = parser.date();
  date_time time;
  if (!parser.at_end()) {
    parser.require(parser.skip(' ') || parser.skip('T') || parser.skip('t'));
    time = parser.time_of_day();
    if (!parser.at_end()) time.offset = parser.offset();
  }
  time.seconds += days * seconds_per_day;
  return parser.result(time);
}

char* write_date(char* out, std::int64_t days) {
  // std::chrono's years end at 32767, but the calendar repeats every 400.
  constexpr std::int64_t days_per_cycle = 146'097;
  const std::chrono::year_month_day day{std::chrono::sys_days(std::chrono::days(days % days_per_cycle))};
  const std::int64_t year = static_cast<int>(day.year()) + days / days_per_cycle * 400;
  out = year >= 0 && year <= 9999 ? write_digits(out, static_cast<std::uint32_t>(year), 4)
                                  : std::to_chars(out, out + 20, year).ptr;
  out = write_pair(out, '-', static_cast<unsigned>(day.month()));
  return write_pair(out, '-', static_cast<unsigned>(day.day()));
}

char* write_time_of_day(char* out, std::int64_t nanos, int digits) {
  const auto seconds = static_cast<std::uint32_t>(nanos / nanos_per_second);
  const auto fraction = static_cast<std::uint32_t>(nanos % nanos_per_second);
  out = write_digits(out, seconds / 3600, 2);
  out = write_pair(out, ':', seconds / 60 % 60);
  out = write_pair(out, ':', seconds % 60);
  if (digits == digits_as_needed) {
    digits = fraction == 0 ? 0 : fraction % 1'000'000 == 0 ? 3 : fraction % 1'000 == 0 ? 6 : 9;
  }
  if (digits == 0) return out;
  *out++ = '.';
  return write_digits(out, fraction / powers_of_ten[9 - digits], digits);
}

char* write_date_time(char* out, const date_time& time, int digits, char separator) {
  out = write_date(out, floor_div(time.seconds, seconds_per_day));
  *out++ = separator;
  return write_time_of_day(out, floor_mod(time.seconds, seconds_per_day) * nanos_per_second + time.nanos,
                           digits);
}

std::string format_timestamp(timestamp time) {
  std::array<char, max_time_text> text{};
  return {text.data(), write_date_time(text.data(), split_time(to_ticks(time), nanos_per_second))};
}

}  // namespace weir::runtime
