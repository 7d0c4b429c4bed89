"""Feeds imperfect changelogs through queries into an upsert sink, and compares with SQLite on the true tables.

WEIR_SEEDS sets the number of seeds, and WEIR_FIRST_SEED the first.
"""

import os
import random
import shutil
import signal
import sqlite3
import subprocess
import unittest

from changelog_support import TOAST, apply_upserts, define_changelog, define_upsert_sink, format_events
from weir_command import CommandTestCase, wait_until

COLUMNS = {"orders": "id INT, customer INT, amount INT, note STRING", "customers": "id INT, region INT, name STRING"}
TOP_ORDERS = """SELECT {} FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer ORDER BY amount DESC, id) AS n
    FROM orders) AS ranked WHERE n <= 2"""
# The sink's columns, how many of the first are its key, and the query.
QUERIES = [
    ("id INT, amount INT, note STRING", 1, "SELECT id, amount, note FROM orders WHERE amount > 30"),
    ("id INT, customer INT, amount INT", 2, "SELECT id, customer, amount * 2 FROM orders"),
    (
        "id INT, name STRING, note STRING",
        1,
        "SELECT o.id, c.name, o.note FROM orders AS o JOIN customers AS c ON o.customer = c.id",
    ),
    (
        "id INT, region INT",
        1,
        "SELECT o.id, c.region FROM orders AS o LEFT JOIN customers AS c ON o.customer = c.id AND c.region < o.amount",
    ),
    (
        "id INT, total INT",
        1,
        """SELECT c.id, t.total FROM customers AS c LEFT JOIN
        (SELECT customer, SUM(amount) AS total FROM orders GROUP BY customer) AS t ON c.id = t.customer""",
    ),
    ("id INT, name STRING", 1, "SELECT id, name FROM customers WHERE id IN (SELECT customer FROM orders)"),
    (
        "customer INT, n BIGINT, total INT, largest INT",
        1,
        "SELECT customer, COUNT(*), SUM(amount), MAX(amount) FROM orders GROUP BY customer HAVING COUNT(*) <> 2",
    ),
    (
        "region INT, total INT",
        1,
        "SELECT c.region, SUM(o.amount) FROM orders AS o JOIN customers AS c ON o.customer = c.id GROUP BY c.region",
    ),
    ("customer INT, n BIGINT, id INT", 2, TOP_ORDERS.format("customer, n, id")),
    ("id INT, amount INT", 1, TOP_ORDERS.format("id, amount")),
    ("id INT, n BIGINT", 1, TOP_ORDERS.format("id, n")),
]


def make_row(rng, table, key):
    if table == "orders":
        return {"id": key, "customer": rng.randrange(6), "amount": rng.randrange(100), "note": f"n{rng.randrange(9)}"}
    return {"id": key, "region": rng.randrange(3) * 40, "name": f"c{rng.randrange(9)}"}


def generate_changelog(rng, table, key_count):
    """Returns the events and the true rows."""
    text_column = "note" if table == "orders" else "name"
    rows, events = {}, []
    for _ in range(rng.randrange(20, 150)):
        key = rng.randrange(key_count)
        before, after = rows.get(key), make_row(rng, table, key)
        image = rng.choice([before, {"id": key}, None])
        # Only rows that are never deleted have TOAST values, or a redelivery could ask for a value that is gone.
        is_permanent = key % 4 == 0
        choice = rng.random()
        if before is None:
            events.append(("c", None, after))
            rows[key] = after
        elif choice < 0.25 and not is_permanent:
            events.append(("d", image or before, None))
            del rows[key]
        elif choice < 0.35 and not is_permanent and (new_key := key + key_count * 4) not in rows:
            events.append(("u", image or before, rows.setdefault(new_key, {**after, "id": new_key})))
            del rows[key]
        elif choice < 0.7 and is_permanent:
            events.append(("u", image, {**after, text_column: TOAST}))
            rows[key] = {**after, text_column: before[text_column]}
        else:
            events.append(("u", image, after))
            rows[key] = after
        if rng.random() < 0.05:
            events += events[-rng.randrange(1, 12) :]
        if rng.random() < 0.02:
            events += [("r", None, row) for row in rows.values()]
    return events, list(rows.values())


def query_true_tables(true_rows, query):
    database = sqlite3.connect(":memory:")
    for table, rows in true_rows.items():
        database.execute(f"CREATE TABLE {table} ({COLUMNS[table].replace('STRING', 'TEXT')})")
        for row in rows:
            database.execute(f"INSERT INTO {table} VALUES ({', '.join(':' + name for name in row)})", row)
    result = sorted(tuple("null" if value is None else str(value) for value in row) for row in database.execute(query))
    database.close()
    return result


class ChangelogPropertyTest(CommandTestCase):
    def run_until_checkpoint(self, script, flags):
        def list_checkpoints():
            return set(self.directory.glob("checkpoints/checkpoint-*"))

        earlier = list_checkpoints()
        job = self.start_sql(
            script, *flags, "--checkpoint-interval", "20ms", text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
        wait_until(lambda: list_checkpoints() - earlier or job.poll() is not None)
        job.send_signal(signal.SIGTERM)
        output, messages = job.communicate()
        self.assertEqual(job.returncode, 0, messages)
        return output

    def check_seed(self, seed):
        rng = random.Random(seed)
        sink_columns, key_width, query = QUERIES[seed % len(QUERIES)]
        changelogs = {table: generate_changelog(rng, table, 20 if table == "orders" else 6) for table in COLUMNS}
        sink_key = ", ".join(column.split()[0] for column in sink_columns.split(", ")[:key_width])
        setting = f"SET 'table.exec.mini-batch.enabled' = '{rng.choice(['true', 'false'])}';"
        shutil.rmtree(self.directory / "checkpoints", ignore_errors=True)

        output = ""
        for fraction in [*sorted(rng.random() for _ in range(rng.randrange(3))), 1]:
            for table, (events, _) in changelogs.items():
                self.write_file(f"{table}.json", format_events(events[: round(len(events) * fraction)]))
            follow = ", 'follow' = 'true'" if fraction < 1 else ""
            script = setting + "".join(define_changelog(table, COLUMNS[table], options=follow) for table in COLUMNS)
            script += define_upsert_sink(sink_columns, sink_key) + f"INSERT INTO sink {query}"
            flags = [
                "--quiet",
                "--checkpoint-dir",
                "checkpoints",
                "--threads",
                str(rng.randrange(1, 5)),
                "--batch-size",
                str(rng.choice([1, 3, 4096])),
            ]
            output += self.run_until_checkpoint(script, flags) if follow else self.run_sql(script, *flags).stdout
        expected = query_true_tables({table: rows for table, (_, rows) in changelogs.items()}, query)
        self.assertEqual(apply_upserts(output, key_width), expected)

    def test_the_sink_equals_the_query_on_the_true_tables(self):
        first_seed = int(os.environ.get("WEIR_FIRST_SEED", "0"))
        for seed in range(first_seed, first_seed + int(os.environ.get("WEIR_SEEDS", "44"))):
            with self.subTest(seed=seed):
                self.check_seed(seed)


if __name__ == "__main__":
    unittest.main()
