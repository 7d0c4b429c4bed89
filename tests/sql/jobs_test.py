"""Tests how the command runs the jobs of a script: concurrency, signals, failures and closed pipes."""

import os
import re
import select
import signal
import socket
import subprocess
import unittest
import urllib.request

from terminal import Terminal
from weir_command import TIMEOUT_SECONDS, WEIR, CommandTestCase, wait_until

UNBOUNDED = "CREATE TABLE unbounded (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '200');"
PRINTED = "CREATE TABLE printed (n INT) WITH ('connector' = 'print');"
DISCARDED = "CREATE TABLE discarded (n INT) WITH ('connector' = 'blackhole');"
CHECKPOINT_FLAGS = ("--checkpoint-dir", "checkpoints", "--checkpoint-interval", "20ms")


def define_file_table(name, options=""):
    return (
        f"CREATE TABLE {name} (n INT) WITH ('connector' = 'filesystem', 'path' = '{name}', 'format' = 'csv'{options});"
    )


def define_sequence(row_count):
    return f"""CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '100000000',
        'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '{row_count}');"""


def find_adjacent_free_ports():
    """Returns the first of two."""
    for _ in range(100):
        with socket.create_server(("127.0.0.1", 0)) as first:
            port = first.getsockname()[1]
            try:
                socket.create_server(("127.0.0.1", port + 1)).close()
            except (OSError, OverflowError):
                continue
            return port
    raise AssertionError("no two adjacent ports are free")


class JobTestCase(CommandTestCase):
    def read_numbers(self, name):
        return sorted(int(line) for part in self.directory.glob(f"{name}/part-*") for line in part.read_text().split())

    def start_logged(self, script, *flags):
        """Returns the process, and a function that reads its standard error so far."""
        log_path = self.directory / "stderr"
        with log_path.open("w") as log:
            return self.start_sql(script, *flags, stdout=subprocess.DEVNULL, stderr=log), log_path.read_text

    def terminate(self, process):
        process.terminate()
        return process.wait(TIMEOUT_SECONDS)


class ConcurrencyTest(JobTestCase):
    TWO_INSERTS = (
        define_file_table("input", ", 'source.monitor-interval' = '10 ms'")
        + define_file_table("odd")
        + define_file_table("even")
        + """INSERT INTO odd SELECT n FROM input WHERE MOD(n, 2) = 1;
             INSERT INTO even SELECT n FROM input WHERE MOD(n, 2) = 0;"""
    )

    def add_input(self, name, text):
        (self.directory / "input").mkdir(exist_ok=True)
        self.write_file(name, text).rename(self.directory / "input" / name)

    def wait_for_output(self, odd, even):
        wait_until(lambda: (self.read_numbers("odd"), self.read_numbers("even")) == (odd, even))

    def test_unbounded_inserts_run_together_stop_together_and_resume(self):
        for name, text, odd, even in (("a.csv", "1\n2\n", [1], [2]), ("b.csv", "3\n4\n", [1, 3], [2, 4])):
            self.add_input(name, text)
            process, read_log = self.start_logged(self.TWO_INSERTS, *CHECKPOINT_FLAGS)
            self.wait_for_output(odd, even)
            self.assertEqual(self.terminate(process), 0, read_log())
            for job_id in (1, 2):
                self.assertIn(f"job {job_id}: stopped at a checkpoint", read_log())
        self.assertIn("job 2: resuming", read_log())

    def test_concurrent_jobs_run_on_a_cluster(self):
        self.add_input("a.csv", "1\n2\n")
        leader_address = f"127.0.0.1:{find_adjacent_free_ports()}"
        flags = (*CHECKPOINT_FLAGS, "--cluster-keys", "keys", "--threads", "1")
        leader, read_log = self.start_logged(self.TWO_INSERTS, *flags, "--listen", leader_address, "--nodes", "2")
        worker_flags = (*flags, "--listen", "127.0.0.1:0", "--join", leader_address)
        worker = self.start_sql(self.TWO_INSERTS, *worker_flags, stderr=subprocess.DEVNULL)
        self.wait_for_output([1], [2])
        self.assertEqual((self.terminate(leader), worker.wait(TIMEOUT_SECONDS)), (0, 0), read_log())

    def test_each_concurrent_job_has_a_monitor_port(self):
        port = find_adjacent_free_ports()
        script = UNBOUNDED + DISCARDED + 2 * "INSERT INTO discarded SELECT n FROM unbounded;"
        _, read_log = self.start_logged(script, "--monitor", str(port))
        wait_until(lambda: "job 2: the monitor is at" in read_log())
        urls = re.findall(r"the monitor is at (\S+)", read_log())
        self.assertEqual(urls, [f"http://127.0.0.1:{port}/", f"http://127.0.0.1:{port + 1}/"])
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for url in urls:
            with opener.open(url + "metrics", timeout=TIMEOUT_SECONDS) as reply:
                self.assertIn(b"weir_", reply.read())

    def test_bounded_statements_stay_in_order_beside_a_background_job(self):
        script = f"""{UNBOUNDED} {DISCARDED} {define_sequence(1000)} {define_file_table("a")} {define_file_table("b")}
            INSERT INTO discarded SELECT n FROM unbounded;
            INSERT INTO a SELECT n FROM numbers;
            INSERT INTO a SELECT 0 * n FROM unbounded LIMIT 20;
            INSERT INTO b SELECT n FROM a;"""
        process, read_log = self.start_logged(script)
        wait_until(lambda: "job 4: finished" in read_log())
        self.assertEqual(self.read_numbers("b"), [0] * 20 + list(range(1, 1001)))
        self.assertEqual(self.terminate(process), 128 + signal.SIGTERM)

    def test_dml_sync_waits_for_an_unbounded_insert(self):
        script = f"""SET 'table.dml-sync' = 'true'; {UNBOUNDED} {define_file_table("a")} {define_file_table("b")}
            INSERT INTO a SELECT n FROM unbounded; INSERT INTO b VALUES (1);"""
        process, _ = self.start_logged(script, *CHECKPOINT_FLAGS)
        wait_until(lambda: len(self.read_numbers("a")) > 20)
        self.assertEqual(self.terminate(process), 0)
        self.assertFalse((self.directory / "b").exists())

    def test_the_failure_of_either_job_stops_the_other_at_a_checkpoint(self):
        healthy = "INSERT INTO discarded SELECT n FROM unbounded;"
        failing = "INSERT INTO discarded SELECT 1 / (n - n) FROM unbounded;"
        missing = "INSERT INTO discarded SELECT n FROM missing;"
        for index, statements in enumerate((healthy + failing, healthy + missing + healthy)):
            script = UNBOUNDED + DISCARDED + define_file_table("missing") + statements
            flags = ("--checkpoint-dir", f"checkpoints-{index}", "--restart-budget", "0")
            log = self.run_sql(script, *flags, status=1).stderr
            self.assertIn("job 2: error:", log)
            self.assertIn("job 1: stopped at a checkpoint", log)
            self.assertNotIn("job 3", log)
        self.assertIn("job 1: error:", self.run_sql(UNBOUNDED + DISCARDED + failing + healthy, status=1).stderr)


class ShellTest(JobTestCase):
    def start_shell(self):
        shell = Terminal([WEIR, "sql", "--checkpoint-dir", self.directory / "checkpoints"], self.directory)
        self.addCleanup(shell.close)
        for job_id, definitions in ((1, UNBOUNDED + DISCARDED + "\n"), (2, "")):
            shell.expect("weir> ")
            shell.type(definitions + f"INSERT INTO discarded SELECT {job_id} + 0 * n FROM unbounded;\n")
            shell.expect(f"job {job_id}: runs in the background")
        shell.expect("weir> ")
        return shell

    def test_background_jobs_survive_ctrl_c_and_errors_until_they_are_stopped(self):
        shell = self.start_shell()
        shell.type("SELECT n AS generated_value FROM unbounded;\n")
        shell.expect("-----")
        shell.process.send_signal(signal.SIGINT)
        shell.expect("job 3: stopped")
        shell.expect("weir> ")
        shell.type("SELECT\n")
        shell.expect("... ")
        shell.process.send_signal(signal.SIGINT)
        for statement, expected in (
            ("SELECT UPPER('é') || 'x';", "Éx"),
            ("SELECT oops;", "not found"),
            ("STOP JOB '1';", "job 1: stopped at a checkpoint"),
            ("STOP JOB '1';", "job 1 is not running"),
            ("SHOW JOBS;", "2  INSERT INTO discarded SELECT 2"),
            ("QUIT", "job 2: stopped at a checkpoint"),
        ):
            shell.expect("weir> ")
            shell.type(statement + "\n")
            shell.expect(expected)
        self.assertEqual(shell.process.wait(TIMEOUT_SECONDS), 0)

    def test_sigterm_at_the_prompt_stops_the_background_jobs(self):
        shell = self.start_shell()
        shell.process.terminate()
        shell.expect("stopped at a checkpoint")
        shell.expect("stopped at a checkpoint")
        self.assertEqual(shell.process.wait(TIMEOUT_SECONDS), 0)


class ClosedPipeTest(JobTestCase):
    def run_with_closed_stdout(self, script, *flags):
        read_end, write_end = os.pipe()
        os.close(read_end)
        process = self.start_sql(script, *flags, stdout=write_end, stderr=subprocess.PIPE, text=True)
        os.close(write_end)
        log = process.communicate(timeout=TIMEOUT_SECONDS)[1]
        self.assertEqual(process.returncode, 0, log)
        return log

    def test_the_other_sinks_of_the_job_get_all_rows(self):
        for name, flags in (("plain", ()), ("checkpointed", CHECKPOINT_FLAGS)):
            script = f"""{define_sequence(50000)} {PRINTED} {define_file_table(name)} EXECUTE STATEMENT SET BEGIN
                INSERT INTO printed SELECT n FROM numbers; INSERT INTO {name} SELECT n FROM numbers; END"""
            self.assertEqual(self.run_with_closed_stdout(script, *flags).count("standard output was closed"), 1)
            self.assertEqual(self.read_numbers(name), list(range(1, 50001)))

    def test_later_inserts_run(self):
        script = f"""{UNBOUNDED} {PRINTED} {define_file_table("a")}
            EXPLAIN SELECT 1; SELECT n FROM unbounded; INSERT INTO a VALUES (1);
            SELECT n FROM unbounded WHERE n = 0 AND MOD(n, 2) = 1; INSERT INTO a VALUES (2);"""
        self.run_with_closed_stdout(script)
        self.assertEqual(self.read_numbers("a"), [1, 2])

    def test_a_job_whose_sinks_all_print_ends(self):
        script = f"""{UNBOUNDED} {PRINTED} EXECUTE STATEMENT SET BEGIN
            INSERT INTO printed SELECT n FROM unbounded; INSERT INTO printed SELECT n / 2 FROM unbounded; END"""
        self.assertEqual(self.run_with_closed_stdout(script), "")


class NamedPipeTest(JobTestCase):
    def test_inserts_over_pipes_run_together_and_a_later_query_waits_for_both(self):
        for name in ("a", "b"):
            os.mkfifo(self.directory / name)
        script = "".join(define_file_table(name) for name in ("a", "b", "both_pipes"))
        script += "INSERT INTO both_pipes SELECT n FROM a; INSERT INTO both_pipes SELECT n FROM b;"
        script += "SELECT n FROM both_pipes"
        with (self.directory / "a").open("r+b", buffering=0) as first:
            process = self.start_sql(script, "--quiet", stdout=subprocess.PIPE, text=True)
            with (self.directory / "b").open("r+b", buffering=0) as second:
                first.write(b"1\n")
                second.write(b"2\n")
                wait_until(lambda: not select.select([first, second], [], [], 0)[0])
            wait_until(lambda: self.read_numbers("both_pipes") == [2])
        self.assertCountEqual(process.communicate(timeout=TIMEOUT_SECONDS)[0].split(), ["n", "1", "2"])


class ClosedDescriptorTest(JobTestCase):
    def test_no_file_takes_the_number_of_a_closed_standard_stream(self):
        command = ["sh", "-c", '"$@" <&- >&-', "sh", WEIR, "sql", "--checkpoint-dir", "checkpoints", "-e", "SELECT 1"]
        result = subprocess.run(
            [*command, "--restart-budget", "0"], cwd=self.directory, capture_output=True, text=True, check=False
        )
        self.assertIn("cannot write to 'standard output': Bad file descriptor", result.stderr)
        self.assertEqual((self.directory / "checkpoints/lock").read_bytes(), b"")


class BatchModeTest(JobTestCase):
    def test_an_unbounded_table_is_rejected_unless_a_limit_ends_it(self):
        header = "SET 'execution.runtime-mode' = 'batch';" + UNBOUNDED + define_file_table("log", ", 'follow' = 'true'")
        for name in ("unbounded", "log"):
            self.assertIn("reads an unbounded table", self.run_sql(f"{header} SELECT n FROM {name}", status=1).stderr)
        self.assertEqual(len(self.query_rows(header + "SELECT n FROM unbounded LIMIT 2")), 2)

    def test_sigterm_commits_no_partial_aggregate(self):
        script = f"""SET 'execution.runtime-mode' = 'batch'; {define_sequence(2000000000)} {PRINTED}
            {define_file_table("total")} EXECUTE STATEMENT SET BEGIN
              INSERT INTO printed SELECT n FROM numbers; INSERT INTO total SELECT CAST(COUNT(*) AS INT) FROM numbers;
            END"""
        process = self.start_sql(script, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        process.stdout.readline()
        process.terminate()
        self.assertIn("cancelled", process.communicate(timeout=TIMEOUT_SECONDS)[1])
        self.assertEqual((process.returncode, self.read_numbers("total")), (128 + signal.SIGTERM, []))


class CheckpointIntervalTest(JobTestCase):
    def test_an_interval_without_a_directory_commits_while_the_job_runs(self):
        for name, header, flags in (
            ("by_setting", "SET 'execution.checkpointing.interval' = '20 ms';", ()),
            ("by_flag", "", ("--checkpoint-interval", "20ms")),
        ):
            script = f"{header} {UNBOUNDED} {define_file_table(name)} INSERT INTO {name} SELECT n FROM unbounded"
            process, read_log = self.start_logged(script, *flags)
            wait_until(lambda name=name: self.read_numbers(name))
            self.terminate(process)
            self.assertRegex(read_log(), r"checkpoints: [1-9]")

    def test_printed_rows_do_not_wait_for_an_interval_without_a_directory(self):
        for statement, flags in (
            ("SET 'execution.checkpointing.interval' = '1 h'; INSERT INTO printed SELECT n FROM unbounded", ()),
            ("SELECT n FROM unbounded", ("--checkpoint-interval", "1h")),
        ):
            process = self.start_sql(UNBOUNDED + PRINTED + statement, *flags, stdout=subprocess.PIPE)
            self.assertTrue(select.select([process.stdout], [], [], TIMEOUT_SECONDS)[0])

    def test_the_setting_gives_a_notice_for_standard_input(self):
        script = """SET 'execution.checkpointing.interval' = '10 s';
            CREATE TABLE t (n INT) WITH ('connector' = 'filesystem', 'path' = '-', 'format' = 'csv'); SELECT n FROM t"""
        result = self.run_sql(script, stdin="1\n")
        self.assertEqual(result.stdout, "n\n1\n")
        self.assertIn("'execution.checkpointing.interval' is ignored", result.stderr)


class TerminalOutputTest(JobTestCase):
    VALUE = r"U&'a\001B[2J\000D\009Bb'"

    def test_control_characters_are_escaped_on_a_terminal(self):
        def insert_with(options):
            return f"CREATE TABLE t (s STRING) WITH ({options}); INSERT INTO t VALUES ({self.VALUE})"

        for script in (
            f"SELECT {self.VALUE} AS s",
            insert_with("'connector' = 'print'"),
            insert_with("'connector' = 'filesystem', 'path' = '-', 'format' = 'csv'"),
            insert_with("'connector' = 'filesystem', 'path' = '-', 'format' = 'raw'"),
        ):
            terminal = Terminal([WEIR, "sql", "--format", "csv", "-e", script], self.directory)
            self.addCleanup(terminal.close)
            self.assertIn(r"a\x1b[2J\r\xc2\x9bb", terminal.expect("finished in"))

    def test_a_pipe_gets_the_bytes_unchanged(self):
        self.assertIn("a\x1b[2J", self.run_sql(f"SELECT {self.VALUE} AS s").stdout)


if __name__ == "__main__":
    unittest.main()
