#include <map>
#include <random>

#include "fixtures.hpp"
#include "weir/runtime/formats/csv_scanner.hpp"
#include "weir/runtime/formats/json_scanner.hpp"
#include "weir/runtime/formats/raw.hpp"
#include "weir/runtime/formats/table.hpp"

namespace weir::test {
namespace {

sales two_sales() { return {{"Ann", 3, 1.5}, {"Bo", -20, std::nullopt}}; }

enum class side { buy, sell };
BOOST_DESCRIBE_ENUM(side, buy, sell)

struct place {
  std::string city;
  std::optional<float> height;
  bool operator==(const place&) const = default;
};
WEIR_RECORD(place, city, height)

struct order {
  std::uint64_t id = 0;
  bool paid = false;
  side direction = side::buy;
  timestamp at;
  std::chrono::sys_days day;
  place from;
  std::optional<std::string> note;
  std::vector<place> stops;
  std::map<int, std::pair<char, std::chrono::seconds>> legs;
  bool operator==(const order&) const = default;
};
WEIR_RECORD(order, id, paid, direction, at, day, from, note, stops, legs)

struct outcome {
  sales good;
  std::vector<bad_record> bad;
};

outcome parse_skipping(const input_format& format, std::string_view text, std::size_t limit = 1 << 20) {
  outcome seen;
  seen.good = parse(format, text,
                    {.path = {}, .max_record_bytes = limit, .on_bad_record = [&](const bad_record& bad) {
                       seen.bad.push_back(bad);
                     }});
  return seen;
}

TEST_CASE("CSV as people save it gives the clean file's records") {
  const std::string text =
      GENERATE("shop,amount,unit_price\nAnn,3,1.5\nBo,-20,\n", "Ann,3,1.5\nBo,-20,NA",
               "Ann,3,1.5\nBo,-20,#N/A", "\xef\xbb\xbfshop,amount,unit_price\r\nAnn,3,1.5\r\n\r\nBo,-20,\r\n",
               "shop,amount,unit_price\rAnn,3,1.5\rBo,-20,\r",
               "Unit Price;extra;AMOUNT; Shop\n1.5;x;3;Ann\n;y;-20;Bo\n;;;\n",
               "shop\tamount\tunit_price\nAnn\t +3 \t 15e-1\nBo\t-20.0\t\n  \n",
               "Sales by shop\nJune, 2026\n\nshop,amount,unit_price\nAnn,3,1.5\nBo,-20,\n",
               "Sales,,\n,,\nshop,amount,unit_price\nAnn,3,1.5\nBo,-20,\n",
               "\"shop\", \"amount\",\"unit_price\"\r\n\"Ann\",\"3\",\"1.5\"\r\n\"Bo\" ,\"-20\",\"\"\r\n",
               "shop,amount,unit_price\nAnn,3,1.5\nshop,amount,unit_price\nBo,-20,\n");
  CAPTURE(text);
  CHECK(parse(sales_csv(), text) == two_sales());
}

TEST_CASE("CSV's options are obeyed") {
  const csv_options options{.delimiter = '|',
                            .quote = '\'',
                            .escape = '\\',
                            .null_literal = "n/a",
                            .comments = true,
                            .skip_lines = 1};
  CHECK(parse(sales_csv(options), "a|b|c\n# it|'s\n'A\\'n|n'|3|n/a\n'n/a'|4|2\n") ==
        sales{{"A'n|n", 3, {}}, {"n/a", 4, 2}});
  CHECK(parse(sales_csv({.quote = std::nullopt}), "\"a,1,\n") == sales{{"\"a", 1, {}}});
  CHECK(parse(sales_csv(), "shop,amount\n5\" nails,1\n") == sales{{"5\" nails", 1, {}}});
  CHECK(parse(sales_csv(), "").empty());
  CHECK_THROWS_AS(sales_csv({.delimiter = '"'}), pipeline_error);
}

TEST_CASE("JSON as people save it gives the clean file's records") {
  const std::string text =
      GENERATE(R"({"shop":"Ann","amount":3,"unit_price":1.5})"
               "\n"
               R"({"shop":"Bo","amount":-20,"unit_price":null})",
               "\xef\xbb\xbf"
               R"({"unitPrice": "1.5", "x": [{"shop": 1}], "amount": 3, "shop": "A\u006en"})"
               "\r\n\r\n"
               R"( {"SHOP":"no","shop":"Bo","Shop":"no","amount":-20} )"
               "\r\n",
               R"([{"shop":"Ann","amount":3,"unit_price":1.5,"x":"]}\""},{"shop":"Bo","amount":-20}])",
               "[\n {\n  \"shop\": \"Ann\",\n  \"amount\": 3, \"unit_price\": 1.5\n },\n "
               "{\"shop\":\"Bo\",\"amount\":-20}\n]\n",
               "{\n \"shop\": \"Ann\",\n \"amount\": 3, \"unit_price\": "
               "1.5\n}\n{\n\"shop\":\"Bo\",\"amount\":-20\n}\n");
  CAPTURE(text);
  CHECK(parse(sales_json(), text) == two_sales());
}

TEST_CASE("a bad CSV file is refused with the place and the cause") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"shop,amount\n\"a\nb\",1\nAnn,x3\n",
       "input, line 4, column 5: field 'amount': 'x3' is not an integer\n  Ann,x3"},
      {"shop,amount\nAnn,3.7\n", "'3.7' is not an integer"},
      {"shop,amount\nAnn,2147483648\n", "from -2147483648 to 2147483647"},
      {"shop,amount\nAnn,\n", "std::optional"},
      {"shop;amount;unit_price\nAnn;1;1,5\n", "a comma could mark decimals or thousands"},
      {"shop,amount\nAnn,1,5\n", "line 2: expected 2 cells, as in the header, but found 3"},
      {"shop,amount\n" + std::string(70'000, ',') + "x\n", "more than 65536 cells"},
      {"Ann;1;2\n", "set the option delimiter"},
      {"shop,amuont\nAnn,1\n", "the header has no column 'amount'; it has shop, amuont"},
      {"shop,amount,amount\nAnn,1,2\n", "twice"},
      {"a,b,c\nAnn,1,2\n", "names none of the columns shop, amount, unit_price"},
      {"June,2026,\nshop,amount,unit_price\n", "could be a title or data"},
      {"shop,amount\n\"Ann,1\nBo,2\n", "line 2, column 1: the quote"},
      {"shop,amount\nZo\xeb,1\n", "line 2, column 3: the text is not UTF-8"},
      {"\xff\xfes", "set the option encoding"},
      {"shop,amount\nAnn,\x1b[2J\n", "Ann,\\x1b[2J"},
  }));
  CHECK_THROWS_WITH(parse(sales_csv(), text), ContainsSubstring(message));
}

TEST_CASE("a JSON array that is cut off anywhere has a bad record") {
  const std::string whole = "[\n{\"shop\":\"Ann\",\"amount\":3} ,\n{\"shop\":\"]\",\"amount\":-20}\n]";
  for (std::size_t size = 1; size < whole.size(); ++size) {
    const std::string cut = whole.substr(0, size);
    CAPTURE(cut);
    CHECK(parse_skipping(sales_json(), cut).bad.size() == 1);
    CHECK_THROWS(parse(sales_json(), cut));
  }
  CHECK(parse(sales_json(), whole + "\n\n").size() == 2);
}

TEST_CASE("a bad JSON line is set aside, and its neighbours are read") {
  const std::string line = GENERATE(
      as<std::string>{}, R"({"shop":"a","amount":1)", R"({"shop":"a)",
      R"({"shop":"a","amount":1},{"shop":"a","amount":1})", R"({"shop":"a","amount":1}])",
      R"({"shop":"a","amount":1} x)", R"({"shop":a,"amount":1})", "12", R"({"shop":"a","amount":1.5})",
      R"({"amount":1})", R"({"shop":"a","amount":1,})", R"({"shop":"a","amount":1,"x":[)",
      R"({"shop":"\x","amount":1})", "{\"shop\":\"\xff\",\"amount\":1}",
      R"({"shop":"a","amount":1,"x":)" + std::string(9999, '[') + std::string(9999, ']') + "}");
  CAPTURE(line);
  const std::string first = R"({"shop":"Ann","amount":3,"unit_price":1.5})"
                            "\n";
  const outcome seen = parse_skipping(sales_json(), first + line +
                                                        "\n"
                                                        R"({"shop":"Bo","amount":-20})"
                                                        "\n");
  CHECK(seen.good == two_sales());
  REQUIRE(seen.bad.size() == 1);
  CHECK(seen.bad[0].line == 2);
  CHECK(seen.bad[0].offset == first.size());
  CHECK(seen.bad[0].text == line);
}

TEST_CASE("after a long record or an unclosed quote the next line is read") {
  const std::string line = GENERATE(as<std::string>{}, std::string(2000, 'x') + ",1,",
                                    std::string(900'000, 'x') + ",1,", "\"open,1,");
  std::string text = "shop,amount,unit_price\n" + line + "\n";
  for (int i = 0; i < 30'000; ++i) text += "Ann,3,1.5\n";
  const outcome seen = parse_skipping(sales_csv(), text + "Bo,x,\n", 1000);
  CHECK(seen.good.size() == 30'000);
  REQUIRE(seen.bad.size() == 2);
  CHECK(seen.bad[0].line == 2);
  CHECK(seen.bad[1].line == 30'003);
  CHECK(seen.bad[1].offset == text.size());
  CHECK_THROWS_WITH(parse(sales_csv(), text, {.path = {}, .max_record_bytes = 1000}),
                    ContainsSubstring("line 2"));
}

TEST_CASE("where a block is cut does not change what damaged text means") {
  const bool is_csv = GENERATE(true, false);
  const input_format format = is_csv ? sales_csv() : sales_json();
  const auto decodes = format.make("");
  const auto decode = [&](std::string_view text, std::size_t rows, std::string& seen) {
    for (std::vector<bad_record> bad; !text.empty(); bad.clear()) {
      const auto to = format.type.make();
      text.remove_prefix(decodes->decode(text, {.rows = rows, .stop_at_bad_record = false}, *to, bad).bytes);
      for (const sale& each : as_records<sale>(*to).records) append_text(seen, each);
    }
  };
  std::mt19937 random(7);
  for (unsigned round = 0; round < 300; ++round) {
    std::string text = encode(is_csv ? sales_to_csv() : sales_to_json(), batch_of(awkward_sales(8, round)));
    for (unsigned i = 0; i < round % 4; ++i) text[random() % text.size()] = "\",\n \r{}[]:\\"[random() % 11];
    const std::string padded = text + std::string(text_padding, '"');
    const std::string_view all(padded.data(), text.size());
    const std::size_t cut = decodes->whole_records(all.substr(0, random() % all.size()));
    std::string whole;
    std::string in_parts;
    decode(all, 100, whole);
    decode(all.substr(0, cut), 1, in_parts);
    decode(all.substr(cut), 3, in_parts);
    CAPTURE(text, cut);
    REQUIRE(whole == in_parts);
  }
}

TEST_CASE("JSON lines of one shape read as they do one by one") {
  const input_format format = sales_json();
  const auto decodes = format.make("");
  const auto decode = [&](std::string_view text, std::size_t rows) {
    std::string seen;
    std::vector<bad_record> bad;
    while (!text.empty()) {
      const auto to = format.type.make();
      text.remove_prefix(decodes->decode(text, {.rows = rows, .stop_at_bad_record = false}, *to, bad).bytes);
      for (const sale& each : as_records<sale>(*to).records) append_text(seen, each);
    }
    for (const bad_record& each : bad) seen += each.text;
    return seen;
  };
  const std::vector<std::string> values{"null", "true",  R"({"a": [false, {}], "b":"]"})", "-7", "1.25",
                                        "3e2",  R"("")", R"("longer, é, than a word")"};
  const std::string_view damage = "\"\\,:\n\t {}[]0-.ex\xff";
  std::mt19937 random(3);
  for (int round = 0; round < 500; ++round) {
    std::string text;
    for (int line = 0; line < 20; ++line) {
      text += R"({"extra": )" + values[random() % (line < 18 ? 5 : values.size())] + R"(,"shop":)" +
              values[6 + random() % 2] + R"(,"Amount":)" + std::to_string(random() >> (1 + random() % 31)) +
              R"(,"unit_price":)" + values[random() % 2 == 0 ? 0 : 4] + (round % 2 == 0 ? "}\n" : " }\r\n");
    }
    text[text.size() - 1 - random() % 200] = damage[random() % damage.size()];
    const std::string padded = text + std::string(text_padding, '1');
    CAPTURE(text);
    REQUIRE(decode({padded.data(), text.size()}, 100) == decode({padded.data(), text.size()}, 1));
  }
}

TEST_CASE("a nested value reads the same whether or not it is plain enough for the quick way") {
  const auto parts_of = [](const std::string& text, cell_kind kind) {
    const std::string padded = text + std::string(text_padding, '"');
    std::string seen;
    try {
      read_members(cell({padded.data(), text.size()}, kind), [&](std::string_view key, const cell& part) {
        seen += std::string(key) + '=' + std::string(part.text()) + char('0' + static_cast<int>(part.kind));
      });
    } catch (const bad_value&) {
      seen = "bad";
    }
    return seen;
  };
  std::mt19937 random(5);
  const std::string whole =
      R"({"a": -1.5,"b":{"c":[1, "x", null]},"":"longer than a word", "d":[],"e":true})";
  CHECK(parts_of(whole, cell_kind::nested) ==
        R"(a=-1.51b={"c":[1, "x", null]}3=longer than a word2d=[]3e=true1)");
  for (int round = 0; round < 3000; ++round) {
    std::string text = whole;
    text.insert(1 + random() % (text.size() - 1), 1, "\\,: \t0-.ex"[random() % 10]);
    if (measure_json(text).size != text.size()) continue;
    CAPTURE(text);
    REQUIRE(parts_of(text, cell_kind::nested) == parts_of(text, cell_kind::text));
  }
}

TEST_CASE("a quoted file is cut only between its records, however its quotes lie") {
  const csv_scanner scanner({}, ',', '\n');
  const std::vector<std::string> cells{"a",     "",           R"("x,""y""")", "\"two\nlines\"",
                                       R"("")", R"(5" nail)", R"( "b" )",     R"("c"d)"};
  std::mt19937 random(11);
  for (unsigned round = 0; round < 500; ++round) {
    std::string text;
    for (int i = 0; i < 90; ++i)
      text += cells[random() % (random() % 40 == 0 ? 8 : 5)] + (i % 3 < 2        ? ","
                                                                : round % 2 == 0 ? "\n"
                                                                                 : "\r\n");
    text.resize(random() % text.size());
    const std::string padded = text + std::string(text_padding, '"');
    // With comments allowed, it looks at each quote.
    const csv_scanner careful({.comments = true}, ',', '\n');
    CAPTURE(text);
    REQUIRE(scanner.whole_records({padded.data(), text.size()}) ==
            careful.whole_records({padded.data(), text.size()}));
  }
}

TEST_CASE("every kind of field reads back as it was written") {
  const std::vector<order> orders{{~0ULL,
                                   true,
                                   side::sell,
                                   timestamp(-1ns),
                                   std::chrono::sys_days(std::chrono::days(3)),
                                   {"Köln", 0.1F},
                                   "",
                                   {{"a\"", {}}, {"b", 2}},
                                   {{1, {'x', 5s}}}},
                                  {}};
  const std::string csv = encode(
      csv_output(write_records<order, nesting::flat>(), {.header = csv_header::present}), batch_of(orders));
  CHECK(csv.starts_with(
      "id,paid,direction,at,day,from.city,from.height,note,stops,legs\n"
      "18446744073709551615,true,sell,1969-12-31 23:59:59.999999999,1970-01-04,Köln,0.1,\"\","));
  CHECK((parse<order>(csv_input(read_records<order, nesting::flat>()), csv) == orders));
  const std::string json = encode(json_output(write_records<order, nesting::nested>()), batch_of(orders));
  CHECK_THAT(json, ContainsSubstring(R"("from":{"city":"Köln","height":0.1})"));
  CHECK((parse<order>(json_input(read_records<order, nesting::nested>()), json) == orders));
}

TEST_CASE("a number is a time only in a stated unit") {
  const auto read = [](std::string_view text, std::optional<duration> unit) {
    return parse<timestamp>(raw_input(read_records<timestamp, nesting::flat>({unit})), text)
        .at(0)
        .time_since_epoch();
  };
  CHECK(read("1782378900250", 1ms) == 1'782'378'900'250ms);
  CHECK(read("-1.25", 1s) == -1250ms);
  CHECK_THROWS_WITH(read("1782378900", {}), ContainsSubstring("epoch_unit"));
  CHECK_THROWS_WITH(read("1782378900", 1ms), ContainsSubstring("looks like seconds"));
  CHECK_THROWS_WITH(read("1782378900250", 1s), ContainsSubstring("too coarse"));
  CHECK_THROWS_WITH(read("01/02/2026", {}), ContainsSubstring("never guessed"));
  CHECK_THROWS_WITH(read("9999-01-01", {}), ContainsSubstring("1678 to 2261"));
}

TEST_CASE("raw lines keep their spaces, and empty ones count") {
  CHECK(parse<std::string>(raw_input(read_records<std::string, nesting::flat>()), " a,\"b\r\n\nc") ==
        std::vector<std::string>{" a,\"b", "", "c"});
}

TEST_CASE("a table is aligned and safe for a terminal") {
  CHECK(encode(table_output(write_records<sale, nesting::flat>()),
               batch_of(sales{{"北京", 3, 1.5}, {"\x1b", -20, {}}})) ==
        "shop      amount    unit_price\n"
        "------  --------  ------------\n"
        "北京           3           1.5\n"
        "\\x1b         -20          NULL\n");
}

}  // namespace
}  // namespace weir::test
