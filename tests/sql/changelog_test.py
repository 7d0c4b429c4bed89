"""Changelog tables and upsert sinks."""

import signal
import subprocess
import unittest
from collections import Counter

from changelog_support import (
    TOAST,
    apply_upserts,
    define_changelog,
    define_upsert_sink,
    format_events,
    parse_printed_changes,
)
from weir_command import CommandTestCase, apply_changelog, wait_until

COLUMNS = "id INT, region STRING, amount INT"
TOTALS = "SELECT region, SUM(amount) AS total FROM accounts GROUP BY region"
COPY = define_upsert_sink(COLUMNS, "id") + "INSERT INTO sink SELECT * FROM accounts"


def account(key, region=None, amount=None):
    return {"id": key, "region": region, "amount": amount}


class ChangelogTest(CommandTestCase):
    def define_accounts(self, events, key="id", columns=COLUMNS, options=""):
        self.write_file("accounts.json", format_events(events))
        return define_changelog("accounts", columns, key, options)

    def query_table(self, script, *flags):
        return apply_changelog(self.query_rows(script, "--changelog", *flags))

    def test_a_query_that_reads_no_key_column_is_normalized_too(self):
        events = [("c", None, account(1, "n", 5))] * 3 + [("c", None, account(2, "n", 1)), ("d", account(1), None)]
        for mode in ("streaming", "batch"):
            script = f"SET 'execution.runtime-mode' = '{mode}';" + self.define_accounts(events)
            self.assertEqual(self.query_table(script + TOTALS), Counter([("n", 1)]))
            self.assertEqual(self.query_table(script + "SELECT COUNT(*) FROM accounts"), Counter([(1,)]))

    def test_a_computed_column_sees_the_toast_value_and_not_its_placeholder(self):
        events = [("c", None, account(1, "north", 1)), ("u", None, account(1, TOAST, 2))]
        script = self.define_accounts(events, columns=COLUMNS + ", size AS CHAR_LENGTH(region)")
        self.assertEqual(self.query_table(script + "SELECT size, amount FROM accounts"), Counter([(5, 2)]))

    def test_a_toast_value_that_was_never_seen_is_an_error(self):
        script = self.define_accounts([("u", None, account(7, TOAST, 2))])
        result = self.run_sql(script + "SELECT * FROM accounts", status=1)
        self.assertRegex(result.stderr, r"\(id = 7\) lacks an unchanged TOAST value")
        self.assertNotIn(TOAST, result.stdout)

    def test_a_redelivered_toast_update_of_a_deleted_row_is_no_error(self):
        redelivered = [("u", None, account(1, TOAST, 2)), ("d", account(1), None)]
        script = self.define_accounts([("c", None, account(1, "n", 1)), *redelivered, *redelivered])
        self.assertEqual(self.query_table(script + "SELECT * FROM accounts"), Counter())

    def test_a_retraction_repeats_the_metadata_of_its_row(self):
        events = [
            ("c", None, account(1, "n", 1), {"source": {"table": "old"}}),
            ("u", account(1, "n", 1), account(1, "n", 2), {"source": {"table": "new"}}),
        ]
        script = self.define_accounts(events, columns=COLUMNS + ", origin STRING METADATA FROM 'source.table' VIRTUAL")
        self.assertEqual(
            self.query_table(script + "SELECT origin, COUNT(*) FROM accounts GROUP BY origin"), Counter([("new", 1)])
        )

    def test_without_a_key_an_unmatched_retraction_is_an_error(self):
        events = [("c", None, account(1, "n", 10)), ("u", account(2, "n", 500), account(2, "n", 7))]
        script = self.define_accounts(events, key=None)
        for statement in (
            TOTALS,
            "SELECT region, amount FROM accounts",
            "SET 'execution.runtime-mode' = 'batch';" + TOTALS,
        ):
            self.assertRegex(
                self.run_sql(script + statement, status=1).stderr,
                r"retracts the row \(region = 'n', amount = 500\).*PRIMARY KEY",
            )

    def test_without_a_key_an_upsert_sink_applies_changes_by_its_own_key(self):
        created, updated = ("c", None, account(1, "n", 10)), ("u", account(1, "n", 10), account(1, "n", 11))
        for events, expected in [
            ([created, ("d", account(1), None)], []),
            ([created, created, ("d", account(1, "n", 10), None)], []),
            ([created, updated, updated], [("1", "n", "11")]),
        ]:
            self.assertEqual(
                apply_upserts(self.run_sql(self.define_accounts(events, key=None) + COPY).stdout), expected
            )

    def test_without_a_key_a_retraction_that_could_mean_several_rows_is_an_error(self):
        events = [("c", None, account(1, "n", 10)), ("c", None, account(1, "s", 5)), ("d", account(1), None)]
        self.assertIn("PRIMARY KEY", self.run_sql(self.define_accounts(events, key=None) + COPY, status=1).stderr)

    def test_without_a_key_a_result_may_show_metadata(self):
        events = [
            ("c", None, account(1, "n", 1), {"source": {"table": "old"}}),
            ("d", account(1, "n", 1), None, {"source": {"table": "new"}}),
        ]
        script = self.define_accounts(events, None, COLUMNS + ", origin STRING METADATA FROM 'source.table' VIRTUAL")
        self.assertEqual(
            self.query_rows(script + "SELECT id, origin FROM accounts"),
            [{"_op": "+I", "id": 1, "origin": "old"}, {"_op": "-D", "id": 1, "origin": "new"}],
        )

    def test_the_deletion_of_an_older_row_reaches_any_table_that_takes_changes(self):
        script = self.define_accounts([("d", account(1, "n", 0), None)]) + define_upsert_sink(COLUMNS, "id")
        script += f"CREATE TABLE relay ({COLUMNS}) WITH ('connector' = 'print');"
        for insert in [
            "INSERT INTO relay SELECT * FROM accounts",
            "INSERT INTO sink SELECT * FROM accounts UNION ALL SELECT * FROM accounts WHERE id > 5",
            # The 0 may be a default value, for a column that the database did not log.
            "INSERT INTO sink SELECT * FROM accounts WHERE amount > 0",
        ]:
            with self.subTest(insert=insert):
                self.assertEqual(parse_printed_changes(self.run_sql(script + insert).stdout), [("-D", ("1", "n", "0"))])

    def test_a_deletion_that_cannot_reach_the_sink_is_reported(self):
        script = self.define_accounts([("d", account(1, "n", 0), None)]) + define_upsert_sink(
            "region STRING, total INT", "region"
        )
        self.assertIn(
            "(id = 1) is deleted, but this job has not seen it",
            self.run_sql(script + "INSERT INTO sink " + TOTALS).stderr,
        )

    def test_no_expression_fails_on_a_key_only_deletion(self):
        script = self.define_accounts([("d", account(1), None), ("c", None, account(2, "n", 5))]) + define_upsert_sink(
            "id INT, v INT", "id"
        )
        script += (
            "INSERT INTO sink SELECT id, 100 / COALESCE(amount, 0) FROM accounts WHERE 10 / COALESCE(amount, 0) > 1"
        )
        self.assertEqual(
            parse_printed_changes(self.run_sql(script).stdout), [("-D", ("1", "null")), ("+I", ("2", "20"))]
        )

    def test_duplicate_events_need_a_key(self):
        script = "SET 'table.exec.source.cdc-events-duplicate' = 'true';" + self.define_accounts([], key=None)
        self.assertIn("needs a PRIMARY KEY", self.run_sql(script + TOTALS, status=1).stderr)

    def test_changes_of_older_rows_reach_the_sink(self):
        older_rows = [(str(key), "n", "1") for key in range(1, 7)]
        events = [
            ("d", account(1, "n", 1), None),
            ("d", account(2), None),
            ("u", account(3, "n", 1), account(3, "s", 1)),
            ("u", None, account(4, "s", 1)),
            ("u", None, account(5, "n", 2)),
            ("u", account(6, "s", 0), account(6, "s", 1)),
        ]
        script = self.define_accounts(events) + COPY + " WHERE region = 'n'"
        for flags in (["--threads", "1"], ["--threads", "4", "--batch-size", "1"]):
            # Row 6 is not this job's, since neither of its images passes the filter.
            self.assertEqual(
                apply_upserts(self.run_sql(script, *flags).stdout, initial_rows=older_rows),
                [("5", "n", "2"), ("6", "n", "1")],
            )

    def test_the_deletion_of_an_older_row_reaches_a_sink_with_another_key(self):
        events = [("d", account(1, "n", 1), None)]
        for key in ("id", None):
            script = self.define_accounts(events, key) + define_upsert_sink("region STRING, id INT", "region")
            output = self.run_sql(script + "INSERT INTO sink SELECT region, id FROM accounts").stdout
            self.assertEqual(parse_printed_changes(output), [("-D", ("n", "1"))])

    def test_a_key_only_deletion_passes_not_null_and_a_clock_column(self):
        script = self.define_accounts([("d", account(1), None)])
        script += define_upsert_sink("id INT, region STRING NOT NULL, seen TIMESTAMP_LTZ(3)", "id")
        output = self.run_sql(script + "INSERT INTO sink SELECT id, region, NOW() FROM accounts").stdout
        self.assertEqual([(kind, row[0]) for kind, row in parse_printed_changes(output)], [("-D", "1")])

    def test_a_clock_column_keeps_the_order_of_a_key_through_a_join(self):
        created = [("c", None, account(key, "n", 0)) for key in range(200)]
        self.write_file("owners.json", format_events(created))
        script = self.define_accounts(
            created + [("u", None, account(key, "n", 1)) for key in range(200)],
            columns=COLUMNS + ", seen AS PROCTIME()",
        )
        script += define_changelog("owners", COLUMNS) + define_upsert_sink(
            "id INT, amount INT, seen TIMESTAMP_LTZ(3)", "id"
        )
        script += "INSERT INTO sink SELECT a.id, a.amount, a.seen FROM accounts AS a JOIN owners AS o ON a.id = o.id"
        output = self.run_sql(script, "--threads", "4", "--batch-size", "3").stdout
        self.assertCountEqual([row[:2] for row in apply_upserts(output)], [(str(key), "1") for key in range(200)])

    def test_an_aggregate_beside_an_upsert_sink_gets_no_unmatched_deletion(self):
        script = self.define_accounts([("c", None, account(1, "n", 10)), ("d", account(2, "n", 500), None)])
        script += define_upsert_sink(COLUMNS, "id") + define_upsert_sink("total INT, n BIGINT", "n").replace(
            "sink", "sums"
        )
        output = self.run_sql(
            script
            + """EXECUTE STATEMENT SET BEGIN INSERT INTO sink SELECT * FROM accounts;
            INSERT INTO sums SELECT SUM(amount), COUNT(*) FROM accounts; END"""
        ).stdout
        self.assertCountEqual(
            parse_printed_changes(output), [("+I", ("1", "n", "10")), ("-D", ("2", "n", "500")), ("+I", ("10", "1"))]
        )

    def test_a_table_reaches_an_upsert_sink_in_order_and_without_sink_state(self):
        events = [("u", account(index % 5, "n", index - 5), account(index % 5, "n", index)) for index in range(200)]
        script = self.define_accounts(events)
        changes = parse_printed_changes(self.run_sql(script + COPY, "--threads", "4").stdout)
        self.assertEqual(changes, [("+U", (str(index % 5), "n", str(index))) for index in range(200)])
        plan = self.run_sql(script + COPY.replace("INSERT", "EXPLAIN INSERT")).stdout
        self.assertRegex(plan, r"Upsert by \[id\].*\(no state\)")
        self.assertIn("normalized by [id]", plan)

    def test_an_update_never_becomes_a_deletion(self):
        """The job outlasts the wait for an update's second half many times over."""
        for mode in ("AUTO", "FORCE", "NONE"):
            script = f"""SET 'table.exec.sink.upsert-materialize' = '{mode}';
                CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '4000',
                  'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '4000');
                {define_upsert_sink("k INT, n BIGINT", "k")}"""
            insert = "INSERT INTO sink SELECT MOD(n, 8), COUNT(*) FROM numbers GROUP BY MOD(n, 8)"
            self.assertEqual("(no state)" in self.run_sql(script + "EXPLAIN " + insert).stdout, mode != "FORCE")
            output = self.run_sql(script + insert, "--threads", "4", "--batch-size", "1").stdout
            self.assertNotIn("-D", output)
            self.assertEqual(apply_upserts(output), [(str(key), "500") for key in range(8)])

    def test_an_update_that_a_filter_drops_deletes_the_row_while_the_job_runs(self):
        events = [("c", None, account(1, "n", 1)), ("u", None, account(1, "s", 1))]
        for mode in ("AUTO", "FORCE"):
            script = f"SET 'table.exec.sink.upsert-materialize' = '{mode}';"
            script += self.define_accounts(events, options=", 'follow' = 'true'") + COPY + " WHERE region = 'n'"
            with (self.directory / mode).open("w") as output:
                self.start_sql(script, "--quiet", stdout=output)
            wait_until(lambda mode=mode: "-D[1, n, 1]" in (self.directory / mode).read_text())

    def test_a_deletion_ends_a_version_at_the_time_of_its_event(self):
        def at_second(second):
            return {"source": {"ts_ms": second * 1000}}

        script = self.define_accounts(
            [("c", None, account(1, "n", 1), at_second(10)), ("d", account(1), None, at_second(30))],
            columns=COLUMNS + ", ts TIMESTAMP_LTZ(3) METADATA FROM 'source.timestamp' VIRTUAL, WATERMARK FOR ts AS ts",
        )
        self.write_file("visits.csv", "1,20\n1,40\n")
        script += """CREATE TABLE visits (id INT, s INT, ts AS TO_TIMESTAMP_LTZ(s, 0), WATERMARK FOR ts AS ts)
              WITH ('connector' = 'filesystem', 'path' = 'visits.csv', 'format' = 'csv');
            SELECT v.s, a.region FROM visits AS v LEFT JOIN accounts FOR SYSTEM_TIME AS OF v.ts AS a ON v.id = a.id"""
        self.assertEqual(self.query_table(script), Counter([(20, "n"), (40, None)]))

    def test_a_key_that_is_declared_later_trusts_before_images(self):
        def start_without_key():
            script = self.define_accounts(created, key=None, options=", 'follow' = 'true'") + TOTALS
            job = self.start_sql(script, *flags, stdout=subprocess.PIPE, text=True)
            self.assertIn("15", job.stdout.readline())
            job.send_signal(signal.SIGTERM)
            self.assertEqual(job.wait(), 0)

        created = [("c", None, account(1, "n", 10)), ("c", None, account(2, "n", 5))]
        flags = ["--quiet", "--format", "json", "--checkpoint-dir", "checkpoints", "--allow-non-restored-state"]
        start_without_key()
        partial = self.run_sql(self.define_accounts([*created, ("d", account(1), None)]) + TOTALS, *flags, status=1)
        self.assertRegex(partial.stderr, r"\(id = 1\) has no complete before image")


if __name__ == "__main__":
    unittest.main()
