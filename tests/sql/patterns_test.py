"""Regular expressions, date patterns and JSON paths. The expected values are those of Java 17 and Flink."""

import datetime
import json
import unittest

from weir_command import CommandTestCase


def quote(text):
    return "'" + text.replace("'", "''") + "'"


class FunctionTestCase(CommandTestCase):
    def check_columns(self, expression, cases, header=""):
        """Each case has the STRING arguments a, b, ... of `expression`, and then its expected value."""
        names = "abc"[: len(cases[0]) - 1]
        self.write_file(
            "cases.json", "".join(json.dumps(dict(zip(names, case[:-1], strict=True))) + "\n" for case in cases)
        )
        rows = self.query_rows(f"""{header}
            CREATE TABLE cases ({", ".join(name + " STRING" for name in names)})
            WITH ('connector' = 'filesystem', 'path' = 'cases.json', 'format' = 'json');
            SELECT {expression} AS v FROM cases""")
        self.assertEqual([(*case[:-1], row["v"]) for case, row in zip(cases, rows, strict=True)], cases)

    def check_expressions(self, cases, header=""):
        columns = ", ".join(f"CAST({expression} AS STRING) AS c{i}" for i, expression in enumerate(cases))
        [row] = self.query_rows(f"{header} SELECT {columns}")
        self.assertEqual(dict(zip(cases, row.values(), strict=True)), cases)

    def check_rejected(self, function, cases):
        for pattern, message in cases.items():
            with self.subTest(pattern):
                self.assertIn(message, self.run_sql(f"SELECT {function}('x', {quote(pattern)})", status=1).stderr)


class RegularExpressions(FunctionTestCase):
    def check_matches(self, cases):
        self.check_columns("REGEXP_REPLACE(a, b, '<$0>')", cases)

    def test_classes(self):
        self.check_matches(
            [
                ("audio", "[a-z&&[^aeiou]]", "au<d>io"),
                ("amz]", "[a-c[x-z]]", "<a>m<z>]"),
                ("abc", "[^a[b]]", "ab<c>"),
                ("aB1_", r"[\w&&\D&&[^\p{Lu}]]", "<a>B1<_>"),
                ("]-a", "[]-]", "<]><->a"),
                ("\x0b\xa0", r"\s", "<\x0b>\xa0"),
                ("\n\xa0", r"\h", "\n<\xa0>"),
                ("\n\x0b", r"\v", "<\n><\x0b>"),
                ("aλé", r"\p{IsGreek}|\p{Alpha}", "<a><λ>é"),
                ("é😀!\x01", r"\u00e9\ud83d\ude00\041\cA", "<é😀!\x01>"),
                ("a.b axb", r"\Qa.\Eb", "<a.b> axb"),
            ]
        )

    def test_flags(self):
        self.check_matches(
            [
                ("café", r"\w+", "<caf>é"),
                ("café ٣", r"(?U)\w+", "<café> <٣>"),
                ("aa", "(?U)a+", "<aa>"),
                ("Éé", "(?i)é", "É<é>"),
                ("Éé", "(?iu)é", "<É><é>"),
                ("K\u212a", "b|(?i:k)", "<K>\u212a"),
                ("aA", "a|[aA]", "<a><A>"),
                ("AB Ab", "((?i)a)b", "AB <Ab>"),
                ("ab", "(?x) a # first\n b", "<ab>"),
                ("a\r\u2028", ".", "<a>\r\u2028"),
                ("\r\n", "(?d).", "<\r>\n"),
                ("\r\n", "(?s).", "<\r><\n>"),
            ]
        )

    def test_anchors_and_boundaries(self):
        self.check_matches(
            [
                ("a\n", "a$", "<a>\n"),
                ("a\r\n", "$", "a<>\r\n<>"),
                ("a\n\n", r"a\Z", "a\n\n"),
                ("a\n", r"a\z", "a\n"),
                ("a\rb\r\n", "(?m)^", "<>a\r<>b\r\n"),
                ("a\r\nb", "(?m)$", "a<>\r\nb<>"),
                ("a\n", "(?m)^", "<>a\n"),
                ("naïve e\u0301x", r"\b", "<>naïve<> <>e\u0301x<>"),
                ("aaba", r"\Ga", "<a><a>ba"),
                ("a\r\nb\n\n", r"\R{2}", "a\r\nb<\n\n>"),
            ]
        )

    def test_backtracking_constructs(self):
        self.check_matches(
            [
                ("id=42 n=7", r"(?<=id=)\d+", "id=<42> n=7"),
                ("a1 bcd2 3", r"(?<=[a-z]{1,3})\d", "a<1> bcd<2> 3"),
                ("ab cb b", "(?<!(?:a|c ?))b", "ab cb <b>"),
                ("1234567", r"(?<=\d)(?=(\d{3})+$)", "1<>234<>567"),
                ("the the end", r"(?<word>\w+) \k<word>", "<the the> end"),
                ("aA éÉ", r"(?i)(\S)\1", "<aA> éÉ"),
                ("aa", r"(a)\2", "aa"),
                ("aaa", "a++a", "aaa"),
                ("abc", "(?>a|ab)c", "abc"),
                ("a" * 1001, "a{1001}", "<" + "a" * 1001 + ">"),
                ("é" * 40, r"(?=é)(?:\p{L}\p{L}){20}", "<" + "é" * 40 + ">"),
            ]
        )

    def test_replacements_and_separators(self):
        self.check_expressions(
            {
                "REGEXP_REPLACE('ab', '(?<x>a)', '${x}${y}$10')": "a${y}a0b",
                "REGEXP_REPLACE('abcdefghij', '(.)(.)(.)(.)(.)(.)(.)(.)(.)(.)', '$10')": "j",
                r"REGEXP_REPLACE('a/b', '/', '\')": "a\\b",
                "REGEXP_EXTRACT('xaab', '(?<=(a|xaa))b', 1)": "a",
                r"REGEXP_EXTRACT('id 42', '(?P<user_id>\d+)', 1)": "42",
                "STR_TO_MAP('A=1B=2', '(?=[A-Z])', '=')": "{A=1, B=2}",
            }
        )

    def test_unsupported_constructs_are_rejected_by_name(self):
        self.check_rejected(
            "REGEXP",
            {
                "(?<=a+)b": "look-behind without a maximum length",
                "[[:alpha:]]": "POSIX class '[:alpha:]'",
                "(?P<n>a)(?P=n)": r"'\k<name>'",
                r"\p{Greek}": r"'\p{IsGreek}'",
                "(?c)a": "canonical equivalence",
                "[a&&]": "'&&'",
                r"\y": r"invalid escape '\y'",
                "(" * 200: "more than 100 deep",
            },
        )

    def test_only_backtracking_has_a_step_limit(self):
        text = "REPEAT('a', 60) || '!'"
        self.check_expressions({f"REGEXP({text}, '^(a|aa)+$')": "FALSE"})
        result = self.run_sql(rf"SELECT REGEXP({text}, '^(a|aa)+\1$')", status=1)
        self.assertIn("exceeds the limit of 10000000 backtracking steps", result.stderr)


class DatePatterns(FunctionTestCase):
    def test_two_digit_years(self):
        year = datetime.datetime.now(datetime.UTC).year
        cases = [(f"{each % 100:02}", "yy", f"{each}-01-01") for each in (year - 78, year, year + 18)]
        self.check_columns("TO_DATE(a, b)", cases)
        self.check_expressions({"TO_TIMESTAMP('99', 'yy')": "2099-01-01 00:00:00.000"})

    def test_simple_date_format_parsing(self):
        self.check_columns(
            "FROM_UNIXTIME(UNIX_TIMESTAMP(a, b))",
            [
                ("2025-W01-1", "YYYY-'W'ww-u", "2024-12-30 00:00:00"),
                ("2024 10", "yyyy ww", "2024-03-03 00:00:00"),
                ("2024-11 4 Thu", "yyyy-MM F EEE", "2024-11-28 00:00:00"),
                ("2024-03 2 Mon", "yyyy-MM W EEE", "2024-03-04 00:00:00"),
                ("2023 60", "yyyy ww", None),
                ("2024 07.123456", "yyyy ss.SSSSSS", "2024-01-01 00:00:07"),
                ("1/3/2024 and more", "dd/MM/yy", "2024-03-01 00:00:00"),
                ("MARCH 2024", "MMM yyyy", "2024-03-01 00:00:00"),
                ("[2024]", "[yyyy]", "2024-01-01 00:00:00"),
                ("2024 13:05", "yyyy hh:mm", "2024-01-01 13:05:00"),
                ("2024 01:05 PM", "yyyy HH:mm a", "2024-01-01 01:05:00"),
                ("2024 24:00", "yyyy HH:mm", "2024-01-02 00:00:00"),
                ("2024 GMT+2:00", "yyyy Z", "2023-12-31 22:00:00"),
                ("2024 PST", "yyyy Z", "2024-01-01 08:00:00"),
            ],
        )

    def test_date_time_formatter_parsing(self):
        self.check_columns(
            "TO_TIMESTAMP(a, b)",
            [
                ("2025-01-2", "YYYY-ww-e", "2024-12-30 00:00:00.000"),
                ("1/3/2024", "dd/MM/yyyy", None),
                ("2024 10:05", "yyyy hh:mm", "2024-01-01 10:05:00.000"),
                ("2024 12:05", "yyyy hh:mm", "2024-01-01 12:05:00.000"),
                ("2024 13:05", "yyyy KK:mm", "2024-01-01 13:05:00.000"),
                ("2024 12:05 AM", "yyyy hh:mm a", "2024-01-01 00:05:00.000"),
                ("10324", "dMMyy", "2024-03-01 00:00:00.000"),
                ("MAR 2024", "MMM yyyy", None),
                ("Fri 01.03.2024", "EEE dd.MM.yyyy", "2024-03-01 00:00:00.000"),
                ("Sat 01.03.2024", "EEE dd.MM.yyyy", None),
                ("2024", "yyyy[/MM[/dd]]", "2024-01-01 00:00:00.000"),
                ("2024/03", "yyyy[/MM[/dd]]", "2024-03-01 00:00:00.000"),
                ("2024 3723004", "yyyy A", "2024-01-01 01:02:03.004"),
                ("2024 1 24:00", "yyyy D HH:mm", "2024-01-02 00:00:00.000"),
                ("2024-3-1 1:2:3", "dd/MM/yyyy", "2024-03-01 01:02:03.000"),
            ],
        )

    def test_formatting(self):
        zone = "SET 'table.local-time-zone' = 'Asia/Kolkata';"
        self.check_expressions(
            {
                "DATE_FORMAT(TIMESTAMP '2024-12-30 00:00:00', 'YYYY-ww-e QQQQ GGGG MMMMM[ X]')": (
                    "2025-01-2 4th quarter Anno Domini D"
                ),
                "DATE_FORMAT(TO_TIMESTAMP_LTZ(0), 'X ZZZZ O')": "+0530 GMT+05:30 GMT+5:30",
                "DATE_FORMAT(TIMESTAMP '2024-12-30 00:00:00', 'F')": "5",
                "FROM_UNIXTIME(0, '[MMMMM] X ZZZZZ u')": "[January] +05 +0530 4",
            },
            zone,
        )

    def test_repeated_and_skipped_local_times(self):
        pattern = "'yyyy-MM-dd HH:mm:ss', 'Europe/Berlin'"
        self.check_expressions(
            {
                "CONVERT_TZ('2024-10-27 02:30:00', 'Europe/Berlin', 'UTC')": "2024-10-27 01:30:00",
                "CONVERT_TZ('2024-03-31 02:30:00', 'Europe/Berlin', 'UTC')": "2024-03-31 01:30:00",
                "UNIX_TIMESTAMP('2024-10-27 02:30:00')": "1729992600",
                f"EXTRACT(EPOCH FROM TO_TIMESTAMP_LTZ('2024-10-27 02:30:00', {pattern}))": "1729989000",
                "TO_DATE('2024-03-01 00:30 +0100', 'yyyy-MM-dd HH:mm Z')": "2024-02-29",
            },
            "SET 'table.local-time-zone' = 'Europe/Berlin';",
        )

    def test_fields_that_java_would_drop_are_rejected_by_name(self):
        self.check_rejected("TO_DATE", {"YYYY-MM-dd": "week-based year 'Y'", "yyyy z": "'z'"})
        self.check_rejected(
            "TO_TIMESTAMP",
            {"YYYY-ww": "day of the week 'e'", "ddd": "'ddd'", "#": "'#'"},
        )

    def test_epoch_precisions(self):
        self.check_expressions(
            {
                "TO_TIMESTAMP_LTZ(1767225600123456, 6)": "2026-01-01 00:00:00.123456",
                "TO_TIMESTAMP_LTZ(1767225600123456789, 9)": "2026-01-01 00:00:00.123456789",
                "TO_TIMESTAMP_LTZ(CAST(1767225600123456789 AS DECIMAL(20, 0)), 9)": "2026-01-01 00:00:00.123456789",
                "TO_TIMESTAMP_LTZ(-1, 6)": "1969-12-31 23:59:59.999999",
                "TO_TIMESTAMP_LTZ(15, 1)": "1970-01-01 00:00:01.500",
                "TO_TIMESTAMP_LTZ(1.5e6, 6)": "1970-01-01 00:00:01.500000",
                "TO_TIMESTAMP_LTZ(9000000000000000000, 6)": None,
            }
        )
        self.assertIn("got 10", self.run_sql("SELECT TO_TIMESTAMP_LTZ(1, 10)", status=1).stderr)


class JsonFunctions(FunctionTestCase):
    def test_boolean_defaults_are_spelled_as_in_json(self):
        self.check_expressions(
            {
                "JSON_VALUE('{}', 'lax $.a' DEFAULT FALSE ON EMPTY)": "false",
                "JSON_VALUE('{}', 'strict $.a' DEFAULT TRUE ON ERROR)": "true",
                "JSON_VALUE('{}', 'lax $.a' DEFAULT 'TRUE' ON EMPTY)": "TRUE",
            }
        )

    def test_lone_surrogates_are_read_and_raw_tabs_are_not(self):
        self.check_columns("JSON_VALUE(a, '$.k')", [(r'{"k": "x\ud800y"}', "x\ufffdy"), ('{"k": "x\ty"}', None)])

    def test_the_last_duplicate_key_wins(self):
        document = """'{"a": {"x": 1}, "b": 2, "a": {"x": 3}}'"""
        self.check_expressions(
            {
                f"JSON_VALUE({document}, '$.a.x')": "3",
                f"JSON_QUERY({document}, '$.*')": '[{"x":3},2]',
                f"JSON_QUERY({document}, '$..x')": "[3]",
                f"JSON_VALUE({document}, '$.length()')": "2",
            }
        )


if __name__ == "__main__":
    unittest.main()
