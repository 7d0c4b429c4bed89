"""The json format, and the bad records that all formats share."""

import json
import unittest

from weir_command import CommandTestCase, parse_rows

DEAD_LETTERS = ", 'source.dead-letter-file' = 'dead'"


class FormatTestCase(CommandTestCase):
    def make_script(self, columns, content, options="", query="SELECT * FROM t", format_name="json"):
        self.write_file("input", content)
        return f"""CREATE TABLE t ({columns})
            WITH ('connector' = 'filesystem', 'path' = 'input', 'format' = '{format_name}' {options}); {query}"""

    def read_rows(self, *arguments, **keywords):
        """Returns the rows as tuples, and stderr."""
        result = self.run_sql(self.make_script(*arguments, **keywords), "--format", "json")
        return [tuple(row.values()) for row in parse_rows(result.stdout)], result.stderr

    def take_dead_letters(self):
        path = self.directory / "dead"
        letters = parse_rows(path.read_text())
        path.unlink()
        return letters


class MemberNames(FormatTestCase):
    def test_a_near_miss_is_null_and_is_reported_once(self):
        content = '{"userId": 1, "r": {"ZIP": 2}}\n' * 10_000
        rows, stderr = self.read_rows("user_id INT, r ROW<zip INT>", content)
        self.assertEqual(rows.count((None, {"zip": None})), 10_000)
        self.assertEqual([stderr.count(f"its member '{name}'") for name in ("userId", "ZIP")], [1, 1])
        self.assertIn("'json.member-names' = 'similar'", stderr)

    def test_the_option_accepts_similar_names_but_no_leading_underscore(self):
        content = '{"_id": 9, "USER-ID": 0, "userId": 1, "r": {"ZIP": 2, "_id": 9}}\n' * 40
        columns = "id INT, user_id INT, r ROW<zip INT, id INT>"
        rows, stderr = self.read_rows(columns, content, ", 'json.member-names' = 'similar'")
        self.assertEqual(rows, [(None, 1, {"zip": 2, "id": None})] * 40)
        self.assertIn("leading underscore", stderr)
        self.assertNotIn("userId", stderr)

    def test_no_near_miss_beside_an_exact_match_or_for_a_declared_or_unread_column(self):
        content = '{"M": 1, "m": 2, "E": 3, "X": 4}\n'
        for options in ("", ", 'json.member-names' = 'similar'"):
            rows, stderr = self.read_rows("m INT, e INT, `E` INT, x INT", content, options, "SELECT m, e FROM t")
            self.assertEqual(rows, [(2, None)])
            self.assertNotIn("member", stderr)

    def test_the_last_duplicate_key_wins_at_every_level(self):
        many = ",".join(f'"k{i % 40}": {i}' for i in range(80))
        content = f"""{{"a": "x", "a": 2, "r": {{"b": "x", "c": 1, "b": 3}}, "m": {{"1": "x", "2": 5, "01": 4}},
            "many": {{{many}}}}}""".replace("\n", "")
        rows, _ = self.read_rows(
            "a INT, r ROW<b INT, c INT>, m MAP<INT, INT>, many MAP<STRING, INT>",
            content,
            query="SELECT a, r, m[1], CARDINALITY(m), many['k0'], CARDINALITY(many) FROM t",
        )
        self.assertEqual(rows, [(2, {"b": 3, "c": 1}, 4, 2, 40, 40)])

    def test_fail_on_missing_field_covers_nested_rows(self):
        script = self.make_script("r ROW<a INT, b INT>", '{"r": {"a": 1}}', ", 'json.fail-on-missing-field' = 'true'")
        self.assertIn("'b' is missing", self.run_sql(script, status=1).stderr)


class Syntax(FormatTestCase):
    def test_raw_control_characters_and_lone_surrogates(self):
        for written, expected in (
            ("a\tb\x01", "a\tb\x01"),
            (r"\ud83d", "\ufffd"),
            (r"\ude00\ud83d\ud83d\ude00", "\ufffd\ufffd😀"),
            ("\\\\ud83d\t\\ud83dx", "\\ud83d\t\ufffdx"),
        ):
            with self.subTest(written=written):
                line = f'{{"s": "{written}", "m": {{"{written}": ["{written}"]}}, "{written}": 1}}\n'
                rows, _ = self.read_rows("s STRING, m MAP<STRING, ARRAY<STRING>>", (line + "{}\n") * 20)
                self.assertEqual(rows, [(expected, {expected: [expected]}), (None, None)] * 20)

    def test_objects_and_arrays_in_any_sequence(self):
        for content in (
            '{"a":1}{"a":2} {"a":3}\n{"a":4}',
            '{"a":1}\r{"a":2}\r{"a":3}\r{"a":4}\r',
            '{"a":1}\n[]\n[{"a":2} , {"a":3}]{"a":4}\n',
            '[{"a":1},{"a":2}]\n{"a":3}\n[{"a":4}]',
            '[{"a":1}][{"a":2},{"a":3}]{"a":4}',
            '[\n{"a":1},\n{"a":2}\n]\n{"a":3}\n{"a":4}\n',
        ):
            for flags in ((), ("--batch-size", "1")):
                with self.subTest(content=content, flags=flags):
                    self.assertEqual(self.run_sql(self.make_script("a INT", content), *flags).stdout, "a\n1\n2\n3\n4\n")

    def test_the_record_limit_applies_to_each_object_of_a_long_line(self):
        objects = [json.dumps({"a": i, "s": "}{"}) for i in range(30_000)]
        for content in ("".join(objects), objects[0] + "\n[" + ",".join(objects[1:]) + "]\n"):
            rows, _ = self.read_rows(
                "a BIGINT",
                content,
                ", 'max-record-bytes' = '1kb'",
                "SET 'execution.runtime-mode' = 'batch'; SELECT COUNT(*), SUM(a) FROM t",
            )
            self.assertEqual(rows, [(30_000, sum(range(30_000)))])

    def test_a_bad_item_or_a_cut_array_is_a_bad_record(self):
        content = '{"a":1}\n[{"a":2},7,{"a":"x"},{"a":3}]\n[1,2]\n[{"a":4},{"a":9}\n{"a":5}{"a":\n[{"a":6},{"a":9}'
        rows, _ = self.read_rows("a INT", content, DEAD_LETTERS)
        self.assertEqual(rows, [(i,) for i in range(1, 7)])
        self.assertEqual(
            [(letter["line"], letter["text"]) for letter in self.take_dead_letters()],
            [(2, "7"), (2, '{"a":"x"}'), (3, "[1,2]"), (4, ',{"a":9}'), (5, '{"a":'), (6, ',{"a":9}')],
        )

    def test_a_truncated_first_line_is_one_bad_record(self):
        for first_line in ('[{"a', '[{"a":', "{", '{"a":', "[main INFO starting"):
            for row_count in (1, 100):
                with self.subTest(first_line=first_line, row_count=row_count):
                    content = first_line + "\n" + "".join(f'{{"a":{i}}}\n' for i in range(row_count))
                    rows, _ = self.read_rows("a INT", content, DEAD_LETTERS)
                    self.assertEqual(rows, [(i,) for i in range(row_count)])
                    self.assertEqual([letter["text"] for letter in self.take_dead_letters()], [first_line])

    def test_messages_name_sql_options(self):
        for content, expected in ((b'{"s":"\xff"}', "'encoding'"), (b'{"s":"%2000d"}\n' % 1, "'max-record-bytes'")):
            script = self.make_script("s STRING", content, ", 'max-record-bytes' = '1kb'")
            self.assertIn(expected, self.run_sql(script, status=1).stderr)


class SkippedInput(FormatTestCase):
    def test_ignore_parse_errors_counts_rows_and_values(self):
        for format_name, content in (
            ("json", '{"a":"x","b":[1,"y"]}\n{"a":\n{"a":2,"b":[3]}\n'),
            ("csv", "x,1;y\n1,2,3\n2,3\n"),
        ):
            with self.subTest(format_name=format_name):
                options = f", '{format_name}.ignore-parse-errors' = 'true'"
                rows, stderr = self.read_rows("a INT, b ARRAY<INT>", content, options, format_name=format_name)
                self.assertEqual(rows, [(None, [1, None]), (2, [3])])
                for expected in ("1 malformed", "2 invalid values", "'x' is not an integer"):
                    self.assertIn(expected, stderr)

    def test_a_null_event_time_is_a_bad_record(self):
        time = "2026-01-01 00:00:01"

        def format_json(values):
            return "".join(json.dumps({"id": i, "v": value}) + "\n" for i, value in enumerate(values))

        events = "".join(f'{{"op":"c","after":{row}}}\n' for row in format_json([time, None, time]).splitlines())
        for format_name, columns, content in (
            ("json", "id INT, v TIMESTAMP(3), WATERMARK FOR v AS v", format_json([time, None, time])),
            ("csv", "id INT, v TIMESTAMP(3), WATERMARK FOR v AS v", f"0,{time}\n1,\n2,{time}\n"),
            ("debezium-json", "id INT, v TIMESTAMP(3), WATERMARK FOR v AS v", events),
            ("json", "v BIGINT, ts AS TO_TIMESTAMP_LTZ(v, 3), WATERMARK FOR ts AS ts", format_json([1, None, 2])),
            ("json", "v BIGINT, ts AS TO_TIMESTAMP_LTZ(v, 0), WATERMARK FOR ts AS ts", format_json([1, 10**12, 2])),
            ("raw", "v STRING, ts AS TO_TIMESTAMP(v), WATERMARK FOR ts AS ts", f"{time}\nsoon\n{time}\n"),
            ("raw", "v STRING, ts AS CAST(v AS TIMESTAMP(3)), WATERMARK FOR ts AS ts", f"{time}\nsoon\n{time}\n"),
        ):
            with self.subTest(format_name=format_name, columns=columns):
                message = self.run_sql(self.make_script(columns, content, format_name=format_name), status=1).stderr
                self.assertIn("input, line 2: the event time", message)
                rows, stderr = self.read_rows(columns, content, DEAD_LETTERS, format_name=format_name)
                self.assertEqual(len(rows), 2)
                self.assertIn("1 malformed", stderr)
                self.assertEqual([letter["line"] for letter in self.take_dead_letters()], [2])

    def test_batch_mode_needs_no_event_time(self):
        script = self.make_script("ts TIMESTAMP(3), WATERMARK FOR ts AS ts", "{}\n")
        self.assertEqual(self.query_rows("SET 'execution.runtime-mode' = 'batch';" + script), [{"ts": None}])


class RoundTrip(FormatTestCase):
    def test_every_type_reads_back_as_it_was_written(self):
        values = {
            "BOOLEAN": ["TRUE"],
            "BIGINT": ["-9223372036854775807 - 1"],
            "DECIMAL(38, 20)": ["-0.00000000000000000001", "123456789012345678.12345678901234567891"],
            "FLOAT": ["3.4028235e38", "1.4e-45", "'NaN'"],
            "DOUBLE": ["'4.9e-324'", "'-Infinity'", "'-0.0'", "0.1"],
            "STRING": ["''", "'null'", "' NA '", "CHR(0) || CHR(10) || CHR(13) || '\"\\😀'", "'[ 1 ]'"],
            "BYTES": ["X''", "X'00FF'", "X'9EE965'"],
            "DATE": ["'0001-01-01'", "'9999-12-31'"],
            "TIME(3)": ["'23:59:59.999'"],
            "TIMESTAMP(9)": ["'0001-01-01 00:00:00.000000001'"],
            "TIMESTAMP_LTZ(3)": ["'1969-12-31 23:59:59.999'", "'2026-10-25 02:30:00'"],
            "ARRAY<STRING>": ["ARRAY['', 'null', NULL, 'a;b']"],
            "ARRAY<ARRAY<INT>>": ["ARRAY[ARRAY[CAST(NULL AS INT)], NULL]"],
            "MAP<DATE, BYTES>": ["MAP[DATE '2026-01-01', X'01']"],
            "MAP<STRING, STRING>": ["MAP['', 'NA', 'null', CAST(NULL AS STRING)]"],
            "MAP<ARRAY<INT>, INT>": ["MAP[ARRAY[1, 2], 3]"],
            "ROW<a INT, `A` STRING>": ["ROW(CAST(NULL AS INT), CAST(NULL AS STRING))", "ROW(1, 'x')"],
        }
        columns = ", ".join(f"c{i} {sql_type}" for i, sql_type in enumerate(values))
        query = " UNION ALL ".join(
            "SELECT "
            + ", ".join(
                f"CAST({literals[row] if row < len(literals) else 'NULL'} AS {sql_type}) AS c{i}"
                for i, (sql_type, literals) in enumerate(values.items())
            )
            for row in range(6)
        )
        zone = "SET 'table.local-time-zone' = 'Europe/Berlin';"
        printed = self.run_sql(zone + query, "--format", "json").stdout
        self.write_file("printed", printed)
        table = zone + f"CREATE TABLE t ({columns}) WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = "
        for script in (
            table + "'printed');",
            table + f"'sql'); INSERT INTO t {query};",
            table + f"'iso', 'json.timestamp-format.standard' = 'ISO-8601'); INSERT INTO t {query};",
        ):
            read_back = self.run_sql(script + "SELECT * FROM t", "--format", "json").stdout
            self.assertEqual(sorted(read_back.splitlines()), sorted(printed.splitlines()))

    def test_a_dead_letter_of_invalid_utf8_is_json(self):
        self.read_rows("s STRING", b'{"s":"\xe9\xc3\xa9"}\n', DEAD_LETTERS)
        rows, _ = self.read_rows("`text` STRING", (self.directory / "dead").read_bytes())
        self.assertEqual(rows, [('{"s":"\\xe9é"}',)])


if __name__ == "__main__":
    unittest.main()
