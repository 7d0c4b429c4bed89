#include "weir/runtime/expressions/function_table.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "expressions/terms.hpp"
#include "weir/runtime/aggregates/aggregate_function.hpp"

namespace weir::runtime::terms {
namespace {

template <class Entry>
std::string section_text(std::string_view title, std::span<const Entry> entries) {
  std::string text = "\n## " + std::string(title) + "\n\n| Form | Result |\n|---|---|\n";
  for (const Entry& entry : entries) {
    text += "| `";
    for (const char byte : entry.syntax) text.append(byte == '|' ? "\\" : "") += byte;
    text.append("` | ").append(entry.meaning) += " |\n";
  }
  return text;
}

TEST_CASE("the manual lists the functions as their tables do") {
  std::string tables;
  for (const auto& section : functions::function_table())
    tables += section_text(section.title, section.entries);
  tables += section_text("Aggregates", aggregates::aggregate_table());

  std::ostringstream page;
  page << std::ifstream(WEIR_FUNCTIONS_PAGE).rdbuf();
  const std::string expected = page.str().substr(0, page.str().find("-->\n") + 4) + tables;
  if (std::getenv("WEIR_UPDATE_DOCS") != nullptr) std::ofstream(WEIR_FUNCTIONS_PAGE) << expected;
  INFO("run this test with WEIR_UPDATE_DOCS=1 to rewrite the page");
  CHECK((page.str() == expected));
}

TEST_CASE("every function meets any arguments with a value of its type or with a plain error") {
  const std::vector<expression_ptr> samples{null_literal(),
                                            null_literal(string_type),
                                            boolean_literal(true),
                                            num("0"),
                                            num("2"),
                                            num("-9223372036854775808"),
                                            num("9223372036854775807"),
                                            num("-0.5"),
                                            num("0." + std::string(38, '9')),
                                            num("1e308"),
                                            str(""),
                                            str("é%,_\\"),
                                            str("DAY"),
                                            str("NULL"),
                                            str("$.a"),
                                            str(R"({"a":[1]})"),
                                            binary_literal("80FF"),
                                            at("0000-01-01 00:00:00"),
                                            at("9999-12-31 23:59:59.999999999"),
                                            temporal_literal(type_kind::date, "1969-12-31"),
                                            temporal_literal(type_kind::time, "23:59:59"),
                                            interval_literal("-99999999", "DAY"),
                                            interval_literal("99999", "MONTH"),
                                            fn("TO_TIMESTAMP_LTZ", {num("0")}),
                                            fn("ARRAY", {num("1"), null_literal()}),
                                            fn("ARRAY", {str("a")}),
                                            fn("MAP", {str(""), num("1.5")}),
                                            fn("ROW", {num("1"), null_literal()})};
  std::mt19937_64 random(6);
  std::size_t computed = 0;
  for (const auto& section : functions::function_table()) {
    for (const functions::function_entry& entry : section.entries) {
      for (std::size_t round = 0; round < (entry.most < 2 ? 40 : 300); ++round) {
        std::vector<expression_ptr> arguments(std::min(entry.fewest + random() % 2, entry.most));
        for (expression_ptr& argument : arguments) argument = samples[random() % samples.size()];
        try {
          shown(fn(functions::split_names(entry.names)[0], arguments));
          ++computed;
        } catch (const error&) {
          continue;
        }
      }
    }
  }
  for (const expression_ptr& from : samples) {
    for (const expression_ptr& to : samples) {
      message_of<expression_error>([&] { shown(catalog.try_cast(from, to->type)); });
    }
  }
  CHECK(computed > 3000);
}

}  // namespace
}  // namespace weir::runtime::terms
