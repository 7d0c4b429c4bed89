"""The filesystem connector as a source: order, growth, truncation and listing."""

import gzip
import json
import os
import socket
import subprocess
import tarfile
import time
import unittest
from pathlib import Path

from file_support import CHECKPOINT_FLAGS, FOLLOW, WATCH, FileTestCase, Job, select_lines
from weir_command import TIMEOUT_SECONDS, WEIR, apply_changelog, wait_until


def select_changes(options=""):
    return f"""CREATE TABLE t (id INT, amount INT)
               WITH ('connector' = 'filesystem', 'path' = 'changes', 'format' = 'debezium-json' {options});
               SELECT * FROM t"""


def make_changes(first, last):
    """Events that set the amount of one row to each value from `first` up to `last`."""
    events = (
        {
            "before": {"id": 1, "amount": amount - 1} if amount > 0 else None,
            "after": {"id": 1, "amount": amount},
            "op": "u" if amount > 0 else "c",
        }
        for amount in range(first, last)
    )
    return "".join(json.dumps(event) + "\n" for event in events)


def make_lines(prefix, count):
    return [f"{prefix}{index:06}" for index in range(count)]


def join_lines(lines):
    return "".join(line + "\n" for line in lines)


class ChangelogOrderTest(FileTestCase):
    def write_parts(self, first, last):
        for part in range(first, last):
            self.write_file(f"changes/part-{part}.json", make_changes(50 * part, 50 * part + 50))

    def test_files_are_read_in_name_order_with_numbers_by_value(self):
        self.write_parts(0, 20)
        for thread_count in ("1", "4"):
            rows = self.query_rows(select_changes(), "--threads", thread_count)
            self.assertEqual([row["amount"] for row in rows if row["_op"].startswith("+")], list(range(1000)))
            self.assertEqual(apply_changelog(rows), {(1, 999): 1})

    def test_a_cluster_keeps_the_order(self):
        self.write_parts(0, 20)
        with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
            address, worker_address = (f"127.0.0.1:{probe.getsockname()[1]}" for probe in (first, second))
        flags = ("--threads", "2", "--cluster-keys", "keys", "--node-timeout", "60s")
        leader = Job(self, select_changes(), *flags, "--listen", address, "--nodes", "2")
        leader.wait_for((self.directory / "keys/cluster.pem").exists)
        Job(self, select_changes(), *flags, "--listen", worker_address, "--join", address)
        leader.wait_for_amount(999)
        self.assertEqual(leader.get_amounts(), list(range(1000)))

    def test_watched_files_keep_their_order_across_a_resume(self):
        self.write_parts(0, 9)
        first = self.start_checkpointed(select_changes(WATCH), "--threads", "4")
        first.wait_for_amount(449)
        self.write_file("changes/part-9.json", make_changes(450, 470))
        first.wait_for_amount(469)
        first.stop()
        self.append("changes/part-9.json", make_changes(470, 500))
        (self.directory / "changes/part-0.json").unlink()
        self.write_parts(10, 30)
        second = self.start_checkpointed(select_changes(WATCH), "--threads", "2")
        second.wait_for_amount(1499)
        self.assertEqual(first.get_amounts() + second.get_amounts(), list(range(1500)))

    def test_a_followed_file_is_finished_before_its_successor(self):
        self.write_parts(0, 3)
        job = Job(self, select_changes(WATCH + FOLLOW), "--threads", "4")
        job.wait_for_amount(149)
        job.suspend()
        self.append("changes/part-2.json", make_changes(150, 200))
        self.write_parts(4, 12)
        job.resume()
        job.wait_for_amount(599)
        self.assertEqual(job.get_amounts(), list(range(600)))

    def test_a_file_that_arrives_out_of_order_is_reported(self):
        self.write_file("changes/b.json", make_changes(0, 1))
        job = Job(self, select_changes(WATCH))
        job.wait_for_amount(0)
        self.write_file("changes/a.json", make_changes(1, 2))
        job.wait_for_amount(1)
        self.assertIn("reads 'a.json' out of name order, after records of 'b.json'", job.stop())

    def test_a_checkpoint_of_release_0_1_0_resumes(self):
        # That release followed part-9 and part-10, as a split each, to the amount 3.
        with tarfile.open(Path(__file__).parent / "fixtures/changelog-files-v1.tar.gz") as archive:
            archive.extractall(self.directory)
        self.append("changes/part-10.json", make_changes(4, 100))
        self.write_file("changes/part-11.json", make_changes(100, 200))
        job = self.start_checkpointed(select_changes(FOLLOW), "--threads", "3")
        job.wait_for_amount(199)
        self.assertEqual(job.get_amounts(), list(range(4, 200)))


class TruncationTest(FileTestCase):
    def start_blocked_reader(self, script):
        """The output pipe fills up, so the job stops far from the end of its input."""
        self.write_file("input", join_lines(make_lines("x" * 1000, 40_000)))
        process = self.start_sql(
            script, "--threads", "1", "--batch-size", "64", stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        self.assertTrue(process.stdout.readline())
        return process

    def test_a_plain_input_that_is_truncated_fails_the_job(self):
        for regrows in (False, True):
            with self.subTest(regrows=regrows):
                process = self.start_blocked_reader(select_lines("input"))
                self.write_file("input", join_lines(make_lines("y" * 1000, 50_000 if regrows else 1)))
                self.assertIn("truncated or rewritten while it was read", process.communicate()[1])
                self.assertEqual(process.returncode, 1)

    def test_unread_lines_of_a_truncated_followed_file_are_reported(self):
        process = self.start_blocked_reader(select_lines("input", FOLLOW))
        self.write_file("input", "new\n")
        self.assertIn("bytes were read, and its directory has no copy", process.communicate(timeout=TIMEOUT_SECONDS)[1])
        self.assertEqual(process.returncode, 1)

    def test_a_followed_file_is_truncated_and_regrows_between_polls(self):
        self.write_file("app.log", "old\n")
        job = Job(self, select_lines("app.log", FOLLOW))
        job.wait_for_line("old")
        job.suspend()
        self.write_file("app.log", "new 1\nnew 2\n")
        job.resume()
        job.wait_for_line("new 2")
        self.assertEqual(job.get_lines(), ["old", "new 1", "new 2"])

    def test_the_copy_of_copytruncate_is_finished_first(self):
        self.write_file("app.log", "a\n")
        job = Job(self, select_lines("app.log", FOLLOW))
        job.wait_for_line("a")
        job.suspend()
        self.write_file("app.log.1", "a\nb\n")
        self.write_file("app.log", "c\nd\ne\n")
        job.resume()
        job.wait_for_line("e")
        self.assertEqual(job.get_lines(), list("abcde"))

    def test_an_empty_log_is_written_copied_and_truncated_between_polls(self):
        os.utime(self.write_file("logs/empty.log", ""), (0, 0))
        self.write_file("logs/other.log", "a\n")
        job = Job(self, select_lines("logs/*.log", FOLLOW), "--threads", "1")
        job.wait_for_line("a")
        job.suspend()
        self.write_file("logs/empty.log.1", "b\n")
        self.write_file("logs/empty.log", "c\n")
        job.resume()
        job.wait_for_line("c")
        self.assertEqual(job.get_lines(), list("abc"))


class WatchTest(FileTestCase):
    def test_a_writer_pauses_between_lines(self):
        self.write_file("in/a", "1\n")
        job = self.start_checkpointed(select_lines("in", WATCH))
        job.wait_for_line("1")
        self.append("in/a", "2\n")
        job.wait_for_line("2")
        job.stop()
        self.append("in/a", "3\n")
        resumed = self.start_checkpointed(select_lines("in", WATCH))
        resumed.wait_for_line("3")
        self.assertEqual(job.get_lines() + resumed.get_lines(), list("123"))

    def test_a_writer_pauses_within_a_line(self):
        with self.write_file("in/a", "").open("a", buffering=1) as writer:
            writer.write("first\nsec")
            job = Job(self, select_lines("in", WATCH))
            job.wait_for_line("first")
            self.write_file("in/b", "other\n")
            job.wait_for_line("other")
            writer.write("ond\n")
        job.wait_for_line("second")
        self.assertEqual(job.get_lines(), ["first", "other", "second"])

    def test_a_writer_pauses_within_a_compressed_frame(self):
        lines = make_lines("line ", 20_000)
        packed = gzip.compress(join_lines(lines).encode())
        with self.write_file("in/a.gz", "").open("ab", buffering=0) as writer:
            writer.write(packed[: len(packed) // 2])
            job = Job(self, select_lines("in", WATCH))
            job.wait_for_line(lines[0])
            writer.write(packed[len(packed) // 2 :])
        job.wait_for_line(lines[-1])
        self.assertEqual(job.get_lines(), lines)

    def test_a_last_line_needs_no_line_ending_but_cannot_continue(self):
        os.utime(self.write_file("in/a", "1\n2"), (0, 0))
        job = Job(self, select_lines("in", WATCH))
        job.wait_for_line("2")
        os.utime(self.write_file("in/a", "1\n2\n3"), (1, 1))
        job.wait_for_line("3")
        self.append("in/a", "4\n")
        self.assertIn("appended to a line that had already been read", job.wait_for_exit())
        self.assertEqual((job.process.returncode, job.get_lines()), (1, list("123")))

    def test_a_replaced_file_is_read_as_a_new_one(self):
        self.write_file("in/a", "1\n")
        job = Job(self, select_lines("in", WATCH))
        job.wait_for_line("1")
        for content in ("1\n", "2\n3\n"):
            self.write_file("in/.new", content)
            self.rename("in/.new", "in/a")
            self.write_file(f"in/b{len(content)}", f"after {len(content)}\n")
            job.wait_for_line(f"after {len(content)}")
        job.wait_for_line("3")
        self.assertCountEqual(job.get_lines(), ["1", "after 2", "2", "3", "after 4"])
        self.assertIn("was replaced after it was read", job.stop())

    def test_a_watched_file_is_overwritten_while_its_last_line_is_held_back(self):
        self.write_file("in/a", "1\n2")
        job = self.start_checkpointed(select_lines("in", WATCH))
        job.wait_for_line("1")
        self.write_file("in/a", "3\n4\n")
        job.wait_for_line("4")
        self.assertEqual(job.get_lines(), list("1234"))

    def start_with_held_line(self, *flags):
        """The file's time is in the future, so the last line is held back for 5 seconds from the job's start."""
        path = self.write_file("in/a", "1\n2")
        os.utime(path, (time.time() + 3600,) * 2)
        job = Job(self, select_lines("in", WATCH), *flags)
        job.wait_for_line("1")
        return job

    def test_a_drain_reads_a_last_line_that_is_held_back(self):
        job = self.start_with_held_line()
        job.stop()
        self.assertEqual(job.get_lines(), list("12"))

    def test_a_stop_reads_a_last_line_that_is_held_back_so_the_file_may_be_deleted(self):
        job = self.start_with_held_line(*CHECKPOINT_FLAGS, "--checkpoint-interval", "20ms")
        job.stop()
        self.assertEqual(job.get_lines(), list("12"))
        self.rename("in/a", "consumed")
        self.write_file("in/b", "3\n")
        resumed = self.start_checkpointed(select_lines("in", WATCH))
        resumed.wait_for_line("3")

    def test_a_drain_counts_a_last_line_that_has_an_open_writer(self):
        with self.write_file("in/a", "").open("a"):
            job = self.start_with_held_line()
            self.assertRegex(job.stop(), "(?s)the last record of 'in/a' is not read.*1 malformed")
        self.assertEqual(job.get_lines(), ["1"])

    def test_a_stop_leaves_a_last_line_that_has_an_open_writer_to_the_next_run(self):
        with self.write_file("in/a", "").open("a"):
            job = self.start_with_held_line(*CHECKPOINT_FLAGS, "--checkpoint-interval", "20ms")
            job.stop()
        self.assertEqual((job.process.returncode, job.get_lines()), (0, ["1"]))
        self.rename("in/a", "moved")
        failed = self.run_sql(select_lines("in", WATCH), *CHECKPOINT_FLAGS, status=1)
        self.assertIn("deleted before it was read to its end", failed.stderr)
        self.append("moved", "3\n")
        self.rename("moved", "in/a")
        self.start_checkpointed(select_lines("in", WATCH)).wait_for_line("23")


class ListingTest(FileTestCase):
    def test_links_to_directories_are_followed_and_each_directory_is_read_once(self):
        self.write_file("in/real/a", "1\n")
        self.write_file("outside/b", "2\n")
        links = {"in/alias": "real", "in/first": "../outside", "in/second": "../outside", "outside/cycle": "../in"}
        for name, target in links.items():
            (self.directory / name).symlink_to(target)
        self.assertCountEqual(self.query_rows(select_lines("in")), [{"line": "1"}, {"line": "2"}])

    def test_a_dangling_link_fails_the_job(self):
        self.write_file("in/a", "1\n")
        (self.directory / "in/dangling").symlink_to("missing")
        self.assertIn("cannot open 'in/dangling'", self.run_sql(select_lines("in"), status=1).stderr)

    def test_an_unreadable_directory_fails_the_job(self):
        self.write_file("in/open/a.txt", "1\n")
        self.write_file("in/closed/a.txt", "2\n").parent.chmod(0)
        self.addCleanup((self.directory / "in/closed").chmod, 0o700)
        # Root may read every directory, unless it gives up these capabilities.
        prefix = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
        for path in ("in", "in/*", "in/*/*.txt", "in/*/a.txt", "in/{open,closed}/a.txt"):
            with self.subTest(path=path):
                command = [*prefix, WEIR, "sql", "-e", select_lines(path)]
                result = subprocess.run(command, cwd=self.directory, capture_output=True, text=True, check=False)
                self.assertRegex(result.stderr, "cannot list 'in/closed.*Permission denied")
                self.assertNotEqual(result.returncode, 0)

    def test_a_message_names_the_sql_option(self):
        self.write_file("in", "a\n".encode("utf-16"))
        self.assertIn("set the option 'encoding'", self.run_sql(select_lines("in"), status=1).stderr)


class StrayTimestampTest(FileTestCase):
    def count_by_year(self, *flags):
        rows = self.query_rows(
            """CREATE TABLE t (ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
               WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = 'csv');
               SELECT YEAR(window_start) AS y, COUNT(*) AS n
               FROM TABLE(TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' HOUR)) GROUP BY window_start, window_end""",
            *flags,
        )
        return {row["y"]: row["n"] for row in rows}

    def test_a_stray_first_record_makes_no_other_late(self):
        for stray_year in (2021, 2099):
            for file_count in (1, 20):
                for index in range(file_count):
                    lines = [f"{stray_year}-01-01 00:00:00", *(f"2020-01-01 00:00:0{second}" for second in range(5))]
                    self.write_file(f"in/{index}", join_lines(lines))
                for flags in ((), ("--batch-size", "1")):
                    self.assertEqual(self.count_by_year(*flags), {2020: 5 * file_count, stray_year: file_count})
            for path in (self.directory / "in").iterdir():
                path.unlink()

    def test_a_watched_file_with_only_a_stray_record_makes_no_other_late(self):
        self.write_file("in/0", "2020-01-01 00:00:00\n2020-01-01 00:00:01\n")
        script = f"""CREATE TABLE t (ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
            WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = 'csv' {WATCH});
            SELECT CAST(ts AS STRING) AS line FROM t
            WHERE CURRENT_WATERMARK(ts) IS NULL OR ts > CURRENT_WATERMARK(ts)"""
        job = Job(self, script)
        job.wait_for_line("2020-01-01 00:00:01.000")
        for name, text in ("1", "2026-01-01 00:00:00.000"), ("2", "2020-01-01 00:00:02.000"):
            self.write_file(f"in/{name}", text + "\n")
            job.wait_for_line(text)

    def test_a_first_record_within_the_horizon_makes_the_second_late(self):
        self.write_file("in/a", "2021-01-01 02:00:00\n2020-12-31 23:00:00\n")
        self.assertEqual(self.count_by_year(), {2021: 1})


class IdleTest(FileTestCase):
    def test_many_idle_files_use_under_one_percent_of_a_core(self):
        for index in range(200):
            self.write_file(f"in/{index}", f"{index}\n")
        jobs = [Job(self, select_lines("in", options)) for options in (FOLLOW, WATCH)]
        for job in jobs:
            job.wait_for(lambda job=job: len(job.get_lines()) == 200)

        def is_idle():
            before = [job.get_cpu_seconds() for job in jobs]
            time.sleep(2)
            return all(job.get_cpu_seconds() - used < 0.02 for job, used in zip(jobs, before, strict=True))

        wait_until(is_idle)


if __name__ == "__main__":
    unittest.main()
