// Feeds random changes to each stateful operator, restores it on other shard counts along the way, and holds
// its result to what SQLite computes from scratch.
#include <map>
#include <random>

#include <sqlite3.h>

#include "support/catch.hpp"
#include "weir/api/testing/test_harness.hpp"
#include "weir/sql.hpp"

namespace {

using namespace std::chrono_literals;
using number = std::optional<std::int64_t>;

struct edit {
  std::int64_t id = 0;
  number k;
  number v;
  bool gone = false;
  std::int64_t ms = 0;
};
WEIR_RECORD(edit, id, k, v, gone, ms)

struct result {
  number a;
  number b;
  number c;

  bool operator<(const result& other) const {
    return std::tie(a, b, c) < std::tie(other.a, other.b, other.c);
  }
};
WEIR_RECORD(result, a, b, c)

std::string text_of(const number& value) { return value ? std::to_string(*value) : "NULL"; }

std::string text_of(const std::map<result, int>& table) {
  std::string text;
  for (const auto& [row, copies] : table) {
    if (copies != 0)
      text +=
          text_of(row.a) + " " + text_of(row.b) + " " + text_of(row.c) + " x" + std::to_string(copies) + "\n";
  }
  return text;
}

class reference {
 public:
  reference() {
    sqlite3_open(":memory:", &database_);
    run("CREATE TABLE l (id INT PRIMARY KEY, k INT, v INT, ms INT); CREATE TABLE r (id INT PRIMARY KEY, k "
        "INT, v INT, ms INT)");
  }
  reference(const reference&) = delete;
  reference& operator=(const reference&) = delete;
  ~reference() { sqlite3_close(database_); }

  void apply(const std::string& table, const edit& row) {
    run(row.gone ? "DELETE FROM " + table + " WHERE id = " + text_of(row.id)
                 : "REPLACE INTO " + table + " VALUES (" + text_of(row.id) + "," + text_of(row.k) + "," +
                       text_of(row.v) + "," + text_of(row.ms) + ")");
  }

  std::map<result, int> run(const std::string& text) {
    std::map<result, int> table;
    const auto add_row = [](void* to, int, char** cells, char**) {
      const auto cell = [&](int i) { return cells[i] == nullptr ? number() : std::stoll(cells[i]); };
      ++(*static_cast<std::map<result, int>*>(to))[{cell(0), cell(1), cell(2)}];
      return 0;
    };
    if (sqlite3_exec(database_, text.c_str(), add_row, &table, nullptr) != SQLITE_OK)
      FAIL(sqlite3_errmsg(database_));
    return table;
  }

 private:
  sqlite3* database_ = nullptr;
};

/// A query of three columns over `l` and `r`, and its spelling for SQLite if that differs.
struct query {
  std::string text;
  std::string for_sqlite{};
  /// Its result is updating even if the tables are not.
  bool retracts = false;
};

/// With `updating`, a row replaces or deletes the one with its id. Otherwise rows have event time.
void check_against_reference(const query& checked, bool updating, unsigned seed,
                             const std::string& settings = "") {
  INFO(settings << checked.text << "\nseed " << seed);
  std::mt19937 random(seed);
  const auto below = [&](unsigned bound) { return static_cast<std::int64_t>(random() % bound); };
  const auto maybe = [&](unsigned bound) { return below(8) == 0 ? number() : below(bound); };

  weir::job job({.threads = 2, .batch_size = seed % 2 == 0 ? 3U : 64U, .supervise = true});
  weir::sql_session sql(job);
  sql.execute(settings);
  const std::array<weir::push_handle<edit>, 2> inputs{weir::push_handle<edit>(), weir::push_handle<edit>()};
  const std::array<std::string, 2> names{"l", "r"};
  for (const std::size_t side : {0U, 1U}) {
    const auto time_of = [](const edit& row) { return weir::timestamp(row.ms * 1ms); };
    sql.create_table(names[side] + "_edits", job.read(inputs[side]).event_time(time_of, weir::disorder(50ms)),
                     "ts");
    sql.execute("CREATE VIEW " + names[side] + " AS SELECT id, k, v, ms, ts FROM " +
                (updating ? "(SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts DESC) AS rn FROM " +
                                names[side] + "_edits) WHERE rn = 1 AND NOT gone"
                          : names[side] + "_edits"));
  }
  std::map<result, int> table;
  int faults = 0;
  sql.changelog<result>("SELECT * FROM (" + checked.text + ") AS q (a, b, c)")
      .write(weir::callback([&](const weir::change<result>& change) {
        if ((table[change.row] += change.retracts() ? -1 : 1) < 0 ||
            (!updating && !checked.retracts && change.retracts()))
          ++faults;
      }));

  reference expected;
  const std::string& recompute = checked.for_sqlite.empty() ? checked.text : checked.for_sqlite;
  weir::test_harness harness(job);
  for (std::int64_t step = 0; step < 240; ++step) {
    const auto side = static_cast<std::size_t>(below(2));
    const edit row{updating ? below(50) : step, maybe(4), maybe(9), updating && below(4) == 0,
                   updating ? step : 1000 + 5 * (step + below(8))};
    inputs[side].push(row);
    expected.apply(names[side], row);
    if (below(6) == 0) harness.settle();
    if (step % 40 != 39) continue;
    harness.settle();
    harness.restore(static_cast<std::uint32_t>(1 + below(4)));
    if ((updating || checked.retracts) && !settings.contains("batch'"))
      REQUIRE(text_of(table) == text_of(expected.run(recompute)));
  }
  harness.finish();
  CHECK(text_of(table) == text_of(expected.run(recompute)));
  CHECK(faults == 0);
}

std::string top(const std::string& columns, const std::string& window, const std::string& ranks) {
  return "SELECT " + columns + " FROM (SELECT *, ROW_NUMBER() OVER (" + window + ") AS rn FROM l) WHERE " +
         ranks;
}

std::string tumble(const std::string& table) {
  return "TABLE(TUMBLE(TABLE " + table + ", DESCRIPTOR(ts), INTERVAL '0.1' SECOND))";
}

}  // namespace

TEST_CASE("an updating result always equals the query on the tables as they are now") {
  const std::vector<query> queries{
      {"SELECT k, COUNT(v), SUM(v) FROM l GROUP BY k"},
      {"SELECT k, MIN(v), MAX(v) FILTER (WHERE id > 9) FROM l GROUP BY k HAVING COUNT(*) > 2"},
      {"SELECT n, COUNT(DISTINCT k), SUM(DISTINCT v) FROM (SELECT k, v, COUNT(*) AS n FROM l GROUP BY k, v) "
       "GROUP BY n"},
      {"SELECT k, v, 0 FROM l UNION SELECT v, k, 0 FROM r"},
      {"SELECT k, v, 0 FROM l EXCEPT SELECT k, v, 0 FROM r"},
      {"SELECT k, v, 0 FROM l INTERSECT SELECT k, v, 0 FROM r"},
      {"SELECT l.v, r.v, l.k FROM l JOIN r ON l.k = r.k AND l.v < r.v"},
      {"SELECT l.id, r.v, l.k FROM l LEFT JOIN r ON l.k = r.k AND l.v = r.v + 1 AND l.id > 5"},
      {"SELECT l.v, r.id, r.k FROM l RIGHT JOIN r ON l.k = r.k AND l.id < r.v WHERE r.v <> 3"},
      {"SELECT l.v, r.v, l.k FROM l FULL JOIN r ON l.v > r.v + 5"},
      {"SELECT a.k, b.k, c.id FROM l AS a FULL JOIN r AS b ON a.id = b.id LEFT JOIN l AS c ON c.id = b.v"},
      {"SELECT id, k, v FROM l WHERE v IN (SELECT v FROM r WHERE r.k = l.k)"},
      {"SELECT id, k, v FROM l WHERE v NOT IN (SELECT v FROM r WHERE id < 4)"},
      {"SELECT id, k, v FROM l WHERE NOT EXISTS (SELECT 1 FROM r WHERE r.k = l.k AND r.v > l.v + 3)"},
      {"SELECT id, CAST(v IN (SELECT v FROM r WHERE id < 5) AS INT), (SELECT COUNT(*) FROM r WHERE r.v = l.v "
       "AND r.k = 1) FROM l"},
      {top("k, id, rn", "PARTITION BY k ORDER BY v DESC, id", "rn <= 3")},
      {top("k, id, v", "PARTITION BY k ORDER BY v NULLS LAST, id", "rn BETWEEN 2 AND 4")},
      {top("k, v, rn", "ORDER BY v, k", "rn = 7")},
      {"SELECT k, v, COUNT(*) AS n FROM l GROUP BY k, v ORDER BY n DESC, k, v LIMIT 5 OFFSET 2"},
      {"SELECT k, SUM(v) OVER (PARTITION BY k ORDER BY id), RANK() OVER (ORDER BY v DESC) FROM l"},
      {"SELECT k, SUM(COUNT(*)) OVER (ORDER BY k), RANK() OVER (ORDER BY MAX(v)) FROM l GROUP BY k"},
  };
  unsigned seed = 0;
  for (const query& each : queries) {
    check_against_reference(each, true, ++seed);
    check_against_reference(each, true, ++seed, "SET 'table.exec.mini-batch.enabled' = 'false';");
    check_against_reference(each, true, ++seed, "SET 'execution.runtime-mode' = 'batch';");
  }
}

TEST_CASE("the operators for insert-only rows equal the query on the tables as they are now") {
  const std::string distinct =
      "SELECT k, COUNT(DISTINCT v) + 100 * COUNT(DISTINCT id % 7), SUM(DISTINCT v) FILTER (WHERE id % 9 = 0) "
      "FROM ";
  // Rows of 30 to 6,000 bytes are held in each of the three ways.
  const std::string wide = "(SELECT *, REPEAT('x', CAST(30 + id * id / 10 AS INT)) AS pad FROM l)";
  const std::vector<query> queries{
      {top("k, id, rn", "PARTITION BY k ORDER BY v DESC, id", "rn <= 3"), "", true},
      {top("k, v, 0", "PARTITION BY k ORDER BY v DESC", "rn <= 5"), "", true},
      {top("k, id, v", "PARTITION BY k ORDER BY v NULLS LAST, id DESC", "rn BETWEEN 3 AND 4"), "", true},
      {top("k, v, rn", "ORDER BY v, k", "rn = 7"), "", true},
      {top("k, v, id", "PARTITION BY k, v ORDER BY ts DESC", "rn = 1"),
       top("k, v, id", "PARTITION BY k, v ORDER BY ms DESC, id DESC", "rn = 1"), true},
      {top("k, v, id", "PARTITION BY k ORDER BY v", "rn <= 4"),
       top("k, v, id", "PARTITION BY k ORDER BY v, id", "rn <= 4"), true},
      {distinct + "l GROUP BY k", "", true},
      {distinct + "TABLE(HOP(TABLE l, DESCRIPTOR(ts), INTERVAL '0.1' SECOND, INTERVAL '0.2' SECOND)) "
                  "GROUP BY k, window_start, window_end",
       distinct + "l, (SELECT 0 AS back UNION SELECT 1) GROUP BY k, ms / 100 - back"},
      {"SELECT l.id, r.id, l.k FROM l JOIN r ON l.k = r.k AND l.v < r.v"},
      {"SELECT l.id, r.id, CHAR_LENGTH(pad) FROM " + wide + " AS l JOIN r ON l.k = r.k AND l.v = r.v",
       "SELECT l.id, r.id, 30 + l.id * l.id / 10 FROM l JOIN r ON l.k = r.k AND l.v = r.v"},
  };
  unsigned seed = 200;
  for (const query& each : queries) {
    check_against_reference(each, false, ++seed);
    check_against_reference(each, false, ++seed);
    check_against_reference(each, false, ++seed, "SET 'table.exec.mini-batch.enabled' = 'false';");
  }
}

TEST_CASE("operators that wait for watermarks give the query's result on all rows, without retractions") {
  const std::string running =
      "SELECT id, SUM(v) OVER w, MAX(v) OVER w FROM l WINDOW w AS (PARTITION BY k ORDER BY ";
  const std::string near = "SELECT l.id, r.id, l.k FROM l FULL JOIN r ON l.k = r.k AND l.v <= r.v AND ";
  const std::string same_window = " AND l.window_start = r.window_start AND l.window_end = r.window_end";
  const std::vector<query> queries{
      {running + "ts)", running + "ms)"},
      {running + "ts, id ROWS 3 PRECEDING)", running + "ms, id ROWS 3 PRECEDING)"},
      {running + "ts RANGE INTERVAL '0.06' SECOND PRECEDING)", running + "ms RANGE 60 PRECEDING)"},
      {"SELECT id, LAG(v, 2) OVER (ORDER BY ts, id), DENSE_RANK() OVER (ORDER BY ts) FROM l",
       "SELECT id, LAG(v, 2) OVER (ORDER BY ms, id), DENSE_RANK() OVER (ORDER BY ms) FROM l"},
      {top("k, v, ms", "PARTITION BY k, v ORDER BY ts", "rn = 1"),
       "SELECT k, v, MIN(ms) FROM l GROUP BY k, v"},
      {near + "r.ts BETWEEN l.ts - INTERVAL '0.02' SECOND AND l.ts + INTERVAL '0.04' SECOND",
       near + "r.ms BETWEEN l.ms - 20 AND l.ms + 40"},
      {"SELECT k, MIN(ms), COUNT(DISTINCT v) FROM " + tumble("l") + " GROUP BY k, window_start, window_end",
       "SELECT k, MIN(ms), COUNT(DISTINCT v) FROM l GROUP BY k, ms / 100"},
      {"SELECT l.id, r.id, l.k FROM " + tumble("l") + " AS l FULL JOIN " + tumble("r") +
           " AS r ON l.k = r.k AND l.v <= r.v" + same_window,
       near + "l.ms / 100 = r.ms / 100"},
      {"SELECT id, v, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY v, id) AS rn FROM " +
           tumble("l") + " QUALIFY rn < 3",
       top("id, v, rn", "PARTITION BY ms / 100 ORDER BY v, id", "rn < 3")},
      {"SELECT l.id, r.id, r.v FROM l LEFT JOIN r FOR SYSTEM_TIME AS OF PROCTIME() ON l.k = r.k AND r.v > "
       "l.v + 6",
       "SELECT l.id, r.id, r.v FROM l LEFT JOIN r ON l.k = r.k AND r.v > l.v + 6"},
  };
  unsigned seed = 100;
  for (const query& each : queries) {
    check_against_reference(each, false, ++seed);
    check_against_reference(each, false, ++seed);
  }
}
