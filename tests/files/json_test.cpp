#include <map>

#include "files/fixtures.hpp"

namespace weir::test {
namespace {

struct json_flags {
  std::optional<int> m;
  std::optional<int> M;
  std::optional<int> id;
  std::optional<int> zip_code;

  bool operator==(const json_flags&) const = default;
};
WEIR_RECORD(json_flags, m, M, id, zip_code)

struct json_document {
  json_flags flags;
  std::map<std::string, int> counts;
  std::optional<char> separator;
};
WEIR_RECORD(json_document, flags, counts, separator)

template <class T>
struct json_outcome {
  std::vector<T> records;
  std::vector<std::string> notices;
};

template <class T>
json_outcome<T> read_json_with_notices(const std::string& line, int line_count) {
  std::string text;
  for (int i = 0; i < line_count; ++i) text += line + "\n";
  const scratch_folder directory;
  source_driver driver(json_input(read_records<T, nesting::nested>()),
                       {.path = directory.write("input", text)});
  json_outcome<T> outcome;
  driver.job.notify = [&](const std::string& notice) { outcome.notices.push_back(notice); };
  outcome.records = driver.read<T>();
  return outcome;
}

TEST_CASE("a JSON member fills one field, across case and separators but not across a leading underscore") {
  const int line_count = GENERATE(1, 10'000);
  const std::string members = R"({"M":1,"_id":2,"ZIP-CODE":3,"zipCode":4})";
  const json_flags expected{{}, 1, {}, 4};

  const auto flat = read_json_with_notices<json_flags>(members, line_count);
  CHECK((flat.records == std::vector(line_count, expected)));
  const auto nested = read_json_with_notices<json_document>(R"({"flags":)" + members + "}", line_count);
  CHECK((nested.records.back().flags == expected));
  for (const std::vector<std::string>& notices : {flat.notices, nested.notices}) {
    REQUIRE(notices.size() == 2);
    CHECK_THAT(notices[0], ContainsSubstring("field 'zip_code' is read from the JSON member 'zipCode'"));
    CHECK_THAT(notices[1], ContainsSubstring("its member '_id' does not fill the field 'id'"));
  }
}

TEST_CASE("the last duplicate JSON key wins in structs and maps, whatever the earlier value") {
  const auto outcome = read_json_with_notices<json_document>(
      R"({"flags":{"id":"x","id":2},"counts":{"a":"x","b":1,"a":3},"separator":" "})", 1);
  CHECK(outcome.records.at(0).flags.id == 2);
  CHECK(outcome.records.at(0).counts == std::map<std::string, int>{{"a", 3}, {"b", 1}});
  CHECK(outcome.records.at(0).separator == ' ');
}

TEST_CASE("a JSON source resumes between any two records of a line") {
  const std::string record = R"({"shop":"]","amount":)";
  const std::string first = GENERATE(as<std::string>{}, "", "[]\n", "[\n]");
  const std::string text = first + record + "0}" + record + "1}[" + record + "2}, " + record + "3}]\n[" +
                           record + "4}]" + record + "5}";
  const scratch_folder directory;
  const std::string path = directory.write("input", text);
  std::string position;
  for (int amount = 0; amount < 6; ++amount) {
    source_driver driver(sales_json(), {.path = path});
    driver.job.batch_limit = 1;
    driver.open(0, position);
    CHECK(driver.read(1) == sales{{"]", amount, {}}});
    position = driver.position();
  }
}

}  // namespace
}  // namespace weir::test
