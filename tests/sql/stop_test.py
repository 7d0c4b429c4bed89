"""How a job ends: on SIGTERM while it cannot reach a checkpoint, on a failure that its input causes, and with
input left unread."""

import gzip
import re
import shutil
import socket
import subprocess
import time
import unittest
from pathlib import Path

from weir_command import TIMEOUT_SECONDS, CommandTestCase, parse_rows, read_cpu_seconds, wait_until

CHECKPOINTS = ("--checkpoint-dir", "ck", "--checkpoint-interval", "20ms")


def create_numbers_table(name, path, data_format="json", options=""):
    return f"""CREATE TABLE {name} (n INT)
               WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = '{data_format}'{options});"""


def format_numbers(numbers):
    return "".join(f'{{"n":{n}}}\n' for n in numbers)


class StopTimeout(CommandTestCase):
    def start_job(self, script, *flags):
        return self.start_sql(
            script, "--stop-timeout", "200ms", *flags, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )

    def assert_stop_times_out(self, process, expected_pattern):
        process.terminate()
        messages = process.communicate(timeout=TIMEOUT_SECONDS)[1]
        self.assertEqual(process.returncode, 1, messages)
        self.assertRegex(messages, f"error: the stop made no progress for 0.2s .*{expected_pattern}")

    def test_a_nested_loop_join_does_not_hold_up_a_stop(self):
        self.write_file("in.json", format_numbers(range(200_000)))
        script = create_numbers_table("t", "in.json") + "SELECT a.n FROM t a JOIN t b ON a.n + b.n < 0"
        for flags, consequence in ((), "output is incomplete"), (CHECKPOINTS, "resumes from the last checkpoint"):
            with self.subTest(flags):
                process = self.start_job(script, "--threads", "1", "--batch-size", "65536", *flags)
                wait_until(lambda process=process: read_cpu_seconds(process) > 1)
                self.assert_stop_times_out(process, f"operator '.*{consequence}")

    def test_a_server_that_never_answers_does_not_hold_up_a_stop_during_planning(self):
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        server.settimeout(TIMEOUT_SECONDS)
        process = self.start_job(f"""
            CREATE TABLE t (n INT) WITH ('connector' = 'kafka', 'topic' = 't', 'format' = 'json',
              'scan.startup.mode' = 'earliest-offset',
              'properties.bootstrap.servers' = '127.0.0.1:{server.getsockname()[1]}');
            SELECT n FROM t""")
        with server.accept()[0]:
            self.assert_stop_times_out(process, "while the job was starting")

    def test_an_outage_does_not_hold_up_a_stop_and_the_next_run_delivers_every_row(self):
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        server.settimeout(TIMEOUT_SECONDS)
        port = server.getsockname()[1]
        path = self.write_file("in.json", "")
        script = f"""{create_numbers_table("t", "in.json", options=", 'follow' = 'true'")}
            CREATE TABLE server (n INT)
            WITH ('connector' = 'socket', 'hostname' = '127.0.0.1', 'port' = '{port}', 'format' = 'json');
            INSERT INTO server SELECT n FROM t"""
        process = self.start_job(script, *CHECKPOINTS)
        # Bound but not listening, so the port refuses connections and no other process gets it.
        outage = self.enterContext(socket.socket())
        outage.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        with server, server.accept()[0]:
            wait_until(lambda: list(self.directory.glob("ck/checkpoint-*")))
        outage.bind(("127.0.0.1", port))
        path.write_text(format_numbers(range(100)))
        self.assertIn("trying again", process.stderr.readline())
        self.assert_stop_times_out(process, "resumes from the last checkpoint")

        outage.listen()
        outage.settimeout(TIMEOUT_SECONDS)
        self.start_job(script, *CHECKPOINTS)
        with outage.accept()[0] as connection, connection.makefile() as lines:
            connection.settimeout(TIMEOUT_SECONDS)
            received = parse_rows("".join(lines.readline() for _ in range(100)))
        self.assertEqual(received, [{"n": n} for n in range(100)])


class Drain(CommandTestCase):
    ROW_COUNT = 20_000

    def start_blocked_query(self, *flags):
        """Returns once the job has begun to print more than its pipe holds."""
        self.write_file("in.json", format_numbers(range(self.ROW_COUNT)))
        script = (
            create_numbers_table("t", "in.json", options=", 'follow' = 'true'") + "SELECT LPAD('x', 50, 'x') FROM t"
        )
        process = self.start_sql(
            script, "--batch-size", "65536", *flags, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
        process.stdout.peek()
        return process

    def assert_drained(self, process, output):
        messages = process.stderr.read().decode()
        self.assertEqual(process.wait(TIMEOUT_SECONDS), 143, messages)
        row_count = output.count(b"x\n")
        self.assertIn(f"{row_count:,} records in, {row_count:,} out", messages)
        self.assertIn("drained", messages)

    def test_a_signal_that_arrives_twice_as_from_timeout_is_one_request(self):
        process = self.start_blocked_query()
        process.terminate()
        # A signal that is still pending would be merged with the second.
        status = Path(f"/proc/{process.pid}/status")
        while not re.search(r"ShdPnd:\s0+\n", status.read_text()):
            pass
        process.terminate()
        time.sleep(0.1)
        self.assert_drained(process, process.stdout.read())

    def test_the_stop_timeout_does_not_cancel_output_to_a_slow_reader(self):
        process = self.start_blocked_query("--stop-timeout", "1s")
        process.terminate()
        output = b""
        deadline = time.monotonic() + 2
        while time.monotonic() < deadline:
            output += process.stdout.read(4096)
            time.sleep(0.05)
        self.assert_drained(process, output + process.stdout.read())


class DeterministicFailure(CommandTestCase):
    def test_it_is_not_retried(self):
        cases = {
            "bad JSON": ("in.json", '{"n":1}\n{"n":\n{"n":2}\n', "json", "n"),
            "bad JSON value": ("in.json", '{"n":"x"}\n', "json", "n"),
            "bad CSV value": ("in.csv", "1\nx\n", "csv", "n"),
            "corrupt gzip": ("in.json.gz", b"\x1f\x8b\x08\x00" + b"\xff" * 40, "json", "n"),
            "bad change event": ("in.json", '{"op":"?"}\n', "debezium-json", "n"),
            "division by zero": ("in.json", '{"n":0}\n', "json", "1 / n"),
            "overflow of an aggregate": ("in.json", '{"n":2147483647}\n' * 2, "json", "SUM(n)"),
        }
        for name, (path, content, data_format, expression) in cases.items():
            with self.subTest(name):
                self.write_file(path, content)
                script = create_numbers_table("t", path, data_format) + f"SELECT {expression} FROM t"
                messages = self.run_sql(script, "--checkpoint-dir", name, "--restart-backoff", "0ms", status=1).stderr
                self.assertIn("error: operator", messages)
                self.assertNotRegex(messages, "restarting that actor|rolling the job back")


class FailureMessage(CommandTestCase):
    def test_a_keyed_operator_shows_no_packed_key_or_sentinel_time(self):
        self.write_file("in.json", format_numbers([0, 1]))
        query = "SELECT a.n FROM t a LEFT JOIN t b ON a.n = b.n AND 1 / (a.n - b.n) > 0"
        self.assertIn(
            "operator 'join' failed: ", self.run_sql(create_numbers_table("t", "in.json") + query, status=1).stderr
        )


class UnreadInput(CommandTestCase):
    def assert_unread_input_fails(self, script, description):
        messages = self.run_sql(script, *CHECKPOINTS, status=1).stderr
        self.assertRegex(messages, f"error: the job has finished, but source .* has {description}")
        self.assertIn("--allow-unread-input", messages)

    def test_a_finished_job_fails_if_its_input_has_a_new_file(self):
        self.write_file("in/a.json", format_numbers([1]))
        script = create_numbers_table("t", "in") + "SELECT n FROM t"
        self.assertEqual(self.query_rows(script, *CHECKPOINTS), [{"n": 1}])
        self.assertIn("already finished", self.run_sql(script, *CHECKPOINTS).stderr)
        self.write_file("in/b.json", format_numbers([2]))
        self.assert_unread_input_fails(script, "the new input '.*b.json'")
        allowed = self.run_sql(script, *CHECKPOINTS, "--allow-unread-input")
        self.assertRegex(allowed.stderr, "b.json', which stays unread")
        self.assertEqual(allowed.stdout, "")
        self.write_file("in/a.json", format_numbers([1, 3]))
        self.assert_unread_input_fails(script, r"new data in '.*a.json' \(and 1 more")

    def test_a_finished_job_fails_if_a_file_has_grown(self):
        for name, encode in ("in.json", str.encode), ("in.json.gz", lambda text: gzip.compress(text.encode())):
            with self.subTest(name):
                shutil.rmtree(self.directory / "ck", ignore_errors=True)
                path = self.write_file(name, encode(format_numbers(range(1000))))
                script = create_numbers_table("t", name) + "SELECT COUNT(*) FROM t"
                self.run_sql(script, *CHECKPOINTS)
                self.run_sql(script, *CHECKPOINTS)
                with path.open("ab") as file:
                    file.write(encode(format_numbers([1])))
                self.assert_unread_input_fails(script, "new data")

    def test_a_replaced_file_of_a_finished_job_is_unread_input(self):
        script = create_numbers_table("t", "in.json") + "SELECT n FROM t"
        self.write_file("in.json", format_numbers([1]))
        self.run_sql(script, *CHECKPOINTS)
        self.write_file("in.json", format_numbers([2]))
        self.assert_unread_input_fails(script, "new data")

    def test_an_unbounded_job_reports_a_finished_file_that_has_grown(self):
        self.write_file("log.json", "")
        script = create_numbers_table("t", "in.json") + create_numbers_table(
            "log", "log.json", options=", 'follow' = 'true'"
        )
        script += "SELECT n FROM t UNION ALL SELECT n FROM log"
        self.write_file("in.json", format_numbers([1]))
        first = self.start_sql(script, *CHECKPOINTS, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        first.stdout.readline()
        first.terminate()
        first.wait(TIMEOUT_SECONDS)
        self.write_file("in.json", format_numbers([1, 2]))
        self.write_file("log.json", format_numbers([3]))
        second = self.start_sql(script, *CHECKPOINTS, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        second.stdout.readline()
        second.terminate()
        self.assertRegex(second.communicate(timeout=TIMEOUT_SECONDS)[1], "new data.*stays unread")

    def test_input_that_a_limit_left_unread_is_no_error(self):
        self.write_file("in.json", format_numbers(range(200_000)))
        script = create_numbers_table("t", "in.json") + "SELECT n FROM t LIMIT 1"
        self.run_sql(script, *CHECKPOINTS)
        self.assertIn("already finished", self.run_sql(script, *CHECKPOINTS).stderr)


if __name__ == "__main__":
    unittest.main()
