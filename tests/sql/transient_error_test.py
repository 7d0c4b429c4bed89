"""Run-time errors of expressions: their messages, and those on rows that are later retracted."""

import unittest
from collections import Counter

from changelog_support import apply_upserts, define_upsert_sink
from weir_command import CommandTestCase, apply_changelog

# With batches of one row, the sum of key a passes through 0 and its count through 2.
TABLE = """CREATE TABLE t (k STRING, v INT) WITH ('connector' = 'filesystem', 'path' = 't.csv', 'format' = 'csv');
CREATE VIEW sums AS SELECT k, SUM(v) AS total, COUNT(*) AS n FROM t GROUP BY k;
"""
ONE_ROW_BATCHES = ["--batch-size", "1", "--threads", "3"]


class TransientErrorTest(CommandTestCase):
    def setUp(self):
        super().setUp()
        self.write_file("t.csv", "a,1\na,-1\na,4\nb,2\n")

    def query_table(self, query):
        return apply_changelog(self.query_rows(TABLE + query, "--changelog", *ONE_ROW_BATCHES))

    def test_a_row_that_is_retracted_does_not_fail_the_job(self):
        for query, expected in [
            ("SELECT k, 8 / total FROM sums", [("a", 2), ("b", 4)]),
            ("SELECT k FROM sums WHERE 8 / total = 2", [("a",)]),
            ("SELECT SUM(8 / total) FROM sums", [(6,)]),
            ("SELECT k FROM sums WHERE RAND_INTEGER(1000) / total >= 0", [("a",), ("b",)]),
            (
                """SELECT s.k, t.v FROM (SELECT *, PROCTIME() AS seen FROM sums) AS s
                LEFT JOIN t FOR SYSTEM_TIME AS OF s.seen ON s.k = t.k AND t.v / s.total = 1""",
                [("a", 4), ("b", 2)],
            ),
            ("SELECT 8 / total, COUNT(*) FROM sums GROUP BY 8 / total", [(2, 1), (4, 1)]),
            ("SELECT x FROM sums, UNNEST(ARRAY[8 / total]) AS u (x)", [(2,), (4,)]),
            ("SELECT s.k, o.x FROM sums AS s JOIN (VALUES (8)) AS o (x) ON o.x / s.total = 2", [("a", 8)]),
            (
                "SELECT s.k, o.x FROM sums AS s LEFT JOIN (VALUES (8)) AS o (x) ON o.x / s.total = 2",
                [("a", 8), ("b", None)],
            ),
        ]:
            with self.subTest(query=query):
                self.assertEqual(self.query_table(query), Counter(expected))

    def test_an_aggregate_may_overflow_or_have_several_rows_on_the_way(self):
        self.write_file("t.csv", "a,2147483647\nb,1\na,5\na,-6\n")
        self.assertEqual(self.query_table("SELECT k, total FROM sums"), Counter([("a", 2147483646), ("b", 1)]))
        self.assertEqual(self.query_table("SELECT (SELECT k FROM sums WHERE n = 1) AS k"), Counter([("b",)]))

    def test_a_null_that_is_retracted_does_not_violate_not_null(self):
        script = TABLE + define_upsert_sink("k STRING, total INT NOT NULL", "k")
        output = self.run_sql(script + "INSERT INTO sink SELECT k, NULLIF(total, 0) FROM sums", *ONE_ROW_BATCHES).stdout
        self.assertEqual(apply_upserts(output), [("a", "4"), ("b", "2")])
        failed = self.run_sql(script + "INSERT INTO sink SELECT k, NULLIF(total, 4) FROM sums", status=1)
        self.assertIn("column 'total' is NOT NULL", failed.stderr)

    def test_a_row_that_remains_fails_the_job_with_its_position_and_values(self):
        for flags in ([], ["--checkpoint-dir", "checkpoints"]):
            failed = self.run_sql(TABLE + "SELECT k, 8 / (total - 4) FROM sums", *flags, status=1)
            self.assertIn("-e:3:13: division by zero in 8 / (SUM(v) - 4), where SUM(v) - 4 = 0", failed.stderr)

    def test_a_row_that_remains_fails_an_unbounded_job(self):
        following = TABLE.replace("'format' = 'csv'", "'format' = 'csv', 'follow' = 'true'")
        for flags in ([], ["--checkpoint-dir", "checkpoints"]):
            failed = self.run_sql(following + "SELECT k, 8 / (total - 4) FROM sums", *flags, status=1)
            self.assertIn("division by zero", failed.stderr)

    def test_an_error_on_an_insert_only_row_names_its_position_and_values(self):
        self.assertRegex(
            self.run_sql(TABLE + "SELECT 7 / (v + 1) FROM t", status=1).stderr,
            r"-e:3:10: division by zero in 7 / \(v \+ 1\), where v \+ 1 = 0",
        )
        self.assertRegex(
            self.run_sql(TABLE + "SELECT CAST(k AS INT) FROM t", status=1).stderr, r"-e:3:8: .* where k = 'a'"
        )

    def test_an_overflow_names_its_position_and_value(self):
        self.write_file("t.csv", "a,2147483647\na,5\n")
        self.assertIn(
            "-e:2:31: numeric overflow: SUM(v) = 2147483652 does not fit INT",
            self.run_sql(TABLE + "SELECT total FROM sums", status=1).stderr,
        )


if __name__ == "__main__":
    unittest.main()
