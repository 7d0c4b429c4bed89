"""The filesystem connector as a sink, and Flink's options for it."""

import json
import os
import shutil
import subprocess
import unittest

from weir_command import WEIR, CommandTestCase, wait_until

CHECKPOINT_FLAGS = ("--checkpoint-dir", "checkpoints", "--checkpoint-interval", "20ms")
FOLLOWED_INPUT = """CREATE TABLE i (p STRING, n INT)
                    WITH ('connector' = 'filesystem', 'path' = 'in.csv', 'format' = 'csv', 'follow' = 'true');"""
BOUNDED_INPUT = FOLLOWED_INPUT.replace("'true'", "'false'")
COPY = "INSERT INTO o SELECT * FROM i"
# LeakSanitizer does not work under ptrace.
TRACED_ENVIRONMENT = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}


def create_output(options="", columns="p STRING, n INT", partitions="PARTITIONED BY (p)"):
    return f"""CREATE TABLE o ({columns}) {partitions}
               WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'json' {options});"""


class SinkTestCase(CommandTestCase):
    def find_parts(self):
        return sorted(self.directory.glob("out/*/part-*"))

    def read_numbers(self):
        return sorted(json.loads(line)["n"] for part in self.find_parts() for line in part.read_text().splitlines())

    def append_input(self, text):
        with (self.directory / "in.csv").open("a") as file:
            file.write(text)


class DurabilityTest(SinkTestCase):
    @unittest.skipUnless(shutil.which("strace"), "needs strace")
    def test_output_is_synced_without_checkpoints(self):
        self.write_file("in.csv", "a,1\n")
        command = ["strace", "-f", "-y", "-o", "trace", "-e", "trace=fsync,renameat2", WEIR, "sql", "--quiet", "-e"]
        script = BOUNDED_INPUT + create_output() + COPY
        subprocess.run([*command, script], cwd=self.directory, env=TRACED_ENVIRONMENT, check=True)
        trace = (self.directory / "trace").read_text()
        self.assertRegex(trace, r"(?s)fsync\(\d+<[^>]*\.staged>.*renameat2.*fsync\(\d+<[^>]*/out/p=a>")
        self.assertRegex(trace, rf"fsync\(\d+<{self.directory}>")

    @unittest.skipUnless(shutil.which("strace"), "needs strace")
    def test_a_failed_close_fails_the_job(self):
        script = BOUNDED_INPUT.replace("in.csv", "-") + create_output() + COPY
        job = self.start_sql(script, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=TRACED_ENVIRONMENT)
        wait_until(lambda: any(self.directory.glob("out/.weir-*/.lock")))
        command = ["strace", "-f", "-o", os.devnull, "-e", "inject=close:error=EIO", "-p", str(job.pid)]
        tracer = self.enterContext(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        self.addCleanup(tracer.kill)
        if "attached" not in tracer.stderr.readline():
            self.skipTest("ptrace is restricted")
        self.assertRegex(job.communicate("a,1\n")[1], r"\.staged': Input/output error")
        self.assertEqual((job.returncode, self.find_parts()), (1, []))

    def test_zstd_output_has_a_checksum(self):
        self.write_file("in.csv", "a,12345\n")
        table = create_output(", 'sink.compression' = 'zstd'")
        self.run_sql(BOUNDED_INPUT + table + COPY)
        [part] = self.find_parts()
        part.write_bytes(part.read_bytes().replace(b"12345", b"12346"))
        self.assertIn("checksum", self.run_sql(table + "SELECT * FROM o", status=1).stderr)


class ResumeTest(SinkTestCase):
    def run_until(self, script, predicate):
        process = self.start_sql(script, *CHECKPOINT_FLAGS, stderr=subprocess.DEVNULL)
        wait_until(lambda: predicate() or process.poll() is not None)
        process.terminate()
        self.assertEqual(process.wait(), 0)

    def test_missing_staged_output_is_refused(self):
        self.write_file("in.csv", "a,1\n")
        script = FOLLOWED_INPUT + create_output(", 'sink.rolling-policy.rollover-interval' = '1 h'") + COPY
        self.run_until(script, lambda: any(self.directory.glob("out/.weir-*/.*.staged")))
        for staging_directory in self.directory.glob("out/.weir-*"):
            shutil.rmtree(staging_directory)
        message = self.run_sql(script, *CHECKPOINT_FLAGS, "--restart-budget", "0", status=1).stderr
        self.assertIn("is missing and was never published", message)

        self.write_file(message.split("create '")[1].split("'")[0], "")
        self.append_input("a,2\n")
        self.run_until(FOLLOWED_INPUT + create_output() + COPY, self.read_numbers)
        self.assertEqual(self.read_numbers(), [2])

    def test_a_reader_may_remove_published_output_across_kills(self):
        self.write_file("in.csv", "")
        script = FOLLOWED_INPUT + create_output() + COPY
        consumed = []
        for number in range(5):
            self.append_input(f"a,{number}\n")
            process = self.start_sql(script, *CHECKPOINT_FLAGS, stderr=subprocess.DEVNULL)
            wait_until(lambda number=number, process=process: number in self.read_numbers() or process.poll())
            process.kill()
            process.wait()
            consumed += self.read_numbers()
            for part in self.find_parts():
                part.unlink()
        self.assertEqual(consumed, list(range(5)))


class PartitionTest(SinkTestCase):
    def test_thousands_of_partitions_get_one_file_each(self):
        self.write_file("in.csv", "".join(f"{index % 4200},{index}\n" for index in range(3 * 4200)))
        self.run_sql(BOUNDED_INPUT + create_output() + COPY)
        self.assertEqual(len(self.find_parts()), 4200)
        self.assertEqual(self.read_numbers(), list(range(3 * 4200)))

    def test_partition_values_read_back_unchanged(self):
        values = [None, "", " ", " a ", ".", "..", ".a", "_a", "a/b", "a=b", "%41", "%", "null", "NULL", "\\N", "NA"]
        values += ["__DEFAULT_PARTITION__", "%5F_DEFAULT_PARTITION__", "a.gz", "*?[{", '"a"', "a\nb\t", "é😀", "007"]
        rows = [{"p": value, "n": index} for index, value in enumerate(values)]
        self.write_file("in.json", "".join(json.dumps(row) + "\n" for row in rows))
        source = "CREATE TABLE i (p STRING, n INT) WITH ('connector'='filesystem', 'path'='in.json', 'format'='json');"
        for column, format_name in (("p", "json"), ("_p", "csv"), (".p", "json"), ("a/=%b", "csv")):
            with self.subTest(column=column):
                shutil.rmtree(self.directory / "out", ignore_errors=True)
                table = create_output("", f"`{column}` STRING, n INT", f"PARTITIONED BY (`{column}`)")
                table = table.replace("'json'", f"'{format_name}'")
                self.run_sql(source + table + COPY)
                select = table + f"SELECT `{column}` AS p, n FROM o"
                self.assertCountEqual(self.query_rows(select), rows)
                self.assertEqual(self.query_rows(select + f" WHERE `{column}` = ''"), [rows[1]])

    def test_partition_values_of_other_types_read_back_unchanged(self):
        columns = "a BOOLEAN, b DOUBLE, c DECIMAL(5, 2), d DATE, e TIMESTAMP(6), f TIMESTAMP_LTZ(3), g BYTES, n INT"
        values = """SELECT TRUE AS a, -1.5E-20 AS b, 1.50 AS c, DATE '2026-01-02' AS d,
                    TIMESTAMP '2026-01-02 03:04:05.000006' AS e, TO_TIMESTAMP_LTZ(1792891800000, 3) AS f,
                    x'00ff2f' AS g, 1 AS n"""
        zone = "SET 'table.local-time-zone' = 'Europe/Berlin';"
        table = zone + create_output("", columns, "PARTITIONED BY (a, b, c, d, e, f, g)")
        self.run_sql(table + "INSERT INTO o " + values)
        self.assertEqual(self.query_rows(table + "SELECT * FROM o"), self.query_rows(zone + values))


class OptionTest(SinkTestCase):
    def test_partition_default_name(self):
        table = create_output(", 'partition.default-name' = 'none'")
        self.run_sql(table + "INSERT INTO o VALUES (CAST(NULL AS STRING), 1), ('none', 2)")
        self.assertEqual({part.parent.name for part in self.find_parts()}, {"p=none", "p=%6Eone"})
        self.assertCountEqual(self.query_rows(table + "SELECT * FROM o"), [{"p": None, "n": 1}, {"p": "none", "n": 2}])

    def test_path_regex_pattern(self):
        for number, name in enumerate(("a.json", "b.txt", "old/c.txt", "new/d.txt")):
            self.write_file("out/" + name, json.dumps({"n": number}))
        table = create_output(r", 'source.path.regex-pattern' = '/.*/out/(.*\.json|new)'", "n INT", "")
        self.assertCountEqual(self.query_rows(table + "SELECT * FROM o"), [{"n": 0}, {"n": 3}])

    def test_size_and_modification_time_metadata(self):
        os.utime(self.write_file("out/a.json", '{"n":1}\n'), ns=(0, 86_400_123_456_789))
        columns = """n INT, size BIGINT METADATA FROM 'file.size',
                     modified TIMESTAMP_LTZ(3) METADATA FROM 'file.modification-time'"""
        script = "SET 'table.local-time-zone' = 'GMT+02:00';" + create_output("", columns, "")
        rows = self.query_rows(script + "SELECT size, CAST(modified AS STRING) AS modified FROM o")
        self.assertEqual(rows, [{"size": 8, "modified": "1970-01-02 02:00:00.123"}])

    def test_inactivity_interval(self):
        self.write_file("in.csv", "a,1\n")
        options = """, 'sink.rolling-policy.rollover-interval' = '1 h',
                     'sink.rolling-policy.inactivity-interval' = '50 ms'"""
        self.start_sql(FOLLOWED_INPUT + create_output(options) + COPY)
        wait_until(self.read_numbers)
        self.assertEqual(self.read_numbers(), [1])

    def find_committed(self, name="_SUCCESS"):
        return sorted(path.parent.name for path in self.directory.glob(f"out/*/{name}"))

    def test_success_files_at_the_end_of_the_input(self):
        self.write_file("in.csv", "a,1\nb,2\n")
        options = """, 'sink.partition-commit.policy.kind' = 'success-file', 'sink.partition-commit.delay' = '1 h',
                     'sink.partition-commit.success-file.name' = '_DONE'"""
        for _ in range(2):
            self.run_sql(BOUNDED_INPUT + create_output(options) + COPY)
        self.assertEqual((self.find_committed("_DONE"), self.read_numbers()), (["p=a", "p=b"], [1, 1, 2, 2]))

    def test_success_files_follow_the_watermark_across_a_resume(self):
        source = FOLLOWED_INPUT.replace("p STRING, n INT", "ts TIMESTAMP(3), n INT, WATERMARK FOR ts AS ts")
        options = """, 'sink.partition-commit.policy.kind' = 'success-file', 'sink.partition-commit.delay' = '1 h',
                     'sink.partition-commit.trigger' = 'partition-time',
                     'partition.time-extractor.timestamp-pattern' = '$p:00',
                     'partition.time-extractor.timestamp-formatter' = 'yyyyMMdd-HH:mm',
                     'sink.rolling-policy.rollover-interval' = '1 h'"""
        script = source + create_output(options) + "INSERT INTO o SELECT DATE_FORMAT(ts, 'yyyyMMdd-HH'), n FROM i"
        self.write_file("in.csv", "2026-01-02 10:30:00,1\n2026-01-02 11:30:00,2\n")
        process = self.start_sql(script, *CHECKPOINT_FLAGS, stderr=subprocess.DEVNULL)
        wait_until(self.find_committed)
        process.terminate()
        process.wait()
        self.assertEqual((self.find_committed(), self.read_numbers()), (["p=20260102-10"], [1]))
        self.append_input("2026-01-02 12:30:00,3\n")
        self.start_sql(script, *CHECKPOINT_FLAGS, stderr=subprocess.DEVNULL)
        wait_until(lambda: len(self.find_committed()) > 1)
        self.assertEqual((self.find_committed(), self.read_numbers()), (["p=20260102-10", "p=20260102-11"], [1, 2]))

    def test_tuning_options_give_one_notice(self):
        tuning = {
            "auto-compaction": "true",
            "compaction.file-size": "1MB",
            "sink.parallelism": "2",
            "sink.rolling-policy.check-interval": "1 min",
            "sink.shuffle-by-partition.enable": "true",
            "source.report-statistics": "NONE",
        }
        options = "".join(f", '{key}' = '{value}'" for key, value in tuning.items())
        stderr = self.run_sql(create_output(options) + "INSERT INTO o VALUES ('a', 1)").stderr
        self.assertEqual([key for key in tuning if stderr.count(key) != 1], [])
        self.assertEqual(self.read_numbers(), [1])

    def test_unsupported_options_are_rejected_by_name(self):
        for key, value in {
            "sink.partition-commit.policy.kind": "metastore,success-file",
            "sink.partition-commit.policy.class": "com.example.Policy",
            "partition.time-extractor.kind": "custom",
            "partition.time-extractor.class": "com.example.Extractor",
            "sink.rolling-policy.inactivity-interval": "0 s",
        }.items():
            script = create_output(f", '{key}' = '{value}'") + "INSERT INTO o VALUES ('a', 1)"
            self.assertIn(f"'{key}'", self.run_sql(script, status=1).stderr.splitlines()[0])


if __name__ == "__main__":
    unittest.main()
