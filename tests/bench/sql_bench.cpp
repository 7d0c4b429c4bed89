// The workloads of README.md that SQL can say, as queries between typed streams. Their checksums are the
// same.
#include <weir/sql.hpp>

#include "events.hpp"

namespace {

using namespace bench;

struct result {
  std::int64_t a = 0;
  std::int64_t b = 0;
  std::int64_t c = 0;
};
WEIR_RECORD(result, a, b, c)

template <class Result>
rows query(weir::job& job, const workload_size& size, const std::string& text, auto to_row) {
  weir::sql_session sql(job);
  sql.execute("SET 'table.local-time-zone' = 'UTC'");
  sql.create_table("events", read_events(job, size), "ts");
  return sql.timed_query<Result>(text).map(to_row);
}

struct total {
  std::int64_t key = 0;
  weir::timestamp closed;
  std::int64_t sum = 0;
};
WEIR_RECORD(total, key, closed, sum)

workload sum_in(const std::string& windows) {
  return [windows](weir::job& job, const workload_size& size) {
    return query<total>(job, size,
                        "SELECT window_time, `key`, CAST(window_end AS TIMESTAMP_LTZ(3)) AS closed, "
                        "SUM(`value`) AS `sum` FROM " +
                            windows + " GROUP BY `key`, window_start, window_end, window_time",
                        [](const total& each) { return row(each.key, millis(each.closed), each.sum); });
  };
}

rows window_join(weir::job& job, const workload_size& size) {
  return query<result>(job, size, R"(
      WITH windowed AS (SELECT * FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND))
      SELECT l.window_time, l.`key` AS a, l.`value` AS b, r.`value` AS c
      FROM (SELECT * FROM windowed WHERE `left`) l JOIN (SELECT * FROM windowed WHERE NOT `left`) r
      ON l.`key` = r.`key` AND l.window_start = r.window_start AND l.window_end = r.window_end)",
                       [](const result& each) { return row(each.a, each.b, each.c); });
}

struct meeting {
  std::int64_t key = 0;
  weir::timestamp first;
  weir::timestamp other;
};
WEIR_RECORD(meeting, key, first, other)

rows interval_join(weir::job& job, const workload_size& size) {
  return query<meeting>(
      job, size,
      "SELECT l.`key`, l.ts AS `first`, CAST(r.ts AS TIMESTAMP_LTZ(9)) AS other FROM events l JOIN events r "
      "ON l.`key` = r.`key` "
      "WHERE l.`left` AND NOT r.`left` "
      "AND r.ts BETWEEN l.ts - INTERVAL '5' SECOND AND l.ts + INTERVAL '5' SECOND",
      [](const meeting& each) { return row(each.key, millis(each.first), millis(each.other)); });
}

}  // namespace

int main(int argc, char** argv) {
  const workload tumble = sum_in("TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND)");
  return run_workload(
      {{"tumble", tumble},
       {"tumble-wide", tumble},
       {"hop", sum_in("HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '1' SECOND, INTERVAL '10' SECOND)")},
       {"session", sum_in("SESSION(TABLE events PARTITION BY `key`, DESCRIPTOR(ts), INTERVAL '2' SECOND)")},
       {"tiny-windows", sum_in("TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '0.001' SECOND)")},
       {"window-join", window_join},
       {"interval-join", interval_join}},
      argc, argv);
}
