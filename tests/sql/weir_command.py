"""Support for the *_test.py scripts beside it, each of which runs as: python3 NAME_test.py PATH/weir [TEST...]"""

import json
import os
import subprocess
import sys
import tempfile
import time
import unittest
from collections import Counter
from pathlib import Path

WEIR = os.path.abspath(sys.argv.pop(1))
TIMEOUT_SECONDS = 60


def parse_rows(output):
    return [json.loads(line) for line in output.split("\n") if line]


def apply_changelog(changes):
    """Returns the final table of JSON changes, as a multiset of tuples."""
    table = Counter()
    for change in changes:
        row = tuple(value for name, value in change.items() if name != "_op")
        table[row] += -1 if change.get("_op", "+I").startswith("-") else 1
        if table[row] < 0:
            raise AssertionError(f"the changelog retracts {row}, which is not in the table")
    return +table


def wait_until(predicate):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not predicate():
        if time.monotonic() > deadline:
            raise AssertionError(f"the condition is still false after {TIMEOUT_SECONDS} s")
        time.sleep(0.01)


def read_cpu_seconds(process):
    # The id of a process's CPU clock, as clock_getcpuclockid computes it.
    return time.clock_gettime((~process.pid << 3) | 2)


class CommandTestCase(unittest.TestCase):
    """Runs `weir sql` in a temporary directory."""

    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write_file(self, name, content):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def run_sql(self, script, *flags, stdin=None, status=0):
        """Returns the CompletedProcess, with text in stdout and stderr."""
        result = subprocess.run(
            [WEIR, "sql", *flags, "-e", script],
            input=stdin or "",
            capture_output=True,
            text=True,
            cwd=self.directory,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def query_rows(self, script, *flags):
        return parse_rows(self.run_sql(script, "--format", "json", *flags).stdout)

    def start_sql(self, script, *flags, **popen_options):
        """Starts a process that is killed when the test ends."""
        process = subprocess.Popen([WEIR, "sql", *flags, "-e", script], cwd=self.directory, **popen_options)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process
