"""The csv and raw formats in SQL."""

import random
import re
import unittest

from weir_command import CommandTestCase

TEXTS = ["", " ", "a", "a,b", '"', "'", "\\", "#", "\n", "x\r", "\ufeff", "NULL", "na", "7", "[", '["a"]', "{}", "c0"]


def quote(text):
    return "'" + text.replace("'", "''") + "'"


def create_table(columns, path, options=None, name="t"):
    pairs = {"connector": "filesystem", "path": path, "format": "csv"} | (options or {})
    return f"CREATE TABLE {name} ({columns}) WITH ({', '.join(f'{quote(k)} = {quote(v)}' for k, v in pairs.items())});"


class ValueGenerator(random.Random):
    """Makes SQL expressions for the values of a type."""

    SCALARS = {  # noqa: RUF012
        "INT": ["0", "7", "-2147483648"],
        "BOOLEAN": ["TRUE", "FALSE"],
        "DOUBLE": ["1e-300", "0.1e0", "'NaN'", "'-Infinity'"],
        "DECIMAL(30, 4)": ["-0.0001", "12345678901234567890.5"],
        "DATE": ["'0001-01-01'", "'2024-02-29'"],
        "TIME(3)": ["'23:59:59.999'"],
        "TIMESTAMP(9)": ["'1969-12-31 23:59:59.000000001'", "'2024-03-31 02:30:00'"],
        "TIMESTAMP_LTZ(3)": ["TO_TIMESTAMP_LTZ(1729992600000)"],
        "STRING": [quote(text) for text in TEXTS],
        "BYTES": ["''", "X'00ff0a'", "X'9ee965'"],
    }
    NESTED = {  # noqa: RUF012
        "ARRAY<STRING>": ("ARRAY[{}]", "STRING"),
        "ARRAY<INT>": ("ARRAY[{}, {}]", "INT", "INT"),
        "ARRAY<BYTES>": ("ARRAY[{}]", "BYTES"),
        "ARRAY<ARRAY<INT>>": ("ARRAY[{}, {}]", "ARRAY<INT>", "ARRAY<INT>"),
        "ROW<s STRING>": ("ROW({})", "STRING"),
        "ROW<s STRING, n INT>": ("ROW({}, {})", "STRING", "INT"),
        "MAP<STRING, ARRAY<STRING>>": ("MAP['k', {}]", "ARRAY<STRING>"),
    }

    def generate_value(self, sql_type, null_probability):
        if self.random() < null_probability:
            value = "NULL"
        elif sql_type in self.SCALARS:
            value = self.choice(self.SCALARS[sql_type])
        else:
            template, *parts = self.NESTED[sql_type]
            value = template.format(*(self.generate_value(part, 0.3) for part in parts))
        return f"CAST({value} AS {sql_type})"

    def generate_options(self):
        choices = {
            "csv.header": [None, "present", "absent"],
            "csv.field-delimiter": [None, None, "\\t", ";", "-"],
            "csv.quote-character": [None, "'"],
            "csv.escape-character": [None, "\\\\"],
            "csv.null-literal": [None, None, "", "NULL", "7"],
            "csv.allow-comments": [None, "true"],
        }
        return {key: value for key, values in choices.items() if (value := self.choice(values)) is not None}


class RoundTrips(CommandTestCase):
    def check_round_trip(self, columns, values, options, path="out"):
        zone = "SET 'table.local-time-zone' = 'Europe/Berlin';"
        rows = self.query_rows(f"""{zone} {create_table(columns, path, options)}
            INSERT INTO t VALUES {", ".join(values)};
            SELECT * FROM t;
            SELECT * FROM (VALUES {", ".join(values)})""")
        rows = [list(row.values()) for row in rows]
        self.assertEqual(rows[: -len(values)], rows[-len(values) :])

    def test_random_tables(self):
        for seed in range(40):
            generator = ValueGenerator(seed)
            options = generator.generate_options()
            types = generator.choices([*generator.SCALARS, *generator.NESTED, "STRING"], k=1 + seed % 3)
            # As in Flink, an empty cell is otherwise the empty value of these types.
            has_null = "csv.null-literal" in options or options.get("csv.header") == "present"
            nullable = [has_null or not each.startswith(("STRING", "BYTES", "ARRAY")) for each in types]
            values = [
                "ROW("
                + ", ".join(generator.generate_value(t, probability * n) for t, n in zip(types, nullable, strict=True))
                + ")"
                for probability in generator.sample([0, 0, 0.3, 0.3, 1], 5)
            ]
            with self.subTest(seed=seed, types=types, options=options):
                columns = ", ".join(f"c{i} {each}" for i, each in enumerate(types))
                self.check_round_trip(columns, values, options, f"out{seed}")

    def test_null_and_empty_strings_differ_under_a_header(self):
        self.check_round_trip("s STRING", ["(CAST(NULL AS STRING))", "('')"], {"csv.header": "present"})
        self.assertEqual(next((self.directory / "out").glob("*.csv")).read_text(), 's\n\n""\n')

    def test_a_first_row_that_spells_the_header(self):
        self.check_round_trip("a STRING, b STRING", ["('B', 'A')", "('1', '2')"], {})

    def test_rows_above_the_column_names_are_never_dropped(self):
        cases = [
            ("('x', ''), ('a', 'b')", {}),
            ("('x', ''), ('a;b;', '')", {}),
            ("(NULL, NULL), ('a', 'b')", {"csv.field-delimiter": "\\t"}),
        ]
        for index, (values, options) in enumerate(cases):
            with self.subTest(values):
                table = create_table("a STRING, b STRING", f"out{index}", options)
                result = self.run_sql(f"{table} INSERT INTO t VALUES {values}; SELECT * FROM t", status=1)
                self.assertIn("to absent to read every line as data", result.stderr)
                table = create_table("a STRING, b STRING", f"out{index}", options | {"csv.header": "absent"})
                self.assertEqual(len(self.query_rows(table + "SELECT * FROM t")), 2)

    def test_a_null_row_above_the_name_of_the_only_column(self):
        self.check_round_trip("word STRING", ["(CAST(NULL AS STRING))", "('word')"], {"csv.null-literal": ""})

    def test_parts_that_contain_the_array_delimiter(self):
        values = ["(ARRAY['a;b', 'c'], CAST(ROW('x;y', 1) AS ROW<s STRING, n INT>))"]
        self.check_round_trip("a ARRAY<STRING>, r ROW<s STRING, n INT>", values, {})

    def test_a_detected_header_keeps_null_and_empty_apart(self):
        columns = "s STRING, b BYTES, a ARRAY<INT>"
        self.write_file("t.csv", 's,b,a\n,,\n"","",""\n')
        rows = self.query_rows(create_table(columns, "t.csv") + "SELECT * FROM t")
        self.assertEqual(rows, [{"s": None, "b": None, "a": None}, {"s": "", "b": "", "a": []}])

    def test_a_null_that_reads_back_as_empty_gives_one_notice_for_each_column(self):
        insert = "INSERT INTO t VALUES (NULL, 'x', NULL, NULL, 1), (NULL, 'y', NULL, NULL, 2)"
        for options, expected in (({}, ["s", "a"]), ({"csv.null-literal": ""}, []), ({"csv.header": "present"}, [])):
            table = create_table("s STRING, full_name STRING, n INT, a ARRAY<INT>, p INT", "out", options)
            stderr = self.run_sql(table.replace(" WITH", " PARTITIONED BY (p) WITH") + insert).stderr
            self.assertEqual(re.findall(r"a NULL in column '(\w+)' .* set 'csv.null-literal'", stderr), expected)

    def test_raw_bytes(self):
        self.check_round_trip("b BYTES", ["(X'61ff0d00')", "(CAST('QUJD' AS BYTES))"], {"format": "raw"})

    def test_values_that_would_not_read_back_are_rejected(self):
        unquoted = {"csv.disable-quote-character": "true", "csv.null-literal": "-"}
        cases = [
            ("STRING", "'a\nb'", {"format": "raw"}, "has a line break"),
            ("STRING", "CAST(NULL AS STRING)", {"format": "raw"}, "cannot hold a null value"),
            ("STRING", "'-'", unquoted, "'csv.disable-quote-character'"),
            ("STRING", "''", unquoted, "an empty row of one column"),
            ("MAP<INT, INT>", "MAP[CAST(NULL AS INT), 1]", {}, "NULL key"),
        ]
        for sql_type, value, options, message in cases:
            with self.subTest(value):
                script = f"{create_table(f'v {sql_type}', 'out', options)} INSERT INTO t SELECT {value}"
                self.assertIn(message, self.run_sql(script, status=1).stderr)


class Reading(CommandTestCase):
    COLUMNS = "id INT, name STRING, city STRING"
    PROJECTIONS = ("*", "name", "name, city", "1 AS one")

    def select(self, text, projection="*", options=None, status=0):
        self.write_file("t.csv", text)
        script = f"{create_table(self.COLUMNS, 't.csv', options)} SELECT {projection} FROM t"
        return self.run_sql(script, "--format", "csv", status=status)

    def test_every_projection_rejects_a_wrong_header(self):
        for header in ["user_id,town,name", "a,b,c", "id,name,town"]:
            for projection in self.PROJECTIONS:
                with self.subTest(header=header, projection=projection):
                    self.assertIn("header", self.select(f"{header}\n1,Rome,Ann\n", projection, status=1).stderr)

    def test_every_projection_skips_a_title_and_counts_a_repeated_header(self):
        text = "Users,June,2026\nid,name,city\n1,Ann,Rome\nid,name,city\n2,Bo,Oslo\n"
        for options in [{}, {"csv.ignore-parse-errors": "true"}]:
            for projection in self.PROJECTIONS:
                with self.subTest(options=options, projection=projection):
                    result = self.select(text, projection, options)
                    self.assertEqual(len(result.stdout.splitlines()), 3)
                    self.assertRegex(result.stderr, r"\b2 .*malformed")
                    self.assertIn("skipped 1 line above the header as a title, starting with 'Users,", result.stderr)

    def test_only_text_in_the_first_column_passes_for_a_padded_title(self):
        for rows in ("1,,\n2,,\n", ",Ann,\n"):
            self.assertIn("could be a title or data", self.select(rows + "id,name,city\n", status=1).stderr)
        for name in ("a", "b"):
            self.write_file(f"in/{name}.csv", "Users,\n,\nname,id\nAnn,1\n")
        result = self.run_sql(create_table("name STRING, id INT", "in") + "SELECT id FROM t", "--format", "csv")
        self.assertEqual(result.stdout, "id\n1\n1\n")
        self.assertEqual(result.stderr.count("skipped 2 lines above the header"), 1)
        self.assertRegex(result.stderr, r"\b4 .*malformed")

    def test_rows_above_a_required_header_are_reported(self):
        result = self.select("1,a,b\n2,c,d\nid,name,city\n3,e,f\n", "id", {"csv.header": "present"})
        self.assertEqual(result.stdout, "id\n3\n")
        self.assertIn("skipped 2 lines above the header", result.stderr)

    def test_an_invalid_first_line_is_a_bad_record_whichever_fields_are_read(self):
        cases = [
            ("id INT, name STRING, d DATE", "user,nom,day\n1,a,01/02/2024\n", "name"),
            ("r ROW<a STRING, b INT>, s STRING", "x;y,z\nq;1,w\n", "r.a"),
        ]
        for columns, text, projection in cases:
            with self.subTest(projection):
                self.write_file("t.csv", text)
                result = self.run_sql(create_table(columns, "t.csv") + f"SELECT {projection} FROM t", status=1)
                self.assertIn("if it is data, set the option 'csv.header' to absent", result.stderr)

    def test_a_header_cell_fills_one_column(self):
        cases = [
            ("m STRING, `M` STRING", "M", "the header has no column 'm'"),
            ("user_id STRING, userId STRING", "USERID", "matches both columns 'user_id' and 'userId'"),
        ]
        for columns, header, message in cases:
            self.write_file("t.csv", f"{header},x\nupper,1\n")
            script = create_table(columns + ", x INT", "t.csv") + "SELECT * FROM t"
            self.assertIn(message, self.run_sql(script, status=1).stderr)

    def test_ignoring_errors_pads_short_rows_and_skips_long_ones(self):
        result = self.select("x,Ann,Rome\n2,Bo\n3,a,b,c\n", options={"csv.ignore-parse-errors": "true"})
        self.assertEqual(result.stdout, "id,name,city\n,Ann,Rome\n2,Bo,\n")
        self.assertIn("'csv.ignore-parse-errors' reads the missing cells of a row as NULL", result.stderr)
        self.assertRegex(result.stderr, r"\b1 .*malformed")

    def test_messages_name_sql_options(self):
        cases = [
            ("1;Ann;Rome\n", {}, "set the option 'csv.field-delimiter'"),
            ("1,Ann,Rome\n", {"csv.header": "present"}, "set the option 'csv.header' to absent"),
            ("", {"csv.field-delimiter": '"'}, "'csv.field-delimiter' must differ from its 'csv.quote-character'"),
            ("", {"csv.null-literal": "a,b"}, "'csv.null-literal' must be valid as an unquoted cell"),
        ]
        for text, options, message in cases:
            with self.subTest(message):
                self.assertIn(message, self.select(text, options=options, status=1).stderr)

    def test_raw_options(self):
        self.write_file("t.txt", "é\n")
        options = {"format": "raw", "raw.charset": "utf-8", "raw.endianness": "little-endian"}
        self.assertEqual(self.query_rows(create_table("s STRING", "t.txt", options) + "SELECT s FROM t"), [{"s": "é"}])
        script = create_table("s STRING", "t.txt", options | {"raw.charset": "UTF-16"})
        self.assertIn("'raw.charset' must be UTF-8", self.run_sql(script, status=1).stderr)


if __name__ == "__main__":
    unittest.main()
