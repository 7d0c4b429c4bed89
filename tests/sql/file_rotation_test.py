"""The filesystem connector on followed logs that are rotated or deleted."""

import contextlib
import gzip
import shutil
import time
import unittest
from pathlib import Path

from file_support import CHECKPOINT_FLAGS, FOLLOW, WATCH, FileTestCase, Job, select_lines

SKIP = ", 'source.dead-letter-file' = 'bad.json'"


def list_open_files(process):
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            yield str(link.readlink())


class LogTestCase(FileTestCase):
    def write_in_order(self, files):
        for name, content in files.items():
            # File times advance only with the kernel's tick.
            time.sleep(0.02)
            self.append(name, gzip.compress(content.encode()) if name.endswith(".gz") else content)

    def read_until(self, line, path="app.log", options=FOLLOW):
        job = self.start_checkpointed(select_lines(path, options))
        job.wait_for_line(line)
        job.stop()
        return job.get_lines()


class RotationTest(FileTestCase):
    script = select_lines("app.log", FOLLOW)

    def read_first_line_and_stop(self):
        self.write_file("app.log", "a\n")
        job = self.start_checkpointed(self.script)
        job.wait_for_line("a")
        job.stop()
        self.append("app.log", "b\n")

    def assert_resumes_with(self, expected):
        job = self.start_checkpointed(self.script)
        job.wait_for_line(expected[-1])
        job.stop()
        self.assertEqual(job.get_lines(), list(expected))

    def test_a_writer_still_appends_to_the_rotated_file(self):
        self.write_file("app.log", "a\n")
        job = self.start_checkpointed(self.script)
        job.wait_for_line("a")
        self.rename("app.log", "app.log.1")
        self.write_file("app.log", "b\n")
        job.wait_for_line("b")
        self.append("app.log.1", "c\n")
        job.wait_for_line("c")
        job.stop()
        self.append("app.log.1", "d\n")
        self.append("app.log", "e\n")
        self.assert_resumes_with("de")

    def test_several_rotations_between_polls(self):
        self.write_file("app.log", "a\n")
        job = Job(self, self.script)
        job.wait_for_line("a")
        job.suspend()
        self.append("app.log", "b\n")
        self.rename("app.log", "app.log.2")
        self.write_file("app.log.1", "c\n")
        self.write_file("app.log", "d\n")
        job.resume()
        job.wait_for_line("d")
        self.assertEqual(job.get_lines(), list("abcd"))

    def test_rotations_that_count_upwards(self):
        self.write_file("app.log", "0\n")
        job = Job(self, self.script)
        for index in range(1, 5):
            job.wait_for_line(str(index - 1))
            self.rename("app.log", f"app.log.{index}")
            self.write_file("app.log", f"{index}\n")
        job.wait_for_line("4")
        self.assertEqual(job.get_lines(), list("01234"))

    def test_a_resume_after_compressed_rotations(self):
        self.write_file("app.log.4.gz", gzip.compress(b"before the job\n"))
        self.read_first_line_and_stop()
        self.rename("app.log", "app.log.3")
        self.write_file("app.log.2", "c\n")
        self.write_file("app.log.1", "d\n")
        self.write_file("app.log.bak", "no rotation\n")
        self.write_file("app.log", "")
        self.compress("app.log.2")
        self.compress("app.log.3")
        self.assert_resumes_with("bcd")
        self.append("app.log", "e\n")
        self.assert_resumes_with("e")

    def test_a_resume_after_rotations_named_by_date(self):
        self.read_first_line_and_stop()
        self.write_file("app-2026-06-23.log", "before the job\n")
        self.rename("app.log", "app-2026-06-24.log")
        self.compress("app-2026-06-24.log")
        self.write_file("app-2026-06-25.log", "c\n")
        self.write_file("app.log", "d\n")
        self.assert_resumes_with("bcd")

    def test_a_resume_before_the_log_is_created_again(self):
        self.read_first_line_and_stop()
        self.rename("app.log", "app.log.2")
        self.write_file("app.log.1", "c\n")
        self.assert_resumes_with("bc")

    def test_a_resume_through_a_link_into_another_directory(self):
        (self.directory / "app.log").symlink_to(self.write_file("pod/0.log", ""))
        self.read_first_line_and_stop()
        self.rename("pod/0.log", "pod/0.log.20260625-120000")
        self.write_file("pod/0.log", "c\n")
        self.assert_resumes_with("bc")

    def test_a_resume_is_refused_if_a_rotation_is_missing(self):
        self.read_first_line_and_stop()
        self.rename("app.log", "app.log.2")
        self.write_file("app.log", "d\n")
        self.assertIn("index 1", self.run_sql(self.script, *CHECKPOINT_FLAGS, status=1).stderr)
        self.write_file("app.log.1", "")
        self.assert_resumes_with("bd")

    def test_a_resume_is_refused_if_the_content_is_gone(self):
        self.read_first_line_and_stop()
        self.write_file("app.log", "other\n")
        self.assertIn("no rotated file", self.run_sql(self.script, *CHECKPOINT_FLAGS, status=1).stderr)


class AmbiguousRotationTest(LogTestCase):
    def test_an_empty_log_does_not_take_an_earlier_rotation_for_its_copy(self):
        self.write_in_order({"app.log.1": "old\n", "app.log": ""})
        self.write_in_order({"app.log.1": "late\n", "app.log.2.gz": "compressed later\n"})
        job = self.start_checkpointed(select_lines("app.log", FOLLOW))
        job.wait_for(lambda: any(self.directory.glob("checkpoints/checkpoint-*")))
        self.append("app.log", "new\n")
        job.wait_for_line("new")
        self.assertEqual(job.get_lines(), ["new"])

    def test_a_log_that_had_only_its_header_resumes_in_the_first_rotation(self):
        self.write_file("app.log", "header\n")
        self.read_until("header")
        self.write_file("app.log", "")
        self.write_in_order({"app.log.2.gz": "header\na\n", "app.log.1": "header\nb\n", "app.log": "header\nc\n"})
        self.assertEqual(self.read_until("c"), ["a", "header", "b", "header", "c"])

    def test_compressed_rotations_that_count_upwards(self):
        self.write_file("app.log", "a\n")
        self.read_until("a")
        self.write_file("app.log", "")
        self.write_in_order({"app-1.log.gz": "a\nb\n", "app-2.log.gz": "c\n", "app.log": "d\n"})
        self.assertEqual(self.read_until("d"), list("bcd"))

    def test_an_empty_log_does_not_take_a_sibling_for_its_copy(self):
        self.write_file("logs/worker", "")
        self.write_file("logs/worker-1", "a\n")
        job = self.start_checkpointed(select_lines("logs", FOLLOW))
        job.wait_for_line("a")
        for name, line in ("worker-1", "b"), ("worker", "c"):
            self.write_in_order({f"logs/{name}": line + "\n"})
            job.wait_for_line(line)
        self.assertEqual(job.get_lines(), list("abc"))

    def test_a_late_append_does_not_make_an_earlier_rotation_a_later_one(self):
        self.write_in_order({"app.log.1": "old\n", "app.log": "a\n"})
        self.read_until("a")
        self.rename("app.log.1", "app.log.2")
        self.rename("app.log", "app.log.1")
        self.write_in_order({"app.log": "b\n", "app.log.2": "late\n"})
        self.assertEqual(self.read_until("b"), ["b"])

    def test_dated_rotations_of_which_some_have_a_counter(self):
        self.write_in_order({"app.log.2026-12-31.1": "old\n", "app.log": "a\n"})
        self.read_until("a")
        self.rename("app.log", "app.log.2027-01-01")
        self.write_in_order({"app.log.2027-01-02.1": "b\n", "app.log.2027-01-02": "c\n", "app.log": "d\n"})
        self.assertEqual(self.read_until("d"), list("bcd"))

    def test_the_rotation_that_is_being_read_expires(self):
        self.write_in_order({"app.log.3": "old\n", "app.log": "a\n"})
        job = Job(self, select_lines("app.log", FOLLOW))
        job.wait_for_line("a")
        job.suspend()
        (self.directory / "app.log").unlink()
        self.write_in_order({"app.log.2": "b\n", "app.log.1": "c\n", "app.log": "d\n"})
        job.resume()
        job.wait_for_line("d")
        self.assertEqual(job.get_lines(), list("abcd"))

    def test_a_followed_directory_reads_each_rotation_once(self):
        self.write_file("logs/app.log.1", "a\n")
        self.write_in_order({"logs/app.log": "b\n"})
        job = self.start_checkpointed(select_lines("logs", FOLLOW))
        job.wait_for(lambda: sorted(job.get_lines()) == list("ab"))
        job.stop()
        for count, line in (1, "c"), (2, "d"):
            for index in range(count, 0, -1):
                self.rename(f"logs/app.log.{index}", f"logs/app.log.{index + 1}")
            self.rename("logs/app.log", "logs/app.log.1")
            self.write_in_order({"logs/app.log": line + "\n"})
            self.assertEqual(self.read_until(line, "logs"), [line])


class MidLineTruncationTest(LogTestCase):
    def truncate_mid_line(self, options, makes_copy):
        self.write_file("app.log", "one\ntw")
        job = Job(self, select_lines("app.log", FOLLOW + options))
        job.wait_for_line("one")
        job.suspend()
        if makes_copy:
            shutil.copy(self.directory / "app.log", self.directory / "app.log.1")
        self.write_file("app.log", "o\nthree\n")
        job.resume()
        return job

    def test_half_a_line_is_a_bad_record(self):
        for makes_copy in (False, True):
            job = self.truncate_mid_line("", makes_copy)
            self.assertIn("line 2: the log was truncated in the middle of this line", job.wait_for_exit())
            self.assertEqual(job.get_lines(), ["one"])

    def test_both_halves_are_skipped_with_the_bad_records(self):
        for makes_copy in (False, True):
            job = self.truncate_mid_line(SKIP, makes_copy)
            job.wait_for_line("three")
            self.assertIn("2 malformed", job.stop())
            self.assertEqual(job.get_lines(), ["one", "three"])

    def test_the_log_is_copied_and_truncated_between_two_runs(self):
        self.write_file("app.log", "one\ntw")
        self.read_until("one", options=FOLLOW + SKIP)
        self.write_in_order({"app.log.1": "one\ntw"})
        self.write_file("app.log", "o\nthree\n")
        self.assertEqual(self.read_until("three", options=FOLLOW + SKIP), ["three"])

    def test_a_renamed_log_needs_no_final_line_ending(self):
        self.write_file("app.log", "one\ntwo")
        self.read_until("one")
        self.rename("app.log", "app.log.1")
        self.write_in_order({"app.log": "three\n"})
        self.assertEqual(self.read_until("three"), ["two", "three"])


class AbsentLogTest(LogTestCase):
    def read_both_logs(self, options):
        self.write_file("logs/a.log", "a\n")
        self.write_file("logs/b.log", "b\n")
        job = self.start_checkpointed(select_lines("logs/*.log", options))
        job.wait_for(lambda: len(job.get_lines()) == 2)
        return job

    def test_a_log_is_renamed_and_not_yet_created_again(self):
        for options in (FOLLOW, FOLLOW + WATCH):
            self.read_both_logs(options).stop()
            self.append("logs/a.log", "c\n")
            self.rename("logs/a.log", "logs/a.log.1")
            job = self.start_checkpointed(select_lines("logs/*.log", options))
            job.wait_for_line("c")
            self.write_file("logs/a.log", "d\n")
            job.wait_for_line("d")
            job.stop()
            self.assertEqual(job.get_lines(), list("cd"))
            for name in ("logs", "checkpoints"):
                shutil.rmtree(self.directory / name)

    def test_a_log_is_deleted_between_two_runs(self):
        self.read_both_logs(FOLLOW + WATCH).stop()
        (self.directory / "logs/a.log").unlink()
        self.append("logs/b.log", "c\n")
        self.assertEqual(self.read_until("c", "logs/*.log", FOLLOW + WATCH), ["c"])
        self.write_file("logs/a.log", "a\nd\n")
        self.assertEqual(self.read_until("d", "logs/*.log", FOLLOW + WATCH), list("ad"))

    def test_a_deleted_log_is_closed_and_may_be_created_again(self):
        job = self.read_both_logs(FOLLOW + WATCH)
        (self.directory / "logs/a.log").unlink()
        job.wait_for(lambda: not any("a.log" in target for target in list_open_files(job.process)))
        self.write_file("logs/a.log", "a\nc\n")
        job.wait_for_line("c")
        self.assertEqual(job.get_lines()[2:], list("ac"))


if __name__ == "__main__":
    unittest.main()
