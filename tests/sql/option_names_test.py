"""Tests that errors name options as the WITH clause spells them, and never as the C++ API does."""

import socket
import subprocess
import unittest

from weir_command import TIMEOUT_SECONDS, CommandTestCase

CPP_NAMES = r"\w\(\)|std::|weir::|max_record_bytes|epoch_unit|on_bad_record|on_rejected|option [a-z]"
LONG_LINE = "1," + "0" * 100 + ",\n"


def make_query(options):
    return f"CREATE TABLE t (a INT, b INT, ts TIMESTAMP(3)) WITH ({options}); SELECT * FROM t"


class OptionNamesTest(CommandTestCase):
    def assert_names_option(self, message, key):
        self.assertIn(key, message)
        self.assertNotRegex(message, CPP_NAMES)

    def test_errors_of_files(self):
        for format_name, content, options, expected in (
            ("csv", LONG_LINE, ", 'max-record-bytes' = '50'", "'max-record-bytes'"),
            ("csv", "1,2,\n", ", 'max-record-bytes' = '0'", "'max-record-bytes'"),
            ("csv", "1,2,\n".encode("utf-16"), "", "'encoding'"),
            ("json", b'{"a": 1, "other": "\xe9"}\n', "", "'encoding'"),
            ("csv", "1,2,\n", ", 'csv.header' = 'present'", "'csv.header'"),
            ("csv", "1;2;\n", ", 'csv.field-delimiter' = ','", "'csv.field-delimiter'"),
            ("csv", "1,2,yesterday\n", "", "'yesterday'"),
        ):
            with self.subTest(content=content, options=options):
                self.write_file("input", content)
                query = make_query(f"'connector' = 'filesystem', 'path' = 'input', 'format' = '{format_name}'{options}")
                self.assert_names_option(self.run_sql(query, status=1).stderr, expected)

    def test_a_long_record_from_a_socket(self):
        with socket.create_server(("127.0.0.1", 0)) as server:
            server.settimeout(TIMEOUT_SECONDS)
            query = make_query(
                f"""'connector' = 'socket', 'hostname' = '127.0.0.1', 'port' = '{server.getsockname()[1]}',
                'format' = 'csv', 'until-closed' = 'true', 'max-record-bytes' = '50'"""
            )
            process = self.start_sql(query, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
            with server.accept()[0] as connection:
                connection.sendall(LONG_LINE.encode())
            self.assert_names_option(process.communicate(timeout=TIMEOUT_SECONDS)[1], "'max-record-bytes'")


if __name__ == "__main__":
    unittest.main()
