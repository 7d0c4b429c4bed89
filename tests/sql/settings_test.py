"""Tests Flink's SET keys, and the table options that only tune Flink."""

import subprocess
import unittest

from weir_command import TIMEOUT_SECONDS, WEIR, CommandTestCase, wait_until

TUNING_SETTINGS = {
    "execution.attached": "true",
    "execution.buffer-timeout": "10ms",
    "execution.checkpointing.externalized-checkpoint-retention": "RETAIN_ON_CANCELLATION",
    "execution.checkpointing.max-concurrent-checkpoints": "1",
    "execution.checkpointing.min-pause": "5 s",
    "execution.checkpointing.mode": "EXACTLY_ONCE",
    "execution.checkpointing.timeout": "10 min",
    "execution.checkpointing.tolerable-failed-checkpoints": "3",
    "execution.checkpointing.unaligned": "true",
    "execution.checkpointing.unaligned.enabled": "true",
    "fs.s3.access-key": "key",
    "jobmanager.memory.process.size": "1g",
    "pipeline.max-parallelism": "128",
    "pipeline.name": "orders",
    "pipeline.operator-chaining": "false",
    "restart-strategy": "fixed-delay",
    "restart-strategy.fixed-delay.attempts": "3",
    "s3.secret-key": "hunter2",
    "sql-client.execution.max-table-result.rows": "100",
    "sql-client.execution.result-mode": "tableau",
    "state.backend": "rocksdb",
    "state.backend.incremental": "true",
    "state.checkpoints.num-retained": "3",
    "state.savepoints.dir": "s3://bucket/savepoints",
    "table.exec.mini-batch.size": "5000",
    "table.exec.rank.topn-cache-size": "200000",
    "table.exec.sink.keyed-shuffle": "AUTO",
    "table.optimizer.distinct-agg.split.bucket-num": "2048",
    "taskmanager.numberOfTaskSlots": "4",
}
EFFECTIVE_SETTINGS = {
    "execution.checkpointing.interval": "PT1M30S",
    "execution.runtime-mode": "STREAMING",
    "parallelism.default": "2",
    "table.dml-sync": "true",
    "table.exec.resource.default-parallelism": "-1",
    "table.exec.sink.upsert-materialize": "NONE",
    "table.exec.source.cdc-events-duplicate": "true",
    "table.exec.state.ttl": "36 hours",
}
# The value that Weir implements, and one that would change results.
FIXED_SETTINGS = {
    "table.column-expansion-strategy": ("", "EXCLUDE_DEFAULT_VIRTUAL_METADATA_COLUMNS"),
    "table.exec.emit.early-fire.enabled": ("false", "true"),
    "table.exec.legacy-cast-behaviour": ("disabled", "ENABLED"),
    "table.exec.sink.type-length-enforcer": ("IGNORE", "TRIM_PAD"),
    "table.exec.sort.default-limit": ("-1", "100"),
    "table.sql-dialect": ("default", "hive"),
}


def make_header(settings):
    return "".join(f"SET '{key}' = '{value}';\n" for key, value in settings.items())


class SettingsTest(CommandTestCase):
    def test_one_notice_lists_the_tuning_options_of_the_whole_script(self):
        script = (
            make_header(TUNING_SETTINGS | EFFECTIVE_SETTINGS)
            + """
            CREATE TABLE generated (n INT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence',
              'fields.n.start' = '7', 'fields.n.end' = '7', 'scan.parallelism' = '2');
            CREATE TABLE printed (n INT) WITH ('connector' = 'print');
            INSERT INTO printed SELECT n FROM generated;
            RESET; SET 'pipeline.name' = 'second'; SET 'rest.port' = '8081';
            INSERT INTO printed /*+ OPTIONS('sink.parallelism' = '2') */ VALUES (8);"""
        )
        result = self.run_sql(script, "--quiet")
        keys = "', '".join([*TUNING_SETTINGS, "scan.parallelism", "rest.port", "sink.parallelism"])
        self.assertEqual(result.stderr, f"weir: these options only tune Flink and are ignored: '{keys}'\n")
        self.assertEqual(result.stdout, "+I[7]\n+I[8]\n")

    def test_a_setting_that_changes_results_is_accepted_only_at_the_implemented_value(self):
        header = make_header({key: values[0] for key, values in FIXED_SETTINGS.items()})
        self.assertEqual(self.run_sql(header + "SELECT 1", "--quiet").stderr, "")
        for key, (implemented, other) in FIXED_SETTINGS.items():
            message = self.run_sql(make_header({key: other}), status=1).stderr
            self.assertIn(f"'{key}' supports only '{implemented}', not '{other}': ".lower(), message.lower())

    def test_a_misspelt_key_is_not_taken_for_a_tuning_option(self):
        for key in ("execution.checkpointing.interval", "state.checkpoints.dir", "table.exec.state.ttl"):
            self.assertIn(f"did you mean '{key}'", self.run_sql(make_header({key + "l": "1"}), status=1).stderr)

    def test_the_list_of_settings_hides_credentials(self):
        rows = self.query_rows(make_header({"pipeline.name": "orders", "s3.secret-key": "hunter2"}) + "SET")
        self.assertEqual(
            {row["key"]: row["value"] for row in rows}, {"pipeline.name": "orders", "s3.secret-key": "******"}
        )

    def test_durations_in_the_notations_of_flink(self):
        for text in ("90000", "90s", "90 SECONDS", "PT1M30S", "pt90s", "P1DT2H", "90000000 us", "90000000000ns"):
            self.run_sql(make_header({"table.exec.state.ttl": text}))
        for text in (" 1 h ", "PT0.5S", "PT1M0.250000S"):
            self.run_sql(make_header({"table.exec.state.ttl": text}))
        for text in ("P", "PT", "P1M", "PT1S2M", "PT0.0005S", "PT0.5M", "1.5 s", "-1 s", "500 us"):
            self.assertIn(
                "expected a duration", self.run_sql(make_header({"table.exec.state.ttl": text}), status=1).stderr
            )

    def test_a_job_starts_from_the_savepoint_that_is_set(self):
        table = """CREATE TABLE t (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '100',
            'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '1000000');"""
        flags = ("--checkpoint-dir", "checkpoints", "--checkpoint-interval", "20ms", "--quiet")
        with self.write_file("output", "").open("w") as output:
            process = self.start_sql(table + "SELECT n FROM t", *flags, stdout=output)
        wait_until(lambda: "\n1\n" in (self.directory / "output").read_text())
        command = [WEIR, "savepoint", self.directory / "checkpoints", "first"]
        path = subprocess.check_output(command, text=True, timeout=TIMEOUT_SECONDS).strip()
        process.kill()

        for key in ("execution.state-recovery.path", "execution.savepoint.path"):
            script = make_header({key: f"file://{path}"}) + table + "SELECT n FROM t;"
            process = self.start_sql(script, *flags[2:], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
            self.assertGreater(int(process.stdout.readline()), 1)
            process.kill()
        self.assertIn("an earlier job starts from", self.run_sql(script + "SELECT 1", status=1).stderr)


if __name__ == "__main__":
    unittest.main()
