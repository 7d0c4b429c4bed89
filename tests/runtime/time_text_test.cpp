#include "weir/runtime/time/time_text.hpp"

#include <array>
#include <map>
#include <mutex>
#include <random>

#include "support/catch.hpp"
#include "weir/runtime/formats/text.hpp"

using namespace weir::runtime;
using namespace std::chrono_literals;

namespace {

enum class colour { red, green };
BOOST_DESCRIBE_ENUM(colour, red, green)

struct shape {
  std::string name;
  std::optional<double> area;
  colour paint;
  std::map<int, std::vector<bool>> flags;
};
WEIR_RECORD(shape, name, area, paint, flags)

template <class T>
std::string text_of(const T& value) {
  std::string text;
  append_text(text, value);
  return text;
}

}  // namespace

TEST_CASE("the spellings of one instant agree") {
  const std::string text = GENERATE("2026-06-25T09:15:00Z", "2026-06-25T11:15:00+02:00", "2026-06-25 09:15",
                                    "2026-06-25 09:15:00.000Z", "2026/6/25 3:45:00 -0530",
                                    "2026-06-25 10:15:00+01", "2026-06-25 09:15:00 UTC");
  CHECK(parse_date_time(text).value().utc_seconds() == 1'782'378'900);
}

TEST_CASE("days and times that do not exist or are ambiguous are refused") {
  const std::string text =
      GENERATE("2023-02-30", "1900-02-29", "2026-13-01", "2026-06-25 24:00:00", "2026-06-25 09:60", "",
               "01/02/2024", "2026-06/25", "2026-06-25T", "2026-06-25 09:15:00.1234567890",
               "2026-06-25 09:15:00+19", "2026-06-25 09:15:00 CET", "2026-06-25 09:15:00.");
  CHECK_FALSE(parse_date_time(text));
}

TEST_CASE("times of the years 0 to 9999 read back exactly") {
  const std::int64_t first = parse_date_time("0000-01-01").value().seconds;
  const std::int64_t last = parse_date_time("9999-12-31 23:59:59").value().seconds;
  CHECK(first == -62'167'219'200);
  CHECK(last == 253'402'300'799);
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000; ++i) {
    const date_time time{std::uniform_int_distribution(first, last)(random),
                         static_cast<std::uint32_t>(random() % 1'000'000'000)};
    std::array<char, max_time_text> text{};
    const date_time again = parse_date_time({text.data(), write_date_time(text.data(), time)}).value();
    REQUIRE(std::pair(again.seconds, again.nanos) == std::pair(time.seconds, time.nanos));
  }
  CHECK_FALSE(join_time({last}, 1'000'000'000));
}

TEST_CASE("any value can be shown") {
  CHECK(text_of(weir::timestamp(-1ms)) == "1969-12-31 23:59:59.999");
  CHECK(text_of(std::chrono::sys_days(std::chrono::days(1))) == "1970-01-02");
  CHECK(text_of(100000.0) == "100000");
  CHECK(text_of(std::tuple(1, "a", std::optional<int>())) == R"([1,"a",null])");
  CHECK(text_of(shape{"a\"\n", 0.5, colour::green, {{1, {true, false}}}}) ==
        R"({"name":"a\"\n","area":0.5,"paint":"green","flags":{"1":[true,false]}})");
  CHECK(text_of(std::mutex()) == "<std::mutex>");
  CHECK(printable("é\x1b[2J\xff\xc2\x9b\n") == R"(é\x1b[2J\xff\xc2\x9b\n)");
}
