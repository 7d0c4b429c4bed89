#include <boost/multiprecision/cpp_int.hpp>

#include "expressions/terms.hpp"
#include "weir/runtime/columns/decimal.hpp"
#include "weir/runtime/columns/row_order.hpp"
#include "weir/runtime/columns/row_packer.hpp"
#include "weir/runtime/columns/table_format.hpp"

namespace weir::runtime::terms {
namespace {

int128 random_digits(std::mt19937_64& random) {
  const auto bits = static_cast<int128>((__uint128_t{random()} << 64U) | random());
  return bits % powers_of_ten[random() % powers_of_ten.size()];
}

sql_value random_value(std::mt19937_64& random, storage kind) {
  if (random() % 6 == 0) return {};
  const std::int64_t number = static_cast<std::int64_t>(random()) >> (random() % 64);
  switch (kind) {
    case storage::integer:
      return number;
    case storage::wide:
      return random_digits(random);
    case storage::real:
      return static_cast<double>(number) / 8;
    default:
      return std::string(random() % 2 == 0 ? random() % 45 : 250 + random() % 10, static_cast<char>(number));
  }
}

const std::vector<sql_type> one_of_each{bigint_type, sql_type::decimal(38, 4), double_type, string_type};

struct decoded {
  std::unique_ptr<batch> rows;
  std::vector<bad_record> bad;
};

decoded decode(const input_format& format, const std::string& text) {
  const std::string padded = text + std::string(text_padding, '\0');
  std::string_view rest(padded.data(), text.size());
  const auto reader = format.make("");
  rest.remove_prefix(reader->read_head(rest, true)->bytes);
  decoded result{format.type.make(), {}};
  reader->decode(rest, {.rows = 100}, *result.rows, result.bad);
  return result;
}

std::string encode(const output_format& format, const batch& rows) {
  std::string text;
  const auto writer = format.make();
  writer->begin(text);
  writer->encode(rows, 0, rows.size(), text);
  return text;
}

TEST_CASE("packed rows unpack to the same values, survive their codec and sort as their values do") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<sql_type> types(1 + random() % 4);
    for (sql_type& type : types) type = one_of_each[random() % one_of_each.size()];
    std::vector<row> rows(8);
    for (row& values : rows) {
      for (const sql_type& type : types) values.push_back(random_value(random, type.stored_as()));
    }
    column_batch input(types);
    fill(input, rows);
    std::vector<const column*> columns;
    std::vector<sort_key> keys;
    for (const column& values : input.columns) {
      keys.push_back({columns.size(), types[columns.size()]});
      columns.push_back(&values);
    }
    row_packer packer;
    packer.reset(columns);

    column_batch output(types);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const packed_row fields = packer.row(i);
      REQUIRE(packer.key(i).view() == fields.view());
      byte_writer stored;
      stored.write(packed_row(fields));
      output.push_packed(0, row_kind::insert, byte_reader(stored.view()).read<packed_row>());
      row unpacked;
      for (const column& values : output.columns) unpacked.push_back(values.value(i));
      REQUIRE((unpacked == rows[i]));
      REQUIRE(row_order(keys)(fields, packer.row(0)) == (rows[i] < rows[0]));
    }
  }
}

TEST_CASE("a key is the same for both zeros and for every NaN") {
  column reals(storage::real);
  for (const double number : {0.0, -0.0, std::nan("1"), -std::nan("2")}) reals.push(number);
  row_packer packer;
  packer.reset(std::array<const column*, 1>{&reals});
  CHECK(packer.key(0) == packer.key(1));
  CHECK(packer.key(2) == packer.key(3));
}

TEST_CASE("NULL sorts where it is told to, in both directions") {
  std::string null;
  append_nulls(null);
  std::string one;
  append_field(one, std::int64_t{1});
  for (const bool descending : {false, true}) {
    for (const bool nulls_first : {false, true}) {
      CHECK(row_order({{0, int_type, descending, nulls_first}})(null, one) == nulls_first);
    }
  }
}

TEST_CASE("appending rows to a column batch keeps their kinds") {
  const std::vector types{string_type};
  column_batch from(types);
  fill(from, {{"a"}, {sql_value()}, {"c"}});
  from.set_kind(1, row_kind::remove);
  column_batch to(types);
  fill(to, {{"z"}});
  to.append(from, std::array<std::uint32_t, 2>{1, 2}, false);
  to.append(from, all_rows(3), false);
  CHECK(shown(to.columns[0], string_type) == "z NULL c a NULL c");
  std::string kinds;
  for (std::size_t i = 0; i < to.size(); ++i) kinds += row_kind_text(to.kind(i));
  CHECK(kinds == "+I-D+I+I-D+I");
}

TEST_CASE("decimal arithmetic equals exact fractions, rounded half away from zero") {
  using big =
      boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;
  const auto ten_to = [](int power) { return pow(big(10), power); };
  std::mt19937_64 random(2);
  for (int round = 0; round < 2000; ++round) {
    const auto any_scale = [&] { return static_cast<int>(random() % 39); };
    const decimal_value a{random_digits(random), any_scale()};
    const decimal_value b{random_digits(random), any_scale()};
    const int scale = any_scale();
    const auto agrees = [&](std::optional<int128> found, const big& top, const big& bottom) {
      const big size = (2 * abs(top) * ten_to(scale) + abs(bottom)) / (2 * abs(bottom));
      return size >= ten_to(38) ? !found : found && big(*found) == size * top.sign() * bottom.sign();
    };
    const big left = a.digits * ten_to(b.scale);
    const big right = b.digits * ten_to(a.scale);
    const big unit = ten_to(a.scale + b.scale);
    REQUIRE(agrees(add_decimals(a, b, scale), left + right, unit));
    REQUIRE(agrees(multiply_decimals(a, b, scale), big(a.digits) * b.digits, unit));
    REQUIRE(compare_decimals(a, b) == big(left - right).sign());
    std::string text;
    append_decimal(text, a);
    REQUIRE(agrees(parse_decimal(text, scale), left, unit));
    if (b.digits == 0) continue;
    REQUIRE(agrees(divide_decimals(a, b, scale), left, right));
    REQUIRE(agrees(decimal_remainder(a, b, scale), left % right, unit));
  }
}

TEST_CASE("JSON of every type reads and writes back unchanged") {
  const table_layout table{{"b", "d", "x", "s", "y", "day", "clock", "ts", "instant", "r", "m"},
                           {boolean_type,
                            sql_type::decimal(38, 2),
                            double_type,
                            string_type,
                            sql_type::varbinary(),
                            {type_kind::date},
                            sql_type::time(),
                            sql_type::timestamp(9),
                            sql_type::timestamp_ltz(3),
                            sql_type::row({"u", "v"}, {int_type, sql_type::array(string_type)}),
                            sql_type::map(int_type, double_type)}};
  const std::string text =
      R"({"b":true,"d":123456789012345678901234567890.10,"x":1.0E20,"s":"a\"é","y":"AP8=","day":"0001-01-01",)"
      R"("clock":"23:59:59","ts":"9999-12-31 23:59:59.123456789","instant":"1969-12-31 23:59:59.5Z",)"
      R"("r":{"u":null,"v":["p",null]},"m":{"1":2.5}})"
      "\n";
  const table_format json("json", {}, session_zone("Asia/Tokyo"));
  const decoded read = decode(json.input(table, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}), text);
  CHECK(encode(json.output(table), *read.rows) == text);
}

TEST_CASE("the members of a nested row may come in any order, twice or not at all") {
  const table_layout table{
      {"r"}, {sql_type::row({"a", "b", "c", "d"}, {string_type, int_type, int_type, int_type})}};
  const decoded read =
      decode(table_format("json", {}, {}).input(table, {0}), R"({"r":{"c":3,"x":0,"a":[1, "p q"],"c":4}})");
  CHECK(shown(as_columns(*read.rows).columns[0], table.types[0]) == R"(([1,"p q"], NULL, 4, NULL))");
}

TEST_CASE("CSV follows Flink's options and converts only the wanted columns") {
  const table_layout table{{"id", "unused", "tags"}, {int_type, int_type, sql_type::array(int_type)}};
  const table_format csv("csv", {{"csv.field-delimiter", "\\t"}, {"csv.null-literal", "-"}, {"path", "x"}},
                         {});
  const decoded read = decode(csv.input(table, {2, 0}), "1\tbad\t1;-;3\n-\tbad\t-\n");
  CHECK(encode(csv.output({{"tags", "id"}, {table.types[2], int_type}}), *read.rows) == "1;-;3\t1\n-\t-\n");
}

TEST_CASE("a cell that does not fit is a bad record, or NULL if errors are to be ignored") {
  const table_layout table{{"n", "d"}, {{type_kind::tinyint}, sql_type::decimal(3, 1)}};
  for (const std::string text : {R"({"n":128,"d":1})", R"({"n":3.7,"d":1})", R"({"d":99.96})"}) {
    CHECK(decode(table_format("json", {}, {}).input(table, {0, 1}), text).bad.size() == 1);
    const decoded lenient =
        decode(table_format("json", {{"json.ignore-parse-errors", "true"}}, {}).input(table, {0, 1}), text);
    CHECK(shown(as_columns(*lenient.rows).columns[0], int_type) == "NULL");
  }
  const input_format strict =
      table_format("json", {{"json.fail-on-missing-field", "true"}}, {}).input(table, {0, 1});
  CHECK(decode(strict, R"({"n":1})").bad.size() == 1);
  CHECK(decode(strict, R"({"n":1,"d":null})").bad.empty());
}

TEST_CASE("an unknown format, option or value is refused by name") {
  CHECK(refused_with([] { table_format("avro", {}, {}); }, "avro"));
  CHECK(refused_with([] { table_format("csv", {{"csv.delimiter", ";"}}, {}); }, "csv.field-delimiter"));
  CHECK(
      refused_with([] { table_format("csv", {{"csv.field-delimiter", "||"}}, {}); }, "one ASCII character"));
}

TEST_CASE("a result shows its row kinds, and instants on the session's clock") {
  const table_layout table{{"at"}, {sql_type::timestamp_ltz(0)}};
  column_batch rows(table.types);
  fill(rows, {{std::int64_t{0}}});
  rows.set_kind(0, row_kind::update_before);
  CHECK(encode(result_output(result_form::json, table, session_zone("GMT+05:30"), true), rows) ==
        "{\"_op\":\"-U\",\"at\":\"1970-01-01 05:30:00.000\"}\n");
}

}  // namespace
}  // namespace weir::runtime::terms
