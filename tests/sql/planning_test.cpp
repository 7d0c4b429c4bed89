#include "support/catch.hpp"
#include "weir/sql.hpp"

namespace {

const std::string tables = R"(
  CREATE TABLE clicks (name STRING, url STRING, n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND)
  WITH ('connector' = 'filesystem', 'path' = 'clicks.csv', 'format' = 'csv');
  CREATE TABLE totals (name STRING, n BIGINT) WITH ('connector' = 'filesystem', 'path' = 'totals', 'format' = 'csv');
  CREATE TABLE void (name STRING, n BIGINT) WITH ('connector' = 'blackhole');
)";

/// What the script explains, or else why it is refused.
std::string outcome_of(const std::string& script) {
  const weir::job job;
  weir::sql_session sql(job);
  sql.execute(tables);
  try {
    return sql.execute(script);
  } catch (const weir::sql_error& refusal) {
    return refusal.what();
  }
}

std::string repeated(const std::string& text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

/// A chain of views from `v0`; `$` in `body` is the view before.
std::string views(int count, const std::string& body) {
  std::string script = "WITH v0 AS (SELECT n FROM clicks)";
  for (int i = 1; i <= count; ++i) {
    script += ", v" + std::to_string(i) + " AS (";
    for (const char c : body) script += c == '$' ? "v" + std::to_string(i - 1) : std::string(1, c);
    script += ")";
  }
  return "EXPLAIN " + script + " SELECT * FROM v" + std::to_string(count) + " WHERE n > 0";
}

}  // namespace

TEST_CASE("an error shows its line and column, a caret and a suggestion") {
  CHECK(outcome_of("EXPLAIN\nSELECT 'é', nmae FROM clicks") ==
        "SQL:2:13: column 'nmae' not found; did you mean 'name'?\n"
        "  SELECT 'é', nmae FROM clicks\n"
        "              ^~~~");
}

TEST_CASE("mistakes and unsupported features are named") {
  const auto [script, message] = GENERATE(table<std::string, std::string>({
      {"SELEC 1", "did you mean 'SELECT'?"},
      {"SELECT name FORM clicks", "did you mean 'FROM'?"},
      {"SELECT * FROM clicks WHER n = 1", "did you mean 'WHERE'?"},
      {"SELECT * FROM click", "did you mean 'clicks'?"},
      {"SELECT c.urll FROM clicks c", "did you mean 'url'?"},
      {"SELECT UPER(name) FROM clicks", "did you mean 'UPPER'?"},
      {"SELECT CAST(n AS BIGNT) FROM clicks", "did you mean 'BIGINT'?"},
      {"SELECT \"name\" FROM clicks", "double quotes"},
      {"SELECT \u2018a\u2019", "typographic quote"},
      {"SELECT 'a", "never closed"},
      {"SELECT '\xE9'", "not valid UTF-8"},
      {"SELECT name FROM clicks WHERE COUNT(*) > 1", "the aggregate COUNT cannot stand here"},
      {"SELECT name FROM clicks WHERE n", "must be a BOOLEAN"},
      {"SELECT TUMBLE_END(ts, INTERVAL '2' SECOND) FROM clicks GROUP BY TUMBLE(ts, INTERVAL '1' SECOND)",
       "same arguments"},
      {"SELECT * FROM TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '1' MONTH)",
       "a window of months or years is not supported"},
      {"SELECT * FROM TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '0' SECOND)", "must be positive"},
      {"SELECT * FROM HOP(TABLE clicks, DESCRIPTOR(ts), INTERVAL '1' SECOND, INTERVAL '9' DAY)",
       "more than 100000 windows"},
      {"SELECT * FROM clicks MATCH_RECOGNIZE (PATTERN (A))", "MATCH_RECOGNIZE is not supported"},
      {"SELECT LEAD(n) OVER (ORDER BY ts) FROM clicks", "LEAD on a stream is not supported"},
      {"SELECT SUM(n) OVER (ORDER BY ts ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) FROM clicks", "FOLLOWING"},
      {"SELECT * FROM clicks /*+ STATE_TTL('a' = '1d') */", "a STATE_TTL hint belongs after SELECT"},
      {"DELETE FROM clicks", "DELETE is not supported"},
      {"SET 'table.local-timezone' = 'UTC'", "did you mean 'table.local-time-zone'?"},
      {"SET 'table.exec.state.ttl' = 'soon'", "a duration such as"},
      {"CREATE TABLE t (a INT) WITH ('connector' = 'filesystem', 'format' = 'csv', 'csv.field-delimeter' = "
       "';')",
       "did you mean 'csv.field-delimiter'?"},
      {"CREATE TABLE t (a INT) WITH ('connector' = 'datagen', 'fields.b.min' = '1')",
       "option 'fields.b.min'"},
      {"CREATE TABLE t (a INT) WITH ('connector' = 'hbase'); SELECT * FROM t", "'hbase' is not supported"},
      {"CREATE TABLE t (a INT) WITH ('connector' = 'filesystem', 'format' = 'csv'); SELECT * FROM t",
       "lacks the option 'path'"},
      {"SELECT * FROM void", "can only be written"},
      {"INSERT INTO totals SELECT name, COUNT(*) FROM clicks GROUP BY name", "append-only"},
      {"INSERT INTO totals SELECT name, url FROM clicks", "column 'n' is BIGINT, and the query gives STRING"},
  }));
  CHECK_THAT(outcome_of(script), ContainsSubstring(message));
}

TEST_CASE("input past a limit is refused rather than overflowing the stack") {
  const int many = 20'000;
  for (const std::string& script :
       {"SELECT " + repeated("(", many), "SELECT 1" + repeated(" + 1", many),
        "SELECT " + repeated("NOT ", many) + "TRUE", "SELECT a" + repeated("[1]", many),
        "SELECT CAST(1 AS INT" + repeated(" ARRAY", many) + ")", repeated("SELECT * FROM (", many),
        "SELECT * FROM clicks" + repeated(", clicks", many), "VALUES 1" + repeated(" EXCEPT VALUES 1", many),
        views(600, "SELECT n + 1 AS n FROM $")}) {
    CHECK_THAT(outcome_of(script), ContainsSubstring(" deep"));
  }
  CHECK_THAT(outcome_of(std::string(5 << 20, ' ')), ContainsSubstring("at most 4 MiB"));
  CHECK_THAT(outcome_of("CREATE VIEW v AS VALUES 1; CREATE OR REPLACE VIEW v AS TABLE v; TABLE v"),
             ContainsSubstring(" deep"));
}

TEST_CASE("long lists are no nesting, and views that double do not blow up") {
  CHECK_THAT(outcome_of("EXPLAIN SELECT n FROM clicks WHERE n = 0" + repeated(" OR n = 1", 1000)),
             ContainsSubstring("Filter"));
  CHECK_THAT(outcome_of("EXPLAIN VALUES 1" + repeated(" UNION ALL VALUES 1", 1000)),
             ContainsSubstring("UnionAll"));
  CHECK_THAT(outcome_of(views(60, "SELECT n + n AS n FROM $")), ContainsSubstring("Scan clicks [n]"));
  CHECK_THAT(outcome_of(views(60, "SELECT n FROM $ UNION ALL SELECT n FROM $")),
             ContainsSubstring("the rows of #60"));
  CHECK_THAT(outcome_of(views(60, "SELECT a.n FROM $ AS a JOIN $ AS b ON a.n = b.n")),
             ContainsSubstring("Scan clicks [n]"));
}

TEST_CASE("filters and unused columns are pushed down to the reader") {
  CHECK(outcome_of(
            "EXPLAIN SELECT name, SUM(n) AS total FROM (SELECT * FROM TUMBLE(TABLE clicks, DESCRIPTOR(ts), "
            "INTERVAL '1' MINUTE)) WHERE n > 0 GROUP BY name, window_start, window_end") ==
        "Result [name, total]\n"
        "+- Project [name, SUM(n) AS total]\n"
        "   +- WindowAggregate TUMBLE(ts, 1 min) group by [name] compute [SUM(n)]\n"
        "      +- Filter n > 0\n"
        "         +- Watermark for ts as ts - INTERVAL '+0 00:00:01.000' DAY TO SECOND\n"
        "            +- Scan clicks [name, n, ts]\n");
}

TEST_CASE("a subplan that is written twice is computed once, and EXPLAIN marks unbounded state") {
  const std::string insert = "INSERT INTO void SELECT name, COUNT(*) FROM clicks GROUP BY name;";
  const std::string plan = outcome_of("EXPLAIN STATEMENT SET BEGIN " + insert + insert + " END");
  CHECK(plan.find("GroupAggregate") == plan.rfind("GroupAggregate"));
  CHECK_THAT(plan, ContainsSubstring("the rows of #1"));
  CHECK_THAT(plan, ContainsSubstring("(updating)  (state grows without bound)"));
  CHECK_THAT(outcome_of("SET 'table.exec.state.ttl' = '2 h'; EXPLAIN " + insert),
             ContainsSubstring("state expires after 2 h"));
}
