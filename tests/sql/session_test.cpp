#include "support/catch.hpp"
#include "weir/api/testing/test_harness.hpp"
#include "weir/sql.hpp"

namespace {

using namespace std::chrono_literals;
using weir::row_kind;
using weir::timestamp;

struct place {
  std::string city;
  std::optional<double> height;
  bool operator==(const place&) const = default;
};
WEIR_RECORD(place, city, height)

struct visit {
  std::string name;
  timestamp at{};
  std::uint32_t pages = 0;
  std::vector<place> route{};
  bool operator==(const visit&) const = default;
};
WEIR_RECORD(visit, name, at, pages, route)

struct total {
  std::string name;
  std::int64_t n = 0;
  bool operator==(const total&) const = default;
};
WEIR_RECORD(total, name, n)

using totals = std::vector<total>;
using changes = std::vector<std::pair<row_kind, total>>;

/// A session with the table `visits`, and `clocked`, which adds processing time.
struct fixture {
  fixture() {
    sql.create_table("visits", job.read(input).event_time(&visit::at, weir::disorder(0s)), "at");
    sql.execute("CREATE VIEW clocked AS SELECT *, PROCTIME() AS seen FROM visits");
  }

  void collect_changes(const std::string& query) {
    sql.changelog<total>(query).write(
        weir::callback([this](const weir::change<total>& each) { seen.emplace_back(each.kind, each.row); }));
  }

  weir::job job;
  weir::sql_session sql{job};
  weir::push_handle<visit> input;
  totals rows;
  changes seen;
};

}  // namespace

TEST_CASE("records pass through SQL unchanged") {
  const std::vector<visit> given{{"Mary", timestamp(-1ns), 4'000'000'000, {{"Graz", 353.5}, {"", {}}}},
                                 {"", timestamp(123'456'789ns)}};
  weir::job job;
  weir::sql_session sql(job);
  sql.create_table("visits", job.read(weir::from(given)));
  std::vector<visit> taken;
  sql.query<visit>("SELECT route, pages, `at`, name, 1 AS unused FROM visits").write(weir::to_vector(taken));
  job.run();
  CHECK(taken == given);
}

TEST_CASE_METHOD(fixture, "event time flows into SQL and out again") {
  sql.timed_query<total>(
         "SELECT name, COUNT(*) AS n, window_time FROM TUMBLE(TABLE visits, DESCRIPTOR(`at`), INTERVAL '1' "
         "SECOND) "
         "GROUP BY name, window_start, window_end, window_time")
      .write(weir::callback([&](const total& row, timestamp time) {
        rows.push_back({row.name, row.n * time.time_since_epoch() / 1ms});
      }));
  weir::test_harness harness(job);
  harness.push(input, {"Bob", timestamp(999'999'998ns)});
  harness.push(input, {"Bob", timestamp(999'999'999ns)});
  CHECK(rows.empty());
  harness.push(input, {"Bob", timestamp(1s)});
  CHECK(rows == totals{{"Bob", 2 * 999}});
  harness.push(input, {"Late", timestamp(1ms)});
  CHECK(harness.finish().left_out(weir::left_out::late) == 1);
}

TEST_CASE_METHOD(fixture, "a lambda is a scalar function, and sees NULL only through an optional") {
  sql.create_function(
      "shout", [](std::string_view text, int times) { return std::string(text) + std::string(times, '!'); });
  sql.create_function("or_seven", [](std::optional<std::int64_t> n) { return n.value_or(7); });
  sql.query<total>(
         "SELECT COALESCE(SHOUT(NULLIF(name, 'x'), 2), '?') AS name, or_seven(NULLIF(pages, 0)) AS n FROM "
         "visits")
      .write(weir::to_vector(rows));
  weir::test_harness harness(job);
  harness.push(input, {"hey", {}, 3});
  harness.push(input, {"x"});
  CHECK(rows == totals{{"hey!!", 3}, {"?", 7}});
}

TEST_CASE_METHOD(fixture, "a query that does not fit its record type is refused") {
  CHECK_THROWS_WITH(sql.query<total>("SELECT name, COUNT(*) AS n FROM visits GROUP BY name"),
                    ContainsSubstring("changelog"));
  CHECK_THROWS_WITH(sql.query<total>("SELECT name FROM visits"),
                    ContainsSubstring("no column for the field 'n'"));
  CHECK_THROWS_WITH(sql.query<total>("SELECT name, 1.5 AS n FROM visits"), ContainsSubstring("add a CAST"));
  CHECK_THROWS_WITH(sql.timed_query<total>("SELECT name, 1 AS n FROM visits"),
                    ContainsSubstring("time attribute"));
  sql.query<total>("SELECT name, NULLIF(pages, 0) AS n FROM visits").write(weir::to_vector(rows));
  weir::test_harness harness(job);
  CHECK_THROWS_WITH(harness.push(input, {"Bob"}), ContainsSubstring("'n' is NULL"));
}

TEST_CASE_METHOD(fixture, "changes within a batch are consolidated unless that is turned off") {
  const bool consolidates = GENERATE(true, false);
  if (!consolidates) sql.execute("SET 'table.exec.mini-batch.enabled' = 'false'");
  collect_changes("SELECT name, COUNT(*) AS n FROM visits GROUP BY name");
  weir::test_harness harness(job);
  input.push({"Bob"});
  harness.push(input, {"Bob"});
  CHECK(seen == (consolidates ? changes{{row_kind::insert, {"Bob", 2}}}
                              : changes{{row_kind::insert, {"Bob", 1}},
                                        {row_kind::update_before, {"Bob", 1}},
                                        {row_kind::update_after, {"Bob", 2}}}));
}

TEST_CASE_METHOD(fixture, "a key that no row has touched for the state's TTL starts anew") {
  sql.execute("SET 'table.exec.state.ttl' = '1 min'");
  collect_changes(GENERATE(
      "SELECT name, COUNT(*) AS n FROM visits GROUP BY name",
      "SELECT name, 1 AS n FROM clocked QUALIFY ROW_NUMBER() OVER (PARTITION BY name ORDER BY seen) = 1"));
  weir::test_harness harness(job);
  harness.push(input, {"Bob"});
  harness.advance_clock(59s);
  harness.push(input, {"Bob"});
  harness.advance_clock(59s);
  harness.push(input, {"Bob"});
  const std::pair first(row_kind::insert, total{"Bob", 1});
  CHECK(std::count(seen.begin(), seen.end(), first) == 1);
  harness.advance_clock(61s);
  harness.push(input, {"Bob"});
  CHECK(std::count(seen.begin(), seen.end(), first) == 2);
}

TEST_CASE_METHOD(fixture, "processing-time windows fire by the clock, with no further row") {
  sql.query<total>(
         "SELECT name, COUNT(*) AS n FROM TUMBLE(TABLE clocked, DESCRIPTOR(seen), INTERVAL '1' SECOND) "
         "GROUP BY name, window_start, window_end")
      .write(weir::to_vector(rows));
  weir::test_harness harness(job, timestamp(1h));
  harness.push(input, {"Bob"});
  harness.advance_clock(990ms);
  harness.push(input, {"Bob"});
  CHECK(rows.empty());
  harness.advance_clock(50ms);
  CHECK(rows == totals{{"Bob", 2}});
}

TEST_CASE_METHOD(fixture, "a retraction repeats the random value of its row") {
  collect_changes("SELECT UUID() AS name, COUNT(*) AS n FROM visits");
  weir::test_harness harness(job);
  harness.push(input, {"Bob"});
  harness.push(input, {"Bob"});
  REQUIRE(seen.size() == 3);
  CHECK(seen[1] == std::pair(row_kind::update_before, seen[0].second));
}
