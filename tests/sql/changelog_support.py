"""Writes Debezium changelogs, and applies what the print connector shows of an upsert table."""

import json
import re

TOAST = "__debezium_unavailable_value"
PRINTED_CHANGE = re.compile(r"([+-][IUD])\[(.*)\]")


def format_events(events):
    """Each event is (op, before, after), and may have further members of the envelope after those."""
    return "".join(
        json.dumps({"before": before, "after": after, "op": op, **(extra[0] if extra else {})}) + "\n"
        for op, before, after, *extra in events
    )


def define_changelog(name, columns, key="id", options=""):
    primary_key = f", PRIMARY KEY ({key}) NOT ENFORCED" if key else ""
    return f"""CREATE TABLE {name} ({columns}{primary_key})
        WITH ('connector' = 'filesystem', 'path' = '{name}.json', 'format' = 'debezium-json'{options});"""


def define_upsert_sink(columns, key):
    return f"CREATE TABLE sink ({columns}, PRIMARY KEY ({key}) NOT ENFORCED) WITH ('connector' = 'print');"


def parse_printed_changes(output):
    matches = (PRINTED_CHANGE.fullmatch(line) for line in output.splitlines())
    return [(match[1], tuple(match[2].split(", "))) for match in matches]


def apply_upserts(output, key_width=1, initial_rows=()):
    """Returns the sorted rows, as text, of a table whose key is its first columns."""
    table = {row[:key_width]: row for row in initial_rows}
    for kind, row in parse_printed_changes(output):
        if kind == "-U":
            raise AssertionError(f"an upsert sink received -U for {row}")
        if kind == "-D":
            table.pop(row[:key_width], None)
        else:
            table[row[:key_width]] = row
    return sorted(table.values())
