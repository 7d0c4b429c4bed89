"""Support for the tests of the filesystem source."""

import gzip
import os
import signal
import subprocess
import time
from pathlib import Path

from weir_command import TIMEOUT_SECONDS, CommandTestCase, parse_rows, wait_until

CHECKPOINT_FLAGS = ("--checkpoint-dir", "checkpoints")
WATCH = ", 'source.monitor-interval' = '10ms'"
FOLLOW = ", 'follow' = 'true'"


def select_lines(path, options=""):
    return f"""CREATE TABLE t (line STRING)
               WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = 'raw' {options});
               SELECT line FROM t"""


class Job:
    """A running query whose output goes to a file."""

    def __init__(self, test, script, *flags):
        self.output_path = test.directory / f"output-{time.monotonic_ns()}"
        with self.output_path.open("w") as output:
            self.process = test.start_sql(
                script, "--format", "json", *flags, stdout=output, stderr=subprocess.PIPE, text=True
            )

    def get_rows(self):
        text = self.output_path.read_text()
        return parse_rows(text[: text.rfind("\n") + 1])

    def get_lines(self):
        return [row["line"] for row in self.get_rows()]

    def get_amounts(self):
        return [row["amount"] for row in self.get_rows() if row["_op"].startswith("+")]

    def wait_for(self, predicate):
        wait_until(lambda: predicate() or self.process.poll() is not None)
        if not predicate():
            raise AssertionError(f"the job ended: {self.wait_for_exit()}")

    def wait_for_line(self, line):
        self.wait_for(lambda: line in self.get_lines())

    def wait_for_amount(self, amount):
        self.wait_for(lambda: amount in self.get_amounts())

    def suspend(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def wait_for_exit(self):
        return self.process.communicate(timeout=TIMEOUT_SECONDS)[1]

    def stop(self):
        self.process.terminate()
        return self.wait_for_exit()

    def get_cpu_seconds(self):
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


class FileTestCase(CommandTestCase):
    def append(self, name, content):
        with (self.directory / name).open("ab") as file:
            file.write(content.encode() if isinstance(content, str) else content)

    def rename(self, old_name, new_name):
        (self.directory / old_name).rename(self.directory / new_name)

    def compress(self, name):
        path = self.directory / name
        self.write_file(name + ".gz", gzip.compress(path.read_bytes()))
        path.unlink()

    def start_checkpointed(self, script, *flags):
        return Job(self, script, *CHECKPOINT_FLAGS, "--checkpoint-interval", "20ms", *flags)
