"""Runs the weir command as its users do: in pipes, on a terminal, and under kill -9.

Usage: command_test.py PATH/weir
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

from terminal import Terminal

WEIR = os.path.abspath(sys.argv.pop(1))
EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "sql"
PATIENCE = 60
ENDLESS = "CREATE TABLE endless (n INT) WITH ('connector' = 'datagen');"
WORDS = """CREATE TABLE words (word STRING, n INT)
    WITH ('connector' = 'filesystem', 'path' = '-', 'format' = 'csv');"""


class CommandTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_sql(self, *arguments, stdin="", status=0):
        done = subprocess.run(
            [WEIR, "sql", *arguments],
            input=stdin.encode(),
            capture_output=True,
            cwd=self.folder,
            timeout=PATIENCE,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return (done.stderr if status else done.stdout).decode()

    def terminal(self, *arguments):
        terminal = Terminal([WEIR, "sql", *arguments], self.folder)
        self.addCleanup(terminal.close)
        return terminal

    def test_a_pipe_gets_csv_from_standard_input(self):
        shown = self.run_sql("-e", WORDS + "SELECT UPPER(word) AS word, n FROM words", stdin='"a,b",1\n')
        self.assertEqual(shown, 'word,n\n"A,B",1\n')

    def test_an_updating_result_in_a_pipe_shows_row_kinds(self):
        shown = self.run_sql("-e", WORDS + "SELECT SUM(n) AS total FROM words", stdin="a,1\n")
        self.assertEqual(shown, "op,total\n+I,1\n")

    def test_batch_mode_sorts_and_shows_final_rows(self):
        query = """SET 'execution.runtime-mode' = 'batch';
            SELECT word, SUM(n) AS total, LEAD(word) OVER (ORDER BY word) AS next_word
            FROM words GROUP BY word ORDER BY total DESC"""
        shown = self.run_sql("--batch-size", "1", "-e", WORDS + query, stdin="a,1\nb,5\na,2\n")
        self.assertEqual(shown, "word,total,next_word\nb,5,\na,3,b\n")

    def test_batch_mode_counts_no_rows_as_zero(self):
        query = "SET 'execution.runtime-mode' = 'batch'; SELECT COUNT(*) AS n FROM words"
        self.assertEqual(self.run_sql("-e", WORDS + query), "n\n0\n")

    def test_a_script_saved_on_windows_runs(self):
        (self.folder / "a.sql").write_bytes(b"\xef\xbb\xbf-- one\r\nSELECT 1 AS n;\r\n")
        self.assertEqual(self.run_sql("--format", "json", "a.sql"), '{"n":1}\n')

    def test_a_late_mistake_stops_the_script_before_it_writes(self):
        script = """CREATE TABLE copy WITH ('connector' = 'filesystem', 'path' = 'copy', 'format' = 'csv') AS VALUES 1;
            SELECT nothing FROM copy;"""
        self.assertIn("stdin:2:20: column 'nothing' not found", self.run_sql(stdin=script, status=1))
        self.assertFalse((self.folder / "copy").exists())

    def test_statements_run_in_order_and_a_set_writes_all_its_tables(self):
        script = """
            CREATE TABLE parts (word STRING, n INT) PARTITIONED BY (word)
              WITH ('connector' = 'filesystem', 'path' = 'parts', 'format' = 'csv');
            CREATE TABLE shown (n BIGINT, word STRING) WITH ('connector' = 'print', 'print-identifier' = 'x');
            EXECUTE STATEMENT SET BEGIN
              INSERT INTO parts SELECT * FROM words;
              INSERT INTO shown (n) SELECT n FROM words;
            END;
            SELECT * FROM parts;"""
        self.assertEqual(self.run_sql("-e", WORDS + script, stdin="a/b,1\n"), "x> +I[1, null]\nword,n\na/b,1\n")
        self.assertEqual([part.read_text() for part in self.folder.glob("parts/word=a%2Fb/*")], ["1\n"])

    def test_partitions_that_a_filter_rules_out_are_not_read(self):
        for day, text in (("1", "unreadable"), ("2", "20"), ("10", "100"), ("__DEFAULT_PARTITION__", "7")):
            (self.folder / f"parts/d={day}").mkdir(parents=True)
            (self.folder / f"parts/d={day}/rows.csv").write_text(text + "\n")
        table = """CREATE TABLE parts (n INT, d INT, twice AS 2 * d) PARTITIONED BY (d)
            WITH ('connector' = 'filesystem', 'path' = 'parts', 'format' = 'csv');"""
        total = "SET 'execution.runtime-mode' = 'batch'; SELECT SUM(n) AS n FROM parts WHERE "
        for condition, expected in (("d > 1", 120), ("twice > 2 AND n < 50", 20), ("d IS NULL", 7), ("d = 3", None)):
            shown = self.run_sql("--format", "json", "-e", table + total + condition)
            self.assertEqual(json.loads(shown), {"n": expected})
        self.assertIn("partitions where [d > 1]", self.run_sql("-e", table + "EXPLAIN SELECT n FROM parts WHERE d > 1"))
        for needs_all in ("d > 1 OR n > 0", "d > 1 AND n IN (SELECT n FROM parts)"):
            self.assertIn("unreadable", self.run_sql("-e", table + total + needs_all, status=1))

    def rows(self, script, stdin=""):
        """In batch mode, without the header."""
        return self.run_sql("-e", "SET 'execution.runtime-mode' = 'batch';" + script, stdin=stdin).splitlines()[1:]

    def test_decimals_that_round_alike_do_not_match(self):
        views = """CREATE VIEW s AS SELECT SUM(x) AS total FROM (VALUES CAST(1.23 AS DECIMAL(10, 2))) t(x);
            CREATE VIEW p AS SELECT * FROM (VALUES 1.2345, 1.2300) t(price);"""
        for query, expected in (
            ("SELECT price FROM s JOIN p ON total = price", ["1.2300"]),
            ("SELECT price FROM s JOIN p ON total IS NOT DISTINCT FROM price", ["1.2300"]),
            ("SELECT price FROM p LEFT JOIN s ON total = price WHERE total IS NULL", ["1.2345"]),
            ("SELECT price FROM p WHERE price IN (SELECT total FROM s)", ["1.2300"]),
            ("SELECT price FROM p WHERE price NOT IN (SELECT total FROM s)", ["1.2345"]),
            ("SELECT price FROM s, p WHERE total IS DISTINCT FROM price", ["1.2345"]),
        ):
            self.assertEqual(self.rows(views + query), expected, query)
        nested = "SELECT price FROM s JOIN p ON ARRAY[total] = ARRAY[price]"
        self.assertIn("more than 38 digits", self.run_sql("-e", views + nested, status=1))

    def test_the_sign_of_a_pure_fraction_fits(self):
        self.assertEqual(self.rows("SELECT SIGN(CAST(-0.5 AS DECIMAL(2, 2))) = -1"), ["true"])

    def test_lead_and_lag_see_ties_in_one_order(self):
        lag, lead = "LAG(word) OVER (ORDER BY n)", "LEAD(word) OVER (ORDER BY n)"
        words = "a,1\nb,1\nc,1\nd,2\n"
        shown = self.rows(f"{WORDS} SELECT word, {lag}, {lead} FROM words ORDER BY word", words)
        self.assertEqual(shown, ["a,,b", "b,a,c", "c,b,d", "d,c,"])
        shown = self.rows(f"{WORDS} SELECT word, {lead}, {lag} FROM words ORDER BY word", words)
        self.assertEqual(shown, ["a,b,", "b,c,a", "c,d,b", "d,,c"])

    def test_what_is_written_to_files_reads_back(self):
        script = """CREATE TABLE t (tags ARRAY<STRING>, _day STRING) PARTITIONED BY (_day)
              WITH ('connector' = 'filesystem', 'path' = 't', 'format' = 'csv');
            INSERT INTO t VALUES (ARRAY['NA'], 'a'), (ARRAY[' a', 'b '], 'b'), (ARRAY['[1]'], 'c');
            SELECT ARRAY_JOIN(tags, '|') || _day FROM t ORDER BY _day"""
        self.assertEqual([row.strip('"') for row in self.rows(script)], ["NAa", " a|b b", "[1]c"])

    def test_a_printed_list_of_texts_reads_back(self):
        printed = self.rows("SELECT ARRAY['a', 'b;c']")[0]
        script = """CREATE TABLE t (l ARRAY<STRING>) WITH ('connector' = 'filesystem', 'path' = '-', 'format' = 'csv');
            SELECT l[2] FROM t"""
        self.assertEqual(self.rows(script, printed + "\n"), ["b;c"])

    def test_only_the_fields_of_a_row_that_a_query_needs_are_read(self):
        table = """CREATE TABLE t (r ROW<a INT, b INT, inside ROW<c INT, d INT>>)
            WITH ('connector' = 'filesystem', 'path' = '-', 'format' = 'json');"""
        line = '{"r":{"inside":{"d":4,"c":3},"b":2,"a":1}}\n'
        for query, expected in (
            ("SELECT t.r.a FROM t WHERE t.r.inside.d = 4", "1"),
            ("SELECT SUM(t.r.b) FROM t GROUP BY t.r.inside.c", "2"),
            ("SELECT CAST(t.r.inside AS STRING), t.r.inside.c FROM t", '"(3, 4)",3'),
            ("SELECT x.r.a + y.r.b FROM t x JOIN t y ON x.r.inside = y.r.inside", "3"),
            ("SELECT v.i.c FROM (SELECT t.r.inside AS i FROM t) v WHERE v.i.d > 0", "3"),
        ):
            self.assertEqual(self.rows(table + query, line), [expected], query)
        self.assertEqual(self.rows(table + "SELECT t.r.a FROM t", line.replace("3", '"x"')), ["1"])
        self.assertIn(
            "'x' is not", self.run_sql("-e", table + "SELECT r FROM t", stdin=line.replace("3", '"x"'), status=1)
        )

    def test_a_time_is_read_at_its_precision(self):
        script = """CREATE TABLE t (a TIME) WITH ('connector' = 'filesystem', 'path' = '-', 'format' = 'csv');
            SELECT a, COUNT(*) FROM t GROUP BY a"""
        self.assertEqual(self.rows(script, "09:15:00.2\n09:15:00.7\n"), ["09:15:00,2"])

    def test_a_checkpoint_directory_is_not_taken_for_that_of_another_statement(self):
        (self.folder / "n.csv").write_text("1\n2\n")
        table = "CREATE TABLE t (n INT) WITH ('connector' = 'filesystem', 'path' = 'n.csv', 'format' = 'csv');"
        first, second = "SELECT n FROM t WHERE n = 1;", "SELECT n FROM t WHERE n = 2;"
        flags = ("--checkpoint-dir", "checkpoints", "-e")
        self.assertEqual(self.run_sql(*flags, table + first), "n\n1\n")
        for changed in (second, second + first):
            self.assertIn("job of another statement", self.run_sql(*flags, table + changed, status=1))
        self.assertEqual(self.run_sql(*flags, table + first.replace(" ", "  ") + second), "n\n2\n")
        self.assertIn("one job", self.run_sql("--from-savepoint", "s", "-e", table + first + second, status=1))

    def test_a_refused_statement_leaves_the_checkpoint_directory_to_its_owner(self):
        table = "CREATE TABLE t (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '100');"
        owner, other = "SELECT SUM(MOD(n, 2)) FROM t;", "SELECT MAX(n) FROM t;"
        flags = ("--checkpoint-dir", self.folder / "checkpoints", "--checkpoint-interval", "10ms", "-e")
        for script in (owner, owner + other):
            running = self.terminal("--format", "csv", *flags, table + script)
            running.expect("+U")
            running.process.terminate()
            self.assertEqual(running.process.wait(), 0)
            self.assertIn("state", self.run_sql(*flags, table + other, status=1))

    def test_a_full_log_does_not_end_the_job_but_a_full_output_does(self):
        with open("/dev/full", "w") as full:
            done = subprocess.run([WEIR, "sql", "-e", "SELECT 1 AS n"], stdout=subprocess.PIPE, stderr=full, check=True)
            self.assertEqual(done.stdout, b"n\n1\n")
            done = subprocess.run([WEIR, "sql", "-e", "EXPLAIN SELECT 1"], stdout=full, stderr=full, check=False)
            self.assertEqual(done.returncode, 1)

    def test_a_password_is_hidden_however_its_option_is_misspelt(self):
        for option in (
            "password = 'hunter2'",
            '"password" = "hunter2"',
            "'password' : 'hunter2'",
            "'pasword' = 'hunter2'",
        ):
            shown = self.run_sql("-e", f"CREATE TABLE t (n INT) WITH ('connector' = 'print', {option})", status=1)
            self.assertNotIn("hunter2", shown)

    def test_the_shell_keeps_no_password_in_its_history(self):
        shell = self.terminal()
        shell.type("CREATE TABLE t (n INT) WITH ('connector' = 'jdbc', 'password' = 'hunter2');\nSELECT 40 + 2;\n")
        shell.expect("42")
        history = (self.folder / ".weir_history").read_text()
        self.assertTrue("password" in history and "hunter2" not in history)

    def test_times_within_one_second_keep_their_own_fractions(self):
        script = """CREATE TABLE times (ts TIMESTAMP(3)) WITH ('connector' = 'filesystem', 'path' = '-',
            'format' = 'csv', 'csv.ignore-parse-errors' = 'true');
            SELECT DATE_FORMAT(ts, 'HH:mm:ss') AS s, DATE_FORMAT(ts, 'SSS') AS ms FROM times"""
        endings = ["00.250", "00.5", "00", "00.07", "00.1234", "00.x", "00-01", "00.999", "01.999"]
        shown = self.run_sql("-e", script, stdin="".join(f"2026-06-25 09:15:{ending}\n" for ending in endings))
        same = [f"09:15:00,{ms}" for ms in ("250", "500", "000", "070", "123")]
        self.assertEqual(shown.split()[1:], [*same, ",", "10:15:00,000", "09:15:00,999", "09:15:01,999"])

    def test_a_sink_with_a_primary_key_gets_upserts(self):
        script = """SET 'table.exec.mini-batch.enabled' = 'false';
            CREATE TABLE shown (word STRING PRIMARY KEY NOT ENFORCED, n INT) WITH ('connector' = 'print');
            INSERT INTO shown SELECT word, SUM(n) FROM words GROUP BY word HAVING SUM(n) < 5"""
        shown = self.run_sql("-e", WORDS + script, stdin="a,1\na,2\na,3\n")
        self.assertEqual(shown, "+I[a, 1]\n+U[a, 3]\n-D[a, 3]\n")

    def test_null_in_a_not_null_column_is_an_error(self):
        script = "CREATE TABLE t (n INT NOT NULL) WITH ('connector' = 'blackhole'); INSERT INTO t VALUES (NULL)"
        self.assertIn("column 'n' is NOT NULL", self.run_sql("-e", script, status=1))

    def test_show_and_describe(self):
        shown = self.run_sql("-e", WORDS + ENDLESS + "SHOW TABLES LIKE 'w%'; DESCRIBE endless")
        self.assertEqual(shown, "table name\nwords\nname,type,null,key,extras,watermark\nn,INT,true,,,\n")

    def test_limit_ends_an_endless_source_whose_values_are_in_range(self):
        query = "SELECT n FROM endless /*+ OPTIONS('fields.n.min' = '-1', 'fields.n.max' = '1') */ LIMIT 200"
        rows = self.run_sql("-e", ENDLESS + query).split()[1:]
        self.assertEqual((len(rows), set(rows)), (200, {"-1", "0", "1"}))

    def test_limit_ends_a_watched_folder_also_on_two_nodes(self):
        (self.folder / "in").mkdir()
        (self.folder / "in" / "a.csv").write_text("1\n2\n3\n")
        script = """CREATE TABLE t (n INT) WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = 'csv',
            'source.monitor-interval' = '10 ms'); SELECT * FROM t LIMIT 2"""
        self.assertEqual(self.run_sql("-e", script), "n\n1\n2\n")
        on_nodes = Path(__file__).resolve().parents[1] / "cluster" / "on-nodes"
        command = [on_nodes, "2", WEIR, "sql", "-e", script]
        self.assertEqual(subprocess.check_output(command, cwd=self.folder, timeout=PATIENCE), b"n\n1\n2\n")

    def test_files_as_people_save_them_give_the_clean_result(self):
        instant = "2026-06-25T09:15:00Z"
        forms = {
            "header.csv": f"Report\nAT,extra,Name,N\n{instant},x,é,1\n".encode(),
            "windows.csv": f"\ufeffname,n,at\r\n\r\né, 1 ,{instant}".encode(),
            "semicolon.csv": 'name;n;at;note\né;1;2026-06-25T11:15:00+02:00;"two\nlines"\n'.encode(),
            "tab.csv": "name\tn\tat\né\t1\t2026-06-25 09:15:00.000Z\n".encode(),
            "packed.csv.gz": gzip.compress(f"name,n,at\né,1,{instant}\n".encode()),
            "latin.csv": f"é,1,{instant}\n".encode("latin-1"),
            "lines.json": json.dumps({"at": instant, "extra": [1], "n": 1, "name": "é"}).encode(),
            "array.json": json.dumps([{"name": "é", "n": 1, "at": instant}], indent=2).encode(),
        }

        def read(name, content, status=0):
            (self.folder / name).write_bytes(content)
            options = f"'path' = '{name}', 'format' = '{name.split('.')[1]}'"
            options += ", 'encoding' = 'latin1'" if name == "latin.csv" else ""
            script = f"""SET 'table.local-time-zone' = 'UTC';
                CREATE TABLE t (name STRING, n INT, `at` TIMESTAMP_LTZ(0)) WITH ('connector' = 'filesystem', {options});
                SELECT name, n, CAST(`at` AS STRING) AS `at` FROM t"""
            return self.run_sql("-e", script, status=status)

        for name, content in forms.items():
            self.assertEqual(read(name, content), "name,n,at\né,1,2026-06-25 09:15:00\n", name)
        self.assertEqual(read("gaps.csv", b"name,n,at\na,NA,\n"), "name,n,at\na,,\n")
        self.assertEqual(read("gaps.json", b'{"name": "a"}'), "name,n,at\na,,\n")
        self.assertIn("'1,5'", read("comma.csv", b"name;n;at\na;1,5;\n", status=1))
        self.assertIn("03/04/2026", read("order.csv", b"name,n,at\na,1,03/04/2026\n", status=1))
        self.assertIn("UTF-8", read("other.csv", forms["latin.csv"], status=1))

    def test_raw_lines_come_with_the_name_of_their_file(self):
        (self.folder / "app.log").write_text('GET "/a,b"\n')
        script = """CREATE TABLE log (file STRING METADATA FROM 'file.name' VIRTUAL, line STRING)
            WITH ('connector' = 'filesystem', 'path' = 'app.log', 'format' = 'raw');
            INSERT INTO log /*+ OPTIONS('path' = '-') */ SELECT file || ': ' || line FROM log;
            INSERT INTO log /*+ OPTIONS('path' = '-') */ SELECT file FROM log"""
        self.assertEqual(self.run_sql("-e", script), 'app.log: GET "/a,b"\napp.log\n')

    def test_bad_input_can_go_to_a_dead_letter_file(self):
        script = WORDS + "SELECT * FROM words /*+ OPTIONS('source.dead-letter-file' = 'bad.jsonl') */"
        self.assertEqual(self.run_sql("-e", script, stdin="a,1\nb,x\nc,3\n"), "word,n\na,1\nc,3\n")
        letter = json.loads((self.folder / "bad.jsonl").read_text())
        self.assertEqual((letter["line"], letter["text"]), (2, "b,x"))

    def test_a_mistyped_password_option_is_not_shown(self):
        for option in ["'password' 'hunter2'", "'password'=\"hunter2\"", "'password' = hunter2"]:
            self.assertNotIn("hunter2", self.run_sql("-e", f"CREATE TABLE t (n INT) WITH ({option})", status=1))

    def test_a_closed_pipe_ends_the_script_quietly(self):
        command = [WEIR, "sql", "-e", ENDLESS + "SELECT * FROM endless; SELECT * FROM endless"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            process.stdout.readline()
            process.stdout.close()
            self.assertEqual((process.wait(PATIENCE), process.stderr.read()), (0, b""))

    def test_the_example_counts_clicks_in_three_kinds_of_window(self):
        self.folder = EXAMPLES
        rows = [
            json.loads(line) for line in self.run_sql("--format", "json", "--threads", "1", "windows.sql").splitlines()
        ]
        for kind, counts in {"tumble": [6, 2], "hop": [2, 6, 5, 2, 1], "cumulate": [2, 6, 1, 2]}.items():
            self.assertEqual([row[kind] for row in rows if row["user_name"] == "Bob" and kind in row], counts)

    def test_the_shell_survives_errors_and_keeps_history(self):
        shell = self.terminal()
        shell.expect("weir> ")
        shell.type("SELECT oops;\n")
        shell.expect("not found")
        shell.expect("weir> ")
        shell.type("SELECT 6 *\n")
        shell.expect("... ")
        shell.type("7;\n")
        shell.expect("42")
        shell.expect("weir> ")
        shell.type("quit\n")
        self.assertEqual(shell.process.wait(PATIENCE), 0)
        self.assertIn("oops", (self.folder / ".weir_history").read_text())

    def test_an_updating_result_is_redrawn_in_place_on_a_terminal(self):
        terminal = self.terminal("-e", ENDLESS + "SELECT COUNT(*) AS so_far FROM endless")
        lines = terminal.expect("\x1b[?7h").count("\n")
        self.assertIn("so_far", terminal.expect("\x1b[?7h").partition(f"\x1b[{lines}A")[2])

    def test_an_insert_that_is_killed_again_and_again_commits_each_row_once(self):
        (self.folder / "job.sql").write_text("""
            CREATE TABLE ticks (n BIGINT, ts AS TO_TIMESTAMP_LTZ(n, 3), WATERMARK FOR ts AS ts)
              WITH ('connector' = 'datagen', 'rows-per-second' = '20000',
                    'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '39999');
            CREATE TABLE sums (least BIGINT, total BIGINT)
              WITH ('connector' = 'filesystem', 'path' = 'sums', 'format' = 'csv');
            INSERT INTO sums SELECT MIN(n), SUM(n) FROM TUMBLE(TABLE ticks, DESCRIPTOR(ts), INTERVAL '0.1' SECOND)
              GROUP BY window_start, window_end, MOD(n, 2);""")

        def parts():
            return list(self.folder.glob("sums/part-*"))

        flags = ["--checkpoint-dir", "state", "--checkpoint-interval", "30ms", "--quiet", "job.sql"]
        for attempt in range(4):
            before = len(parts())
            with subprocess.Popen([WEIR, "sql", "--threads", str(1 + attempt), *flags], cwd=self.folder) as process:
                deadline = time.monotonic() + PATIENCE
                while len(parts()) < before + 2 and process.poll() is None and time.monotonic() < deadline:
                    time.sleep(0.003)
                time.sleep(0.011 * attempt)
                process.kill()
        self.run_sql(*flags)
        firsts = [start + odd for start in range(0, 40000, 100) for odd in (0, 1)]
        expected = [f"{first},{50 * first + 2450}" for first in firsts]
        self.assertEqual(sorted(line for part in parts() for line in part.read_text().split()), sorted(expected))


if __name__ == "__main__":
    unittest.main()
