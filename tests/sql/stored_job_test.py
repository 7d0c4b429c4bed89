"""Resumes jobs from checkpoints: those of release 0.1.0, and those of a statement that was edited since."""

import signal
import subprocess
import tarfile
import unittest
from collections import Counter
from pathlib import Path

from changelog_support import apply_upserts, define_changelog, define_upsert_sink, format_events
from weir_command import CommandTestCase, apply_changelog, parse_rows

# For each of the JOBS: the checkpoints and the output of release 0.1.0 after FIRST_EVENTS.
ARCHIVE = Path(__file__).resolve().parents[1] / "compatibility" / "changelog-checkpoints-v1.tar.gz"
FLAGS = ["--quiet", "--format", "json", "--changelog", "--checkpoint-dir", "checkpoints"]
COLUMNS = "id INT, region STRING, amount INT, ts TIMESTAMP(3)"
TOTALS = "SELECT region, SUM(amount) AS total FROM accounts GROUP BY region"
# The table's columns and key, and the statement.
JOBS = {
    "aggregate": (COLUMNS, "id", TOTALS),
    "keyless": (COLUMNS, None, TOTALS),
    "copy": (
        COLUMNS,
        "id",
        define_upsert_sink("id INT, amount INT", "id") + "INSERT INTO sink SELECT id, amount FROM accounts",
    ),
    "upsert": (COLUMNS, "id", define_upsert_sink("region STRING, total INT", "region") + "INSERT INTO sink " + TOTALS),
    "window": (
        COLUMNS + ", seen AS PROCTIME(), WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE",
        "id",
        """SELECT region, SUM(amount) AS total FROM TUMBLE(TABLE accounts, DESCRIPTOR(ts), INTERVAL '1' DAY)
                  GROUP BY window_start, window_end, region""",
    ),
}


def account(key, region, amount):
    return {"id": key, "region": region, "amount": amount, "ts": "2026-01-01 00:00:00"}


FIRST_EVENTS = [("c", None, account(1, "n", 10)), ("c", None, account(2, "n", 5)), ("c", None, account(3, "s", 1))]
LATER_EVENTS = [
    ("u", account(1, "n", 10), account(1, "s", 12)),
    ("d", account(3, "s", 1), None),
    ("c", None, account(4, "n", 2)),
]
KEY_ONLY_DELETE = ("d", {"id": 2}, None)


class Version1Test(CommandTestCase):
    def resume_job(self, name, later_events, status=0):
        with tarfile.open(ARCHIVE) as archive:
            archive.extractall(self.directory, filter="data")
        self.directory /= name
        self.write_file("accounts.json", format_events(FIRST_EVENTS + later_events))
        columns, key, statement = JOBS[name]
        result = self.run_sql(
            define_changelog("accounts", columns, key) + statement, *FLAGS, "--threads", "3", status=status
        )
        return result.stderr if status else (self.directory / "first-output").read_text() + result.stdout

    def check_totals(self, name, later_events):
        self.assertEqual(
            apply_changelog(parse_rows(self.resume_job(name, later_events))), Counter([("n", 7), ("s", 12)])
        )

    def test_an_aggregate_retracts_older_rows_once(self):
        self.check_totals("aggregate", LATER_EVENTS * 2)

    def test_a_table_without_a_key_retracts_older_rows(self):
        self.check_totals("keyless", LATER_EVENTS)

    def test_a_window_over_a_table_with_a_clock_column_resumes(self):
        self.check_totals("window", LATER_EVENTS)

    def test_an_aggregate_refuses_a_deletion_whose_row_it_cannot_know(self):
        self.assertIn("REPLICA IDENTITY FULL", self.resume_job("aggregate", [KEY_ONLY_DELETE], status=1))

    def test_a_copy_applies_any_deletion(self):
        output = self.resume_job("copy", [*LATER_EVENTS, KEY_ONLY_DELETE])
        self.assertEqual(apply_upserts(output), [("1", "12"), ("4", "2")])

    def test_an_upsert_sink_takes_over_the_stored_rows(self):
        self.assertEqual(apply_upserts(self.resume_job("upsert", LATER_EVENTS)), [("n", "7"), ("s", "12")])

    def test_a_finished_job_is_recognised(self):
        with tarfile.open(ARCHIVE) as archive:
            archive.extractall(self.directory, filter="data")
        self.directory /= "finished"
        self.write_file("accounts.json", format_events(FIRST_EVENTS))
        table = define_changelog("accounts", COLUMNS)
        self.assertEqual(self.run_sql(table + TOTALS, *FLAGS).stdout, "")
        self.assertIn("another statement", self.run_sql(table + "SELECT id FROM accounts", *FLAGS, status=1).stderr)


class EditedChangelogQueryTest(CommandTestCase):
    def test_a_table_without_a_key_may_be_filtered_by_another_column(self):
        self.write_file("accounts.json", format_events(FIRST_EVENTS[:1]))
        job = self.start_sql(
            define_changelog("accounts", COLUMNS, None, ", 'follow' = 'true'") + TOTALS, *FLAGS, stdout=subprocess.PIPE
        )
        job.stdout.readline()
        job.send_signal(signal.SIGTERM)
        self.assertEqual(job.wait(), 0)
        self.write_file("accounts.json", format_events([FIRST_EVENTS[0], ("d", account(1, "n", 10), None)]))
        script = define_changelog("accounts", COLUMNS, None) + TOTALS.replace("GROUP", "WHERE id > 0 GROUP")
        self.assertEqual(parse_rows(self.run_sql(script, *FLAGS).stdout), [{"_op": "-D", "region": "n", "total": 10}])


class EditedStatementTest(CommandTestCase):
    def define_table(self, columns, options=""):
        return f"""CREATE TABLE t ({columns})
            WITH ('connector' = 'filesystem', 'path' = 't.json', 'format' = 'json'{options});"""

    def setUp(self):
        super().setUp()
        self.write_file("t.json", '{"k":1,"a":10,"b":20}\n')
        script = (
            self.define_table("k INT, a INT, b INT", ", 'follow' = 'true'") + "SELECT k, SUM(a) AS s FROM t GROUP BY k"
        )
        job = self.start_sql(script, *FLAGS, stdout=subprocess.PIPE)
        job.stdout.readline()
        job.send_signal(signal.SIGTERM)
        self.assertEqual(job.wait(), 0)
        self.write_file("t.json", '{"k":1,"a":10,"b":20}\n{"k":1,"a":1,"b":2}\n')

    def test_other_column_order_aliases_and_filters_keep_the_state(self):
        script = self.define_table("b INT, a INT, k INT") + "SELECT SUM(a) AS total, k FROM t WHERE b > 0 GROUP BY k"
        self.assertEqual(parse_rows(self.run_sql(script, *FLAGS).stdout)[-1], {"_op": "+U", "total": 11, "k": 1})

    def test_another_column_of_the_same_type_is_refused(self):
        script = self.define_table("k INT, a INT, b INT") + "SELECT k, SUM(b) AS s FROM t GROUP BY k"
        self.assertRegex(self.run_sql(script, *FLAGS, status=1).stderr, r"it had .*SUM\(a\).* and now has .*SUM\(b\)")


if __name__ == "__main__":
    unittest.main()
