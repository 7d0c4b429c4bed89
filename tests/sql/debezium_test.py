"""The debezium-json format: events, envelopes, encodings, metadata and bad events."""

import base64
import json
import shutil
import socket
import threading
import unittest
from pathlib import Path

from weir_command import TIMEOUT_SECONDS, CommandTestCase, apply_changelog, parse_rows

PLACEHOLDER = "__debezium_unavailable_value"
PRIMARY_KEY = ", PRIMARY KEY (id) NOT ENFORCED"
SOURCE = {"db": "shop", "schema": "public", "table": "orders", "ts_ms": 1767225600123, "lsn": 7}


def make_event(op, before=None, after=None):
    return {"before": before, "after": after, "source": SOURCE, "op": op, "ts_ms": 1767225601000}


def wrap_in_envelope(event, **field_schemas):
    fields = [{**schema, "field": name} for name, schema in field_schemas.items()]
    images = [{"type": "struct", "fields": fields, "field": name} for name in ("before", "after")]
    return {"schema": {"type": "struct", "fields": images}, "payload": event}


def make_decimal_schema(scale):
    return {"type": "bytes", "name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": str(scale)}}


def encode_unscaled(number):
    return base64.b64encode(number.to_bytes(number.bit_length() // 8 + 1, "big", signed=True)).decode()


def format_lines(events):
    return "".join(json.dumps(event) + "\n" for event in events)


class DebeziumTestCase(CommandTestCase):
    def make_script(self, columns, events, options="", query="SELECT * FROM t"):
        self.write_file("events.json", format_lines(events))
        return f"""CREATE TABLE t ({columns})
            WITH ('connector' = 'filesystem', 'path' = 'events.json', 'format' = 'debezium-json' {options}); {query}"""

    def read_changes(self, *arguments, **keywords):
        return [tuple(row.values()) for row in self.query_rows(self.make_script(*arguments, **keywords), "--changelog")]

    def read_table(self, *arguments, **keywords):
        return sorted(apply_changelog(self.query_rows(self.make_script(*arguments, **keywords))).elements())

    def assert_error(self, script, *expected_parts):
        message = self.run_sql(script, status=1).stderr
        for part in expected_parts:
            self.assertIn(part, message)


class Events(DebeziumTestCase):
    def test_envelopes_and_bare_events_mix_and_only_row_changes_count(self):
        events = [
            make_event("r", after={"id": 1}),
            wrap_in_envelope(make_event("c", after={"id": 2})),
            {"op": "m", "message": {"prefix": "p", "content": "AA=="}},
            wrap_in_envelope(make_event("u", {"id": 1}, {"id": 3})),
            make_event("d", {"id": 2}),
            None,
            {"schema": None, "payload": None},
        ]
        for options in ("", ", 'debezium-json.schema-include' = 'true'"):
            changes = self.read_changes("id INT", events, options)
            self.assertEqual(changes, [("+I", 1), ("+I", 2), ("-U", 1), ("+U", 3), ("-D", 2)])

    def test_a_changed_key_is_a_deletion_and_an_insertion(self):
        events = [make_event("c", after={"id": 1, "n": 5}), make_event("u", {"id": 1, "n": 5}, {"id": 2, "n": 5})]
        changes = self.read_changes("id INT, n INT" + PRIMARY_KEY, events)
        self.assertEqual(changes, [("+I", 1, 5), ("-D", 1, 5), ("+I", 2, 5)])

    def test_a_bad_event_has_its_position_and_a_remedy(self):
        for key, event, expected_parts in (
            ("", make_event("u", after={"id": 1}), ("no 'before'", "PRIMARY KEY", "REPLICA IDENTITY FULL")),
            (PRIMARY_KEY, make_event("d"), ("no 'before'", "REPLICA IDENTITY")),
            (PRIMARY_KEY, make_event("d", {"id": None}), ("field 'id' of 'before'", "PRIMARY KEY")),
            ("", make_event("c"), ("no 'after'",)),
            ("", make_event("c", after={"id": "x"}), ("field 'id' of 'after': 'x' is not an integer",)),
            ("", make_event("x"), ("not 'x'",)),
            ("", {"id": 1}, ("no 'op'", "'json'")),
        ):
            with self.subTest(event=event):
                script = self.make_script("id INT" + key, [make_event("c", after={"id": 1}), event])
                self.assert_error(script, "events.json, line 2", *expected_parts)

    def test_a_dead_letter_has_the_event_and_its_line(self):
        events = [make_event("c", after={"id": 1}), make_event("u", after={"id": 2}), make_event("c", after={"id": 3})]
        self.assertEqual(self.read_table("id INT", events, ", 'source.dead-letter-file' = 'dead'"), [(1,), (3,)])
        [letter] = parse_rows((self.directory / "dead").read_text())
        self.assertEqual((letter["line"], json.loads(letter["text"])), (2, events[1]))

    def test_only_its_own_option_skips_a_truncate_event(self):
        events = [make_event("c", after={"id": 1}), make_event("x"), make_event("t"), make_event("c", after={"id": 2})]
        ignore_errors = ", 'debezium-json.ignore-parse-errors' = 'true'"
        for options in (ignore_errors, ", 'source.dead-letter-file' = 'dead'"):
            script = self.make_script("id INT", events, options)
            self.assert_error(script, "line 3", "truncate", "'debezium-json.skip-truncate-events'")
        script = self.make_script("id INT", events, ignore_errors + ", 'debezium-json.skip-truncate-events' = 'true'")
        result = self.run_sql(script)
        self.assertEqual(result.stdout, "op,id\n+I,1\n+I,2\n")
        self.assertIn("2 malformed", result.stderr)

    def test_a_socket_gives_changes_metadata_and_positions(self):
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        server.settimeout(TIMEOUT_SECONDS)

        def serve_events(events):
            with server.accept()[0] as connection:
                connection.sendall(format_lines(events).encode())

        script = f"""CREATE TABLE t (id INT, origin STRING METADATA FROM 'source.table' VIRTUAL)
            WITH ('connector' = 'socket', 'hostname' = '127.0.0.1', 'port' = '{server.getsockname()[1]}',
                  'until-closed' = 'true', 'format' = 'debezium-json', 'debezium-json.ignore-parse-errors' = 'true');
            SELECT * FROM t"""
        insertion = wrap_in_envelope(make_event("c", after={"id": 1}))
        threading.Thread(target=serve_events, args=([insertion],)).start()
        self.assertEqual(self.run_sql(script).stdout, "op,id,origin\n+I,1,orders\n")
        threading.Thread(target=serve_events, args=([insertion, make_event("t")],)).start()
        self.assert_error(script, "line 2", "truncate")


class Encodings(DebeziumTestCase):
    def read_value(self, sql_type, value, schema=None, options=""):
        event = make_event("c", after={"v": value})
        events = [wrap_in_envelope(event, v=schema) if schema else event]
        return self.read_table(f"v {sql_type}", events, options, "SELECT CAST(v AS STRING) FROM t")[0][0]

    def test_the_schema_gives_the_unit_of_a_time(self):
        debezium, connect = "io.debezium.time.", "org.apache.kafka.connect.data."
        for sql_type, name, value, expected in (
            ("DATE", debezium + "Date", -365, "1969-01-01"),
            ("DATE", connect + "Date", 20454, "2026-01-01"),
            ("DATE", debezium + "IsoDate", "2026-01-01Z", "2026-01-01"),
            ("TIME(3)", debezium + "Time", 33_300_250, "09:15:00.250"),
            ("TIME(3)", debezium + "MicroTime", 33_300_250_000, "09:15:00.250"),
            ("TIME(3)", debezium + "NanoTime", 33_300_250_000_000, "09:15:00.250"),
            ("TIME(3)", debezium + "ZonedTime", "09:15:00.25Z", "09:15:00.250"),
            ("TIMESTAMP(6)", debezium + "Timestamp", 1767225600123, "2026-01-01 00:00:00.123000"),
            ("TIMESTAMP(3)", connect + "Timestamp", -1, "1969-12-31 23:59:59.999"),
            ("TIMESTAMP(3)", debezium + "MicroTimestamp", 1767225600123456, "2026-01-01 00:00:00.123"),
            ("TIMESTAMP(9)", debezium + "NanoTimestamp", 1767225600123456789, "2026-01-01 00:00:00.123456789"),
            ("TIMESTAMP(3)", debezium + "ZonedTimestamp", "2026-01-01T00:00:00.5Z", "2026-01-01 00:00:00.500"),
            ("BIGINT", debezium + "MicroTimestamp", 1767225600123456, "1767225600123456"),
        ):
            with self.subTest(name=name, sql_type=sql_type):
                self.assertEqual(self.read_value(sql_type, value, {"name": name}), expected)

    def test_the_schema_gives_the_scale_of_a_decimal(self):
        for sql_type, unscaled, scale, expected in (
            ("DECIMAL(10, 3)", 1999, 2, "19.990"),
            ("DECIMAL(10, 2)", -5, 2, "-0.05"),
            ("DECIMAL(10, 0)", 12, -2, "1200"),
            ("DECIMAL(38, 0)", 1 - 10**38, 0, "-" + "9" * 38),
            ("DECIMAL(10, 2)", 15 * 10**49, 50, "1.50"),
            ("DOUBLE", 128, 1, "12.8"),
            ("BIGINT", 2**40, 0, str(2**40)),
            # Its Base64 is "1234".
            ("DECIMAL(10, 0)", -2658824, 0, "-2658824"),
        ):
            with self.subTest(expected=expected):
                text = self.read_value(sql_type, encode_unscaled(unscaled), make_decimal_schema(scale))
                self.assertEqual(text, expected)

    def test_array_elements_have_encodings(self):
        schema = {"type": "array", "items": make_decimal_schema(1)}
        self.assertEqual(self.read_value("ARRAY<DECIMAL(3, 1)>", [encode_unscaled(15), None], schema), "[1.5, NULL]")

    def test_each_event_is_read_by_its_own_schema(self):
        event = make_event("c", after={"v": encode_unscaled(1500)})
        events = [wrap_in_envelope(event, v=make_decimal_schema(scale)) for scale in (2, 3, 2)]
        self.assertEqual(self.read_changes("v DOUBLE", events), [("+I", 15), ("+I", 1.5), ("+I", 15)])

    def test_unambiguous_encodings_need_no_schema(self):
        self.assertEqual(self.read_value("DATE", 20454), "2026-01-01")
        for value in (19.99, "19.99", {"scale": 2, "value": encode_unscaled(1999)}):
            self.assertEqual(self.read_value("DECIMAL(10, 2)", value), "19.99")

    def test_ambiguous_encodings_need_the_schema_or_an_option(self):
        option = "'debezium-json.encoding-from-column-type'"
        for sql_type, value, expected in (
            ("DECIMAL(10, 2)", encode_unscaled(1999), "19.99"),
            ("TIMESTAMP(3)", 1767225600123, "2026-01-01 00:00:00.123"),
            ("TIMESTAMP(6)", 1767225600123456, "2026-01-01 00:00:00.123456"),
            ("TIME(3)", 33_300_125, "09:15:00.125"),
        ):
            with self.subTest(sql_type=sql_type):
                script = self.make_script(f"v {sql_type}", [make_event("c", after={"v": value})])
                self.assert_error(script, "line 1", "field 'v'", "schemas.enable", option)
                self.assertEqual(self.read_value(sql_type, value, options=f", {option} = 'true'"), expected)

    def test_infinity_is_no_timestamp(self):
        event = make_event("c", after={"v": 9223372036825200000})
        script = self.make_script(
            "v TIMESTAMP", [wrap_in_envelope(event, v={"name": "io.debezium.time.MicroTimestamp"})]
        )
        self.assert_error(script, "line 1", "field 'v'", "infinity")


class Placeholders(DebeziumTestCase):
    BASE64_PLACEHOLDER = base64.b64encode(PLACEHOLDER.encode()).decode()
    # The column's type, a value and its placeholder.
    FORMS = (
        ("STRING", "text", PLACEHOLDER),
        ("BYTES", "AP8=", BASE64_PLACEHOLDER),
        ("ARRAY<STRING>", ["a"], [PLACEHOLDER]),
        ("ARRAY<STRING>", ["a"], ["b68a35a7-17ad-35b3-af2a-ae46edb4545a"]),
        ("ARRAY<BYTES>", ["AP8="], [BASE64_PLACEHOLDER]),
        ("ARRAY<INT>", [1, 2], list(PLACEHOLDER.encode())),
        ("MAP<STRING, STRING>", {"a": "b"}, {PLACEHOLDER: PLACEHOLDER}),
        ("ROW<a INT>", {"a": 1}, PLACEHOLDER),
    )

    def test_the_before_image_fills_a_placeholder(self):
        for sql_type, value, placeholder in self.FORMS:
            with self.subTest(placeholder=placeholder):
                old_row = {"n": 1, "v": value}
                events = [make_event("c", after=old_row), make_event("u", old_row, {"n": 2, "v": placeholder})]
                self.assertEqual(self.read_changes(f"n INT, v {sql_type}", events)[-1], ("+U", 2, value))

    def test_a_placeholder_that_nothing_can_fill_is_a_bad_record(self):
        events = [make_event("u", {"id": 1}, {"id": 1, "v": PLACEHOLDER})]
        self.assert_error(
            self.make_script("id INT, v STRING", events), "line 1", "field 'v'", "PRIMARY KEY", "REPLICA IDENTITY FULL"
        )
        self.assert_error(
            self.make_script("id INT, v ROW<a INT>" + PRIMARY_KEY, events), "field 'v'", "REPLICA IDENTITY FULL"
        )


class Metadata(DebeziumTestCase):
    def test_the_columns_have_flinks_names(self):
        columns = """id INT,
            envelope STRING METADATA FROM 'value.schema' VIRTUAL,
            ingested TIMESTAMP(3) METADATA FROM 'value.ingestion-timestamp' VIRTUAL,
            changed TIMESTAMP_LTZ(3) METADATA FROM 'value.source.timestamp' VIRTUAL,
            db STRING METADATA FROM 'value.source.database' VIRTUAL,
            `source.schema` STRING METADATA VIRTUAL,
            origin STRING METADATA FROM 'value.source.table' VIRTUAL,
            properties MAP<STRING, STRING> METADATA FROM 'value.source.properties' VIRTUAL,
            `file.name` STRING METADATA VIRTUAL"""
        events = [{"schema": {"type": "struct"}, "payload": make_event("c", after={"id": 1, "db": "no"})}]
        script = "SET 'table.local-time-zone' = 'Asia/Tokyo';" + self.make_script(columns, events)
        [row] = self.query_rows(script)
        expected = ["+I", 1, '{"type":"struct"}', "2026-01-01 09:00:01.000", "2026-01-01 09:00:00.123"]
        expected += ["shop", "public", "orders", {key: str(value) for key, value in SOURCE.items()}, "events.json"]
        self.assertEqual(list(row.values()), expected)

    def test_an_unknown_key_lists_the_known_ones(self):
        self.assert_error(self.make_script("id INT, lsn BIGINT METADATA", []), "'lsn'", "value.source.properties")

    def test_messages_name_the_options_of_the_format(self):
        script = self.make_script("id INT", [], ", 'debezium-json.map-null-key.mode' = 'keep'")
        self.assert_error(script, "the option 'debezium-json.map-null-key.mode' must be")


class Version1Checkpoints(DebeziumTestCase):
    """Release 0.1.0 took each checkpoint after the first two events. It had an operator behind the source for them."""

    ROWS = [{"id": i, "amount": 10**i, "ts": f"2026-01-01 00:00:0{i}"} for i in range(3)]
    EVENTS = [make_event("c", after=row) for row in ROWS] + [make_event("d", ROWS[0])]
    COLUMNS = "id INT, amount INT, ts TIMESTAMP(3)"

    def resume_job(self, name, script):
        shutil.copytree(Path(__file__).parent / "fixtures" / "debezium-version-1" / name, self.directory / name)
        result = self.run_sql(script, "--checkpoint-dir", name, "--format", "json")
        self.assertIn("resum", result.stderr)
        return parse_rows(result.stdout)

    def test_an_aggregate_resumes(self):
        script = self.make_script(self.COLUMNS, self.EVENTS, query="SELECT SUM(amount) AS total FROM t")
        rows = self.resume_job("aggregate", script)
        self.assertEqual((rows[0], rows[-1]), ({"_op": "-U", "total": 11}, {"_op": "+U", "total": 110}))

    def test_a_window_over_envelopes_resumes(self):
        script = self.make_script(
            self.COLUMNS + ", WATERMARK FOR ts AS ts",
            [{"schema": {}, "payload": event} for event in self.EVENTS],
            ", 'debezium-json.schema-include' = 'true'",
            """SELECT SUM(amount) AS total FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
               GROUP BY window_start, window_end""",
        )
        self.assertEqual(self.resume_job("window", script), [{"total": 110}])


if __name__ == "__main__":
    unittest.main()
