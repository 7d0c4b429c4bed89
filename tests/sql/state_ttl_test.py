"""State TTL, its hints, and the idle timeout of a table. Each job reads standard input, which the test paces."""

import subprocess
import time
import unittest
from collections import Counter

from weir_command import CommandTestCase, apply_changelog, parse_rows

TABLE = "CREATE TABLE t (k STRING, v INT) WITH ('connector' = 'filesystem', 'path' = '-', 'format' = 'csv');"
SIDES = TABLE + """CREATE VIEW a AS SELECT v FROM t WHERE k = 'a'; CREATE VIEW b AS SELECT v FROM t WHERE k = 'b';"""


class StateTtlTest(CommandTestCase):
    def start_job(self, script):
        return self.start_sql(
            script,
            "--format",
            "json",
            "--changelog",
            "--quiet",
            text=True,
            bufsize=1,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def run_with_pause(self, script, first_lines, later_lines):
        """Waits for one result of the first lines, and then until a TTL of 100 ms has passed."""
        job = self.start_job(script)
        job.stdin.write(first_lines)
        output = job.stdout.readline()
        time.sleep(0.2)
        job.stdin.write(later_lines)
        job.stdin.close()
        return apply_changelog(parse_rows(output + job.stdout.read()))

    def test_each_side_of_a_join_has_its_own_ttl(self):
        query = "SELECT /*+ STATE_TTL('a' = '100ms', 'r' = '1d') */ a.v FROM a JOIN b AS r ON a.v = r.v"
        # The last row meets no left row. The right rows come first, so no result races with the TTL.
        self.assertEqual(self.run_with_pause(SIDES + query, "b,2\nb,1\na,1\n", "a,2\nb,1\n"), Counter([(1,), (2,)]))

    def test_a_hint_overrides_the_session_for_an_aggregate(self):
        query = "SELECT /*+ STATE_TTL('t' = '{}') */ k, COUNT(*) FROM t GROUP BY k"
        kept = self.run_with_pause(
            "SET 'table.exec.state.ttl' = '100 ms';" + TABLE + query.format("1d"), "a,1\n", "a,1\n"
        )
        self.assertEqual(kept, Counter([("a", 2)]))
        self.assertEqual(self.run_with_pause(TABLE + query.format("100ms"), "a,1\n", "a,1\n"), Counter({("a", 1): 2}))

    def test_a_hint_shows_in_the_plan_and_must_name_a_table(self):
        explain = SIDES + "EXPLAIN SELECT /*+ STATE_TTL('{}' = '2h') */ * FROM a JOIN b ON a.v = b.v"
        self.assertIn(
            "(left state grows without bound, right state expires after 2 h)", self.run_sql(explain.format("b")).stdout
        )
        self.assertIn("no table or alias", self.run_sql(explain.format("c"), status=1).stderr)

    def test_an_active_key_is_emitted_again_if_later_state_can_expire(self):
        for inner in [
            "SELECT k, MAX(v) AS v FROM t GROUP BY k",
            "SELECT k, v FROM t QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY v DESC) = 1",
        ]:
            with self.subTest(inner=inner):
                job = self.start_job(f"""SET 'table.exec.state.ttl' = '1 s'; {TABLE}
                    SELECT COUNT(*) AS n, SUM(v) AS total FROM ({inner})""")
                job.stdin.write("a,5\n")
                output = job.stdout.readline()
                for _ in range(30):
                    job.stdin.write("a,1\n")
                    time.sleep(0.05)
                job.stdin.write("a,9\n")
                job.stdin.close()
                self.assertEqual(apply_changelog(parse_rows(output + job.stdout.read())), Counter([(1, 9)]))

    def test_distinct_stays_insert_only_if_later_state_can_expire(self):
        self.write_file("t.csv", "a,1\na,1\na,1\nb,2\n")
        script = "SET 'table.exec.state.ttl' = '1 d';" + TABLE.replace("'-'", "'t.csv'")
        for query in [
            "SELECT * FROM (SELECT DISTINCT k, v FROM t) ORDER BY v LIMIT 3",
            "SELECT d.k, d.v FROM (SELECT DISTINCT k, v FROM t) AS d JOIN (VALUES (1), (2)) AS o (v) ON d.v = o.v",
        ]:
            with self.subTest(query=query):
                rows = self.query_rows(script + query, "--changelog", "--batch-size", "1")
                self.assertCountEqual(rows, [{"_op": "+I", "k": "a", "v": 1}, {"_op": "+I", "k": "b", "v": 2}])

    def test_a_table_has_its_own_idle_timeout(self):
        self.write_file("in/active.csv", "1\n")
        self.write_file("in/idle.csv", "")
        job = self.start_job("""CREATE TABLE t (s INT, ts AS TO_TIMESTAMP_LTZ(s, 0), WATERMARK FOR ts AS ts)
              WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = 'csv', 'follow' = 'true',
                    'scan.watermark.idle-timeout' = '100 ms', 'scan.watermark.emit.strategy' = 'on-event');
            SELECT COUNT(*) AS n FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '10' SECOND)
            GROUP BY window_start, window_end""")
        with (self.directory / "in/active.csv").open("a") as file:
            file.write("25\n")
        self.assertEqual(parse_rows(job.stdout.readline()), [{"_op": "+I", "n": 1}])


if __name__ == "__main__":
    unittest.main()
