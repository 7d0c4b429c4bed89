"""What a job takes from the system: CPU time while it is idle, threads, and the lock on its checkpoint directory."""

import fcntl
import os
import re
import resource
import subprocess
import time
import unittest
from pathlib import Path

from weir_command import TIMEOUT_SECONDS, WEIR, CommandTestCase, read_cpu_seconds, wait_until

HAS_ADDRESS_SANITIZER = b"__asan_init" in Path(WEIR).read_bytes()
GIB = 1 << 30
FOLLOW = ", 'follow' = 'true'"


def select_numbers(path, options=""):
    return f"""CREATE TABLE t (n INT) WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = 'json'{options});
               SELECT n, COUNT(*) AS c FROM t GROUP BY n"""


def read_usage(process):
    """Returns the times that its threads have gone to sleep, and their CPU time in seconds."""
    sleep_count = 0
    for status in Path(f"/proc/{process.pid}/task").glob("*/status"):
        sleep_count += int(re.search(r"^voluntary_ctxt_switches:\s*(\d+)", status.read_text(), re.MULTILINE)[1])
    return sleep_count, read_cpu_seconds(process)


class IdleJob(CommandTestCase):
    def start_idle_job(self, script, *flags):
        process = self.start_sql(
            script, "--format", "json", "--threads", "4", *flags, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        process.stdin.write(b'{"n":1}\n')
        process.stdin.flush()
        self.assertIn(b'"n":1', process.stdout.readline())
        return process

    def assert_idle(self, process, max_wakeups_per_second):
        """Any of several intervals will do, since the first may include the end of the start-up."""
        max_cpu_share = 0.03 if HAS_ADDRESS_SANITIZER else 0.01
        rates = []
        for _ in range(5):
            start, before = time.monotonic(), read_usage(process)
            time.sleep(1)
            after, seconds = read_usage(process), time.monotonic() - start
            rates.append(((after[0] - before[0]) / seconds, (after[1] - before[1]) / seconds))
            if rates[-1][0] <= max_wakeups_per_second and rates[-1][1] < max_cpu_share:
                return
        self.fail(f"wake-ups per second and share of a core: {rates}")

    def test_only_the_metrics_wake_a_job_that_waits_for_a_pipe(self):
        self.assert_idle(self.start_idle_job(select_numbers("-")), max_wakeups_per_second=3)

    def test_a_followed_file_uses_under_one_percent_of_a_core(self):
        self.write_file("in.json", '{"n":1}\n')
        self.assert_idle(self.start_idle_job(select_numbers("in.json", FOLLOW)), max_wakeups_per_second=30)


@unittest.skipIf(HAS_ADDRESS_SANITIZER, "AddressSanitizer needs unlimited address space")
class ThreadLimit(CommandTestCase):
    def run_with_thread_limit(self, thread_count, *flags):
        """Leaves address space for that many stacks, since RLIMIT_NPROC does not apply to root."""

        def set_limits():
            resource.setrlimit(resource.RLIMIT_STACK, (GIB, GIB))
            resource.setrlimit(resource.RLIMIT_AS, (thread_count * GIB + GIB * 3 // 4,) * 2)

        return subprocess.run(
            [WEIR, "sql", "--format", "json", "--threads", "2", *flags, "-e", select_numbers("in.json")],
            cwd=self.directory,
            env=os.environ | {"MALLOC_ARENA_MAX": "1"},
            preexec_fn=set_limits,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )

    def assert_error_until_enough_threads(self, *flags):
        self.write_file("in.json", '{"n":1}\n')
        for thread_count in range(20):
            result = self.run_with_thread_limit(thread_count, *(flag.format(thread_count) for flag in flags))
            if result.returncode == 0:
                self.assertGreater(thread_count, 2)
                self.assertIn('"n":1,"c":1', result.stdout)
                return
            self.assertEqual(result.returncode, 1, result.stderr)
            self.assertRegex(result.stderr, "error: .*cannot create a thread for .*lower --threads")
        self.fail("the job still fails with 19 threads")

    def test_each_thread_that_cannot_be_created_is_an_error(self):
        self.assert_error_until_enough_threads()

    def test_so_is_each_of_a_node_with_checkpoints_and_a_monitor(self):
        self.assert_error_until_enough_threads(
            *("--checkpoint-dir", "ck{}", "--restart-budget", "0", "--monitor", "127.0.0.1:0"),
            *("--listen", "127.0.0.1:0", "--cluster-keys", "keys"),
        )


class CheckpointLock(CommandTestCase):
    """NFS shares byte-range locks on regular files between its clients."""

    def test_a_lock_on_the_lock_file_excludes_a_job(self):
        self.write_file("in.json", '{"n":1}\n')
        with self.write_file("ck/lock", "").open("w") as lock_file:
            fcntl.lockf(lock_file, fcntl.LOCK_EX)
            result = self.run_sql(select_numbers("in.json"), "--checkpoint-dir", "ck", status=1)
        self.assertIn("another job is using the checkpoint directory", result.stderr)
        self.run_sql(select_numbers("in.json"), "--checkpoint-dir", "ck")

    def test_a_job_locks_the_lock_file(self):
        self.write_file("in.json", "")
        self.start_sql(select_numbers("in.json", FOLLOW), "--checkpoint-dir", "ck", stdout=subprocess.DEVNULL)
        wait_until(lambda: list(self.directory.glob("ck/checkpoint-*")))
        with (self.directory / "ck/lock").open() as lock_file, self.assertRaises(BlockingIOError):
            fcntl.lockf(lock_file, fcntl.LOCK_SH | fcntl.LOCK_NB)


if __name__ == "__main__":
    unittest.main()
