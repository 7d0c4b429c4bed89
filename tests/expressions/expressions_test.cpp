#include "expressions/terms.hpp"

// What agrees with Flink is checked by the recorded SQL cases. These check the rest.

namespace weir::runtime::terms {
namespace {

const expression_ptr n = make_column(0, int_type, "n");

struct some_numbers {
  column_batch input{std::vector{int_type}};

  some_numbers() { fill(input, {{2L}, {0L}, {sql_value()}, {-5L}}); }
};

TEST_CASE_METHOD(some_numbers, "a branch raises no error for rows that do not reach it") {
  const auto quotient = fn("/", {num("10"), n});
  const auto is_zero = fn("=", {n, num("0")});
  const auto positive = fn(">", {quotient, num("0")});
  CHECK(message_of<value_error>([&] { shown(quotient, input); }) ==
        "division by zero in 10 / n, where n = 0");
  CHECK(shown(fn("IF", {is_zero, num("99"), quotient}), input) == "5 99 NULL -2");
  CHECK(shown(fn("AND", {fn("NOT", {is_zero}), positive}), input) == "TRUE FALSE NULL FALSE");
  CHECK(shown(fn("OR", {is_zero, positive}), input) == "TRUE TRUE NULL FALSE");
  CHECK(shown(fn("COALESCE", {n, quotient, num("7")}), input) == "2 0 7 -5");
  CHECK(shown(fn("CASE", {fn(">", {n, num("9")}), fn("/", {num("1"), num("0")})}), input) ==
        "NULL NULL NULL NULL");
  CHECK(shown(evaluator(quotient).evaluate(input, std::array<std::uint32_t, 2>{0, 3}), int_type) == "5 -2");
  CHECK(evaluator(quotient).evaluate(input, selection()).size() == 0);
}

TEST_CASE_METHOD(some_numbers,
                 "a filter keeps the rows that are TRUE, and a literal has a value for each row") {
  evaluator filter(fn("<>", {n, num("0")}));
  const selection kept = filter.select(input);
  CHECK(std::vector(kept.begin(), kept.end()) == std::vector<std::uint32_t>{0, 3});
  CHECK(shown(str("x"), input) == "x x x x");
}

TEST_CASE("random trees give each row in a batch what constant folding gives it alone") {
  std::mt19937_64 random(3);
  const std::vector types{int_type, int_type};
  const auto small = [&] { return random() % 4 == 0 ? sql_value() : sql_value(std::int64_t(random() % 4)); };
  const std::function<expression_ptr(int, bool)> grow = [&](int depth, bool truth) -> expression_ptr {
    if (depth <= 0 && !truth)
      return random() % 3 == 0 ? make_literal(small(), int_type) : make_column(random() % 2, int_type);
    const auto number = [&] { return grow(depth - 1, false); };
    const auto condition = [&] { return grow(depth - 1, true); };
    switch (depth <= 0 ? 0 : random() % 4) {
      case 0:
        return fn(truth ? "<" : "+", {number(), number()});
      case 1:
        return truth ? fn("AND", {condition(), condition()}) : fn("COALESCE", {number(), number()});
      case 2:
        return truth ? fn("OR", {condition(), condition()}) : fn("NULLIF", {number(), number()});
      default:
        return truth ? fn("IN", {number(), number(), number()})
                     : fn("CASE", {condition(), number(), condition(), number(), number()});
    }
  };
  for (int round = 0; round < 100; ++round) {
    const expression_ptr tree = grow(3, round % 2 == 0);
    evaluator reused(tree);
    for (const std::size_t size : {12, 5}) {
      std::vector<row> rows(size);
      for (row& values : rows) values = {small(), small()};
      column_batch input(types);
      fill(input, rows);
      const column& results = reused.evaluate(input);
      for (std::size_t i = 0; i < size; ++i) {
        const auto folded = substitute_columns(
            tree, std::vector{make_literal(rows[i][0], int_type), make_literal(rows[i][1], int_type)});
        REQUIRE((folded->is_literal() && folded->value == results.value(i)));
      }
    }
  }
}

TEST_CASE_METHOD(some_numbers, "CURRENT_WATERMARK follows the marks, and PROCTIME the context") {
  input.marks = {{1, 1000}, {3, 2000}};
  const auto watermark = fn("CURRENT_WATERMARK", {at("2020-01-01 00:00:00")});
  CHECK(shown(evaluator(watermark).evaluate(input), int_type) == "NULL 1000 1000 2000");
  CHECK(shown(evaluator(watermark).evaluate(input, std::array<std::uint32_t, 2>{0, 3}, {.watermark = 5}),
              int_type) == "5 2000");
  CHECK(shown(evaluator(fn("PROCTIME", {})).evaluate(input, {.now = 7}), int_type) == "7 7 7 7");
}

TEST_CASE_METHOD(some_numbers, "a user's function gets its arguments in the types that it names") {
  function_catalog own;
  own.add("Half", {{double_type}, double_type, [](std::span<const sql_value> values) {
                     return is_null(values[0]) ? -1 : std::get<double>(values[0]) / 2;
                   }});
  CHECK(shown(own.call("half", {n}), input) == "1.0 0.0 -1.0 -2.5");
  CHECK(refused_with([&] { own.call("half", {str("x")}); }, "HALF(DOUBLE)"));
}

TEST_CASE("expressions compare by structure and print as SQL") {
  const auto make = [](std::string_view bound) {
    return fn("AND", {fn("BETWEEN", {n, num("1"), fn("+", {num(bound), num("1")})}),
                      fn("IS NOT NULL", {catalog.cast(n, string_type)})});
  };
  CHECK(expression_text(*make("2")) == "(n >= 1) AND (n <= 3) AND CAST(n AS STRING) IS NOT NULL");
  CHECK(same_expression(*make("2"), *make("2")));
  CHECK_FALSE(same_expression(*make("2"), *make("3")));
}

TEST_CASE("numbers that do not fit are errors, where Flink wraps them or gives NULL") {
  const auto least = num("-9223372036854775808");
  CHECK(fails_with(fn("+", {num("2147483647"), num("1")}), "overflow"));
  CHECK(fails_with(fn("ABS", {num("-2147483648")}), "overflow"));
  CHECK(fails_with(fn("/", {least, num("-1")}), "overflow"));
  CHECK(fails_with(fn("ROUND", {num("2147483647"), num("-1")}), "overflow"));
  CHECK(fails_with(fn("*", {num(std::string(20, '9')), num(std::string(20, '9'))}), "overflow"));
  CHECK(fails_with(catalog.cast(num("3000000000"), int_type), "3000000000"));
  CHECK(fails_with(catalog.cast(num("1e30"), bigint_type), "BIGINT"));
  CHECK(fails_with(catalog.cast(num("99.96"), sql_type::decimal(3, 1)), "DECIMAL(3, 1)"));
  CHECK(fails_with(fn("TIMESTAMPDIFF", {str("SECOND"), at("1900-01-01"), at("2000-01-01")}), "overflow"));
  CHECK(shown(fn("MOD", {least, num("-1")})) == "0");
  CHECK(shown(catalog.try_cast(num("3000000000"), int_type)) == "NULL");
}

TEST_CASE("times are right before 1970 and at both ends of the calendar") {
  const auto early = at("1969-12-31 22:30:00.5");
  CHECK(shown(fn("HOUR", {early})) == "22");
  CHECK(shown(catalog.cast(early, {type_kind::date})) == "1969-12-31");
  CHECK(shown(fn("FLOOR", {early, str("HOUR")})) == "1969-12-31 22:00:00.0");
  CHECK(shown(fn("CEIL", {at("2024-03-01 10:00:00"), str("MONTH")})) == "2024-04-01 00:00:00");
  CHECK(shown(fn("TIMESTAMPADD", {str("NANOSECOND"), num("1"), at("0000-01-01 00:00:00")})) ==
        "0000-01-01 00:00:00.000000001");
  CHECK(fails_with(fn("+", {at("9999-12-31 23:59:59.999999999"), interval_literal("1", "SECOND")}), "9999"));
  for (const char* function : {"TO_TIMESTAMP", "UNIX_TIMESTAMP", "TO_DATE"}) {
    CHECK(shown(fn(function, {str("2023-02-30 10:00:00")})) == "NULL");
  }
}

TEST_CASE("an instant keeps its meaning on the day that the clocks go back") {
  function_catalog berlin;
  berlin.zone = session_zone("Europe/Berlin");
  const auto second_half_past_two = berlin.call("TO_TIMESTAMP_LTZ", {num("1729992600"), num("0")});
  CHECK(shown(berlin.call("FLOOR", {second_half_past_two, str("HOUR")})) == "2024-10-27 01:00:00.000");
  CHECK(shown(berlin.call("FLOOR", {second_half_past_two, str("DAY")})) == "2024-10-26 22:00:00.000");
  CHECK(shown(berlin.call("EXTRACT", {str("EPOCH"), second_half_past_two})) == "1729992600");
}

TEST_CASE("text functions keep whole characters, and replacements insert groups") {
  CHECK(shown(fn("LPAD", {str("😀😀"), num("1"), str("x")})) == "😀");
  CHECK(shown(fn("INITCAP", {str("élan vital")})) == "Élan Vital");
  CHECK(shown(fn("ASCII", {str("é")})) == "233");
  CHECK(shown(fn("OVERLAY", {str("abcd"), str("-"), num("3"), num("0")})) == "ab-cd");
  CHECK(shown(fn("REGEXP_REPLACE", {str("ab"), str("(a)(b)"), str("$2$1 \\$1 $3")})) == "ba $1 $3");
}

TEST_CASE("a misuse is refused while the query is planned, with its cause") {
  const auto text = make_column(0, string_type);
  CHECK(refused_with([] { fn("+", {boolean_literal(true), n}); }, "(BOOLEAN, INT)"));
  CHECK(refused_with([] { fn("UPPER", {}); }, "UPPER(s)"));
  CHECK(refused_with([&] { fn("REGEXP", {text, str("(?<=a+)b")}); }, "look-behind"));
  CHECK(refused_with([&] { fn("TO_DATE", {text, str("yyyy-MM-ddTHH")}); }, "single quotes"));
  CHECK(refused_with([&] { fn("JSON_VALUE", {text, str("$[?(@.a)]")}); }, "filters"));
  CHECK(refused_with([&] { fn("CONVERT_TZ", {text, str("../UTC"), str("UTC")}); }, "not a time zone"));
  CHECK(refused_with([] { interval_literal("1 24", "DAY", "HOUR"); }, "DAY TO HOUR"));
  CHECK(refused_with([] { at("2023-02-29 00:00:00"); }, "TIMESTAMP"));
}

TEST_CASE("size and depth have limits") {
  const auto grow = [](std::string_view function, bool doubles) {
    for (expression_ptr tree = n;;) tree = fn(function, {tree, doubles ? tree : n});
  };
  CHECK(refused_with([&] { grow("+", false); }, "deep"));
  CHECK(refused_with([&] { grow("+", true); }, "parts"));
  CHECK(refused_with([&] { grow("ROW", false); }, "a type is nested"));
  CHECK(refused_with([&] { grow("ROW", true); }, "a type has more"));
  CHECK(fails_with(fn("REPEAT", {str("ab"), num("9223372036854775807")}), "16 MiB"));
}

}  // namespace
}  // namespace weir::runtime::terms
