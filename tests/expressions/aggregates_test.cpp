#include <deque>

#include "expressions/terms.hpp"
#include "weir/runtime/aggregates/aggregator.hpp"
#include "weir/runtime/columns/row_packer.hpp"

namespace weir::runtime::terms::aggregating {
namespace {

const std::vector<sql_type> types{int_type, sql_type::decimal(38, 2), double_type, string_type};
const expression_ptr n = make_column(0, types[0], "n");
const expression_ptr d = make_column(1, types[1], "d");
const expression_ptr x = make_column(2, types[2], "x");
const expression_ptr s = make_column(3, types[3], "s");

aggregate_call agg(std::string_view name, std::vector<expression_ptr> arguments, bool distinct = false,
                   expression_ptr filter = nullptr) {
  return make_aggregate(catalog, name, std::move(arguments), distinct, std::move(filter));
}

struct group {
  std::vector<aggregate_call> calls;
  bool retractable = false;
  aggregator compiled{calls, retractable};

  packed_row pack(const row& values) const {
    column_batch input(types);
    fill(input, {values});
    std::deque<evaluator> evaluators;
    std::vector<const column*> columns;
    for (const expression_ptr& wanted : compiled.inputs())
      columns.push_back(&evaluators.emplace_back(wanted).evaluate(input));
    row_packer packer;
    packer.reset(columns);
    return packer.row(0);
  }

  accumulator of(std::span<const row> rows) const {
    accumulator state;
    for (const row& values : rows) compiled.add(state, pack(values));
    return state;
  }

  std::string results(const accumulator& state) const {
    std::string fields;
    compiled.append_results(state, fields);
    std::string text;
    field_reader in(fields);
    for (const aggregate_call& call : calls)
      text += value_text(in.next().value(call.type.stored_as()), call.type, {}) + "|";
    return text;
  }
};

accumulator restored(const accumulator& state) {
  byte_writer stored;
  stored.write(accumulator(state));
  return byte_reader(stored.view()).read<accumulator>();
}

std::vector<row> random_rows(std::mt19937_64& random) {
  const auto maybe = [&](sql_value value) { return random() % 5 == 0 ? sql_value() : std::move(value); };
  const auto small = [&] { return static_cast<std::int64_t>(random() % 7) - 3; };
  std::vector<row> rows(random() % 12);
  for (row& values : rows) {
    values = {maybe(small()), maybe(int128{small()} << 100U), maybe(static_cast<double>(small()) / 4),
              maybe(std::string(10 * (random() % 4), 'a'))};
  }
  return rows;
}

/// Those whose results do not depend on the order of the rows.
std::vector<aggregate_call> unordered_calls() {
  const auto positive = fn(">", {n, num("0")});
  std::vector calls{agg("COUNT", {}), agg("COUNT", {}, false, positive), agg("COUNT", {n, s}, true),
                    agg("PERCENTILE", {x, num("0.3"), n})};
  for (const auto& value : {n, d, x, s}) {
    for (const char* name : {"COUNT", "MIN", "MAX", "COLLECT"}) calls.push_back(agg(name, {value}));
    calls.push_back(agg("COUNT", {value}, true, positive));
    if (value == s) continue;
    calls.insert(calls.end(), {agg("SUM", {value}), agg("AVG", {value}), agg("SUM", {value}, true)});
  }
  calls.push_back(agg("VAR_SAMP", {x}));
  return calls;
}

std::vector<aggregate_call> ordered_calls() {
  return {agg("FIRST_VALUE", {s}), agg("LAST_VALUE", {n}), agg("LISTAGG", {s, str("/")}),
          agg("ARRAY_AGG", {n})};
}

TEST_CASE("aggregates give their values, and those of no rows") {
  const group all{{agg("COUNT", {}), agg("SUM", {n}), agg("AVG", {n}), agg("AVG", {d}), agg("MIN", {x}),
                   agg("MAX", {s}), agg("COUNT", {s}, true), agg("VAR_POP", {n}),
                   agg("PERCENTILE", {n, num("0.75")}), agg("LISTAGG", {s}), agg("ARRAY_AGG", {x}),
                   agg("COLLECT", {s}), agg("LAG", {n, num("2")}),
                   agg("JSON_OBJECTAGG", {str("NULL"), s, n}, false, fn(">", {n, num("1")}))}};
  const std::vector<row> rows{
      {1L, int128{100}, -2.5, "b"}, {2L, int128{1}, sql_value(), "b"}, {6L, sql_value(), -1.0, "a"}};
  CHECK(
      all.results(all.of(rows)) ==
      R"(3|9|3|0.505000|-2.5|b|2|4.666666666666667|4.0|b,b,a|[-2.5, NULL, -1.0]|{a=1, b=2}|1|{"a":6,"b":2}|)");
  CHECK(all.results({}) == "0|NULL|NULL|NULL|NULL|NULL|0|NULL|NULL|NULL|NULL|{}|NULL|{}|");
}

TEST_CASE("merging restored parts equals adding every row") {
  auto calls = unordered_calls();
  for (const aggregate_call& call : ordered_calls()) calls.push_back(call);
  calls.insert(calls.end(),
               {agg("LISTAGG", {s}, true), agg("ARRAY_AGG", {n}, true), agg("LAG", {n, num("2"), n})});
  std::mt19937_64 random(4);
  for (const bool retractable : {false, true}) {
    const group all{calls, retractable};
    for (int round = 0; round < 40; ++round) {
      const std::vector<row> rows = random_rows(random);
      const std::size_t cut = random() % (rows.size() + 1);
      accumulator merged = restored(all.of(std::span(rows).first(cut)));
      all.compiled.merge(merged, restored(all.of(std::span(rows).subspan(cut))));
      REQUIRE(all.results(merged) == all.results(all.of(rows)));
    }
  }
}

TEST_CASE("retracting rows equals never having added them") {
  std::mt19937_64 random(5);
  for (const bool ordered : {false, true}) {
    const auto calls = ordered ? ordered_calls() : unordered_calls();
    const group updating{calls, true};
    const group inserting{calls};
    for (int round = 0; round < 20; ++round) {
      std::vector<row> rows = random_rows(random);
      accumulator state = updating.of(rows);
      while (!rows.empty()) {
        const auto gone = rows.begin() + static_cast<std::ptrdiff_t>(ordered ? 0 : random() % rows.size());
        updating.compiled.retract(state, updating.pack(*gone));
        rows.erase(gone);
        state = restored(state);
        REQUIRE(updating.results(state) == inserting.results(inserting.of(rows)));
      }
    }
  }
}

TEST_CASE("sums of doubles forget retracted rows, and variance does not cancel") {
  const auto with = [](double value) { return row{sql_value(), sql_value(), value, sql_value()}; };
  const group all{{agg("SUM", {x}), agg("VAR_SAMP", {x})}, true};
  const std::vector passing{with(1e100), with(0.1), with(HUGE_VAL), with(std::nan(""))};
  accumulator state = all.of(passing);
  for (const double value : {1e9 + 1, 1e9 + 2, 1e9 + 3}) all.compiled.add(state, all.pack(with(value)));
  CHECK(all.results(state) == "NaN|NaN|");
  for (const row& values : passing) all.compiled.retract(state, all.pack(values));
  CHECK(all.results(state) == "3.000000006E9|1.0|");
}

TEST_CASE("only a final sum has to fit its type") {
  const int128 huge = std::get<int128>(num(std::string(38, '9'))->value);
  std::vector<row> rows(3, {2147483647L, huge, 0.0, ""});
  for (const auto& value : {n, d}) {
    const group sum{{agg("SUM", {value})}};
    CHECK_THROWS_AS(sum.results(sum.of(rows)), value_error);
  }
  rows.insert(rows.end(), 3, {-2147483647L, -huge, 0.0, ""});
  const group both{{agg("SUM", {n}), agg("SUM", {d})}};
  CHECK(both.results(both.of(rows)) == "0|0.00|");
}

TEST_CASE("exact aggregates are order-free, and a count with a sum needs no allocation") {
  const group usual{{agg("COUNT", {}), agg("SUM", {n})}};
  CHECK(usual.of(std::vector<row>{{1L, int128{0}, 0.0, ""}}).rest == nullptr);
  CHECK(aggregator({agg("AVG", {d}), agg("MAX", {x}), agg("MIN", {s}), agg("COUNT", {s}, true)})
            .is_order_free());
  CHECK_FALSE(aggregator({agg("SUM", {x})}).is_order_free());
  CHECK_FALSE(aggregator({agg("FIRST_VALUE", {n})}).is_order_free());
}

TEST_CASE("a misused aggregate is refused") {
  CHECK(refused_with([] { agg("SUM", {s}); }, "STRING"));
  CHECK(refused_with([] { agg("PERCENTILE", {x, num("50")}); }, "from 0 to 1"));
  CHECK(refused_with([] { agg("LISTAGG", {s, s}); }, "literal"));
}

}  // namespace
}  // namespace weir::runtime::terms::aggregating
