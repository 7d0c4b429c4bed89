#include "weir/runtime/codec/codec.hpp"

#include <deque>
#include <map>
#include <set>

#include "support/catch.hpp"
#include "weir/runtime/time/ticks.hpp"

namespace {

using namespace weir;
using namespace weir::runtime;

struct everything {
  std::int64_t number = 0;
  std::string text;
  std::optional<double> maybe;
  std::vector<bool> flags;
  std::map<std::string, std::deque<int>> lists;
  std::set<int> members;
  std::variant<int, std::string> either;
  std::pair<timestamp, duration> times;
  std::vector<everything> children;
  bool operator==(const everything&) const = default;
};
WEIR_RECORD(everything, number, text, maybe, flags, lists, members, either, times, children)

struct before {
  int count = 0;
  std::string label;
};
WEIR_RECORD(before, count, label)

struct extended {
  std::string label;
  double rate = 1.5;
  int count = 0;
};
WEIR_RECORD(extended, label, rate, count)

struct retyped {
  double count = 0;
  std::string label;
};
WEIR_RECORD(retyped, count, label)

struct partly_listed {
  int listed = 0;
  int forgotten = 0;
};
WEIR_RECORD(partly_listed, listed)

template <class T>
std::string encode(const T& value) {
  byte_writer out;
  out.write(value);
  return out.take();
}

everything sample() {
  everything value{
      -5, "héllo", 2.5, {true, false}, {{"a", {1, 2}}}, {3, 4}, "right", {to_timestamp(7), duration(9)}, {}};
  value.children.emplace_back().text = std::string(300, 'x');
  return value;
}

}  // namespace

TEST_CASE("a value reads back as it was written") {
  const std::string bytes = encode(sample());
  byte_reader in(bytes);
  CHECK(in.read<everything>() == sample());
  CHECK(in.at_end());
  CHECK_FALSE(find_obstacle(schema_of<everything>()));
}

TEST_CASE("bytes cut short anywhere are refused") {
  const std::string bytes = encode(sample());
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    byte_reader in(std::string_view(bytes).substr(0, size));
    REQUIRE_THROWS_AS(in.read<everything>(), checkpoint_error);
  }
}

TEST_CASE("a struct that gained a field and changed its order reads old values") {
  const field_layouts layouts =
      match_schemas(schema_of<std::vector<before>>(), schema_of<std::vector<extended>>());
  const std::string bytes = encode(std::vector<before>{{7, "seven"}});
  const extended value = byte_reader(bytes, &layouts).read<std::vector<extended>>().at(0);
  CHECK(value.count == 7);
  CHECK(value.label == "seven");
  CHECK(value.rate == 1.5);
}

TEST_CASE("a changed or removed field is refused by name") {
  CHECK_THROWS_WITH(match_schemas(schema_of<before>(), schema_of<retyped>()),
                    "field 'count' is stored as int32 but is now float64");
  CHECK_THROWS_WITH(match_schemas(schema_of<extended>(), schema_of<before>()), ContainsSubstring("'rate'"));
}

TEST_CASE("types that cannot be saved whole say why") {
  CHECK_THAT(find_obstacle(schema_of<std::vector<int*>>()).value_or(""), ContainsSubstring("int*"));
  CHECK_THAT(find_obstacle(schema_of<partly_listed>()).value_or(""),
             ContainsSubstring("leaves out a member"));
}
