"""jdbc tables: connection poolers, time zones, bytes, keys, the order of changes, timeouts and options."""

import json
import unittest

import postgres_server
from postgres_server import run_psql
from weir_command import CommandTestCase, parse_rows, wait_until


class PostgresTest(CommandTestCase):
    @classmethod
    def setUpClass(cls):
        cls.port, cls.pooler_port = cls.enterClassContext(postgres_server.start_servers())
        wait_until(lambda: postgres_server.is_ready(cls.port) and postgres_server.is_ready(cls.pooler_port))

    def setUp(self):
        super().setUp()
        self.query_server("DROP SCHEMA public CASCADE; CREATE SCHEMA public")

    def query_server(self, script):
        return run_psql(self.port, script)

    def define_table(self, columns, options="", port=None, parameters=""):
        url = f"jdbc:postgresql://127.0.0.1:{port or self.port}/postgres{parameters}"
        connection = f"'connector' = 'jdbc', 'url' = '{url}', 'username' = 'postgres', 'table-name' = 't'"
        return f"CREATE TABLE t ({columns}) WITH ({connection}{options});"

    @staticmethod
    def make_lookup(columns, key_column="id", keys="1"):
        left = f"(SELECT *, PROCTIME() AS seen FROM (VALUES {keys}) AS v (k))"
        return f"SELECT {columns} FROM {left} AS l JOIN t FOR SYSTEM_TIME AS OF l.seen ON t.{key_column} = l.k"

    def write_rows(self, columns, rows, options="", status=0):
        """Inserts the rows in their order. Each is a dict."""
        self.write_file("rows.json", "".join(json.dumps(row) + "\n" for row in rows))
        fields = columns.replace(" PRIMARY KEY NOT ENFORCED", "")
        source = f"CREATE TABLE s ({fields}) WITH ('connector' = 'filesystem', 'path' = 'rows.json', "
        script = self.define_table(columns, options) + source + "'format' = 'json'); INSERT INTO t SELECT * FROM s"
        return self.run_sql(script, "--threads", "1", status=status)

    def test_row_fields_match_attributes_as_columns_do(self):
        self.query_server("CREATE TYPE address AS (zip_code int, city text); CREATE TABLE t (id int, a address)")
        insert = "INSERT INTO t VALUES (1, ROW(7, 'Rome'));"
        table = self.define_table("id INT, a ROW<zipCode INT, City STRING>")
        rows = self.query_rows(table + insert + self.make_lookup("a"))
        self.assertEqual(rows, [{"a": {"zipCode": 7, "City": "Rome"}}])
        self.assertEqual(self.query_server("SELECT a FROM t"), ["(7,Rome)"])
        table = self.define_table("id INT, a ROW<zip_code INT, town STRING>")
        self.assertIn("no attribute for the field 'town'", self.run_sql(table + insert, status=1).stderr)

    def test_pooled_connection_keeps_its_settings(self):
        self.query_server("CREATE SCHEMA other; CREATE TABLE other.t (id int PRIMARY KEY, name text)")
        self.addCleanup(self.query_server, "DROP SCHEMA other CASCADE")
        get_state = "SELECT pg_backend_pid(); SHOW ALL"
        initial_state = run_psql(self.pooler_port, get_state)
        table = "SET 'table.local-time-zone' = 'Asia/Tokyo';" + self.define_table(
            "id INT PRIMARY KEY NOT ENFORCED, name STRING",
            port=self.pooler_port,
            parameters="?currentSchema=absent%2Cother&prepareThreshold=0",
        )
        self.run_sql(table + "INSERT INTO t VALUES (1, 'a')", "--checkpoint-dir", "checkpoints")
        self.assertEqual(self.query_rows(table + self.make_lookup("name")), [{"name": "a"}])
        self.assertEqual(run_psql(self.pooler_port, get_state), initial_state)

    def test_lookup_leaves_pooled_connection_writable(self):
        self.query_server("CREATE TABLE t (id int); INSERT INTO t VALUES (1)")
        self.run_sql(self.define_table("id INT", port=self.pooler_port) + self.make_lookup("id"))
        self.assertEqual(run_psql(self.pooler_port, "INSERT INTO t VALUES (2) RETURNING id"), ["2"])

    def test_timestamps_are_converted_in_the_session_zone(self):
        columns = "id INT, instant TIMESTAMP_LTZ(3), wall TIMESTAMP(3), walls ARRAY<TIMESTAMP(3)>, kept TIMESTAMP_LTZ"
        self.query_server(
            "CREATE TABLE t (id int, instant timestamp, wall timestamptz, walls timestamptz[], kept timestamptz)"
        )
        cases = (
            ("JST", "2026-01-01 09:00:00", "2026-01-01 00:00:00"),
            ("GMT+05:30", "2026-01-01 05:30:00", "2026-01-01 00:00:00"),
            ("-03:00", "2025-12-31 21:00:00", "2026-01-01 00:00:00"),
            # A repeated local time is the earlier instant, as for CAST.
            ("Europe/Berlin", "2026-10-25 02:30:00", "2026-10-25 00:30:00"),
            ("Asia/Tokyo", "1880-01-01 09:18:59", "1880-01-01 00:00:00"),
        )
        for zone, local, utc in cases:
            with self.subTest(zone):
                self.query_server("TRUNCATE t")
                table = f"SET 'table.local-time-zone' = '{zone}';" + self.define_table(columns)
                wall = f"TIMESTAMP '{local}'"
                instant = f"CAST({wall} AS TIMESTAMP_LTZ(3))"
                self.run_sql(table + f"INSERT INTO t VALUES (1, {instant}, {wall}, ARRAY[{wall}], {instant})")
                stored = self.query_server("SELECT instant, wall, walls[1], kept FROM t")
                self.assertEqual(stored, [f"{local}|{utc}+00|{utc}+00|{utc}+00"])
                equal = f"instant = {instant} AND wall = {wall} AND walls[1] = {wall} AND kept = {instant} AS equal"
                for key_column, key in (("instant", instant), ("wall", wall)):
                    rows = self.query_rows(table + self.make_lookup(equal, key_column, key))
                    self.assertEqual(rows, [{"equal": True}])

    def test_bytes_are_stored_as_bytes_at_any_depth(self):
        self.query_server(
            "CREATE DOMAIN blob AS bytea; CREATE TYPE file AS (name text, content bytea);"
            "CREATE TABLE t (id int, list bytea[], matrix bytea[], files file[], one blob, document jsonb)"
        )
        columns = (
            "id INT, list ARRAY<BYTES>, matrix ARRAY<ARRAY<BYTES>>, files ARRAY<ROW<name STRING, content BYTES>>,"
            " one BYTES, document ARRAY<BYTES>"
        )
        rows = [
            {
                "id": 1,
                "list": ["AP8=", None, "QUJD" * 30],
                "matrix": [["AQ=="], ["Ag=="]],
                "files": [{"name": "QQ==", "content": "QQ=="}, None],
                "one": "Aw==",
                "document": ["AP8="],
            },
            {"id": 2, "list": [], "matrix": None, "files": None, "one": None, "document": None},
        ]
        self.write_rows(columns, rows)
        stored = self.query_server("SELECT list[1], matrix[2][1], (files[1]).*, one, document FROM t WHERE id = 1")
        self.assertEqual(stored, [r'\x00ff|\x02|QQ==|\x41|\x03|["AP8="]'])
        found = self.query_rows(self.define_table(columns) + self.make_lookup("t.*", keys="1, 2"), "--threads", "1")
        self.assertEqual(found, rows)

    def test_keys_that_are_equal_only_on_the_server(self):
        self.query_server(
            "CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);"
            "CREATE FUNCTION lower_key() RETURNS trigger LANGUAGE plpgsql"
            " AS 'BEGIN NEW.k = lower(NEW.k); RETURN NEW; END'"
        )
        trigger = "CREATE TRIGGER lower_key BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION lower_key()"
        cases = (
            ("text COLLATE caseless", "", ["a", "A", "a"]),
            ("jsonb", "", ["[1]", "[ 1 ]", "[1.0]"]),
            ("char(3)", "", ["a", "a ", "a"]),
            ("text", trigger, ["a", "A", "a"]),
        )
        for key_type, setup, keys in cases:
            with self.subTest(key_type):
                self.query_server(f"DROP TABLE IF EXISTS t; CREATE TABLE t (k {key_type} PRIMARY KEY, n int); {setup}")
                rows = [{"k": key, "n": n} for n, key in enumerate(keys)]
                self.write_rows("k STRING PRIMARY KEY NOT ENFORCED, n INT", rows)
                self.assertEqual(self.query_server("SELECT n FROM t"), ["2"])

    def test_conflict_is_retried_after_the_other_changes(self):
        columns = "id INT PRIMARY KEY NOT ENFORCED, login STRING"
        cases = {
            "swap": ([(2, "a"), (1, "t"), (1, "b")], ["1|b", "2|a", "3|c"]),
            "chain": ([(3, "b"), (2, "a"), (1, "z")], ["1|z", "2|a", "3|b"]),
            "superseded": ([(2, "a"), (3, "a"), (2, "y"), (1, "z")], ["1|z", "2|y", "3|a"]),
        }
        for name, (changes, expected) in cases.items():
            with self.subTest(name):
                self.query_server(
                    "DROP TABLE IF EXISTS t; CREATE TABLE t (id int PRIMARY KEY, login text UNIQUE);"
                    "INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')"
                )
                self.write_rows(columns, [{"id": key, "login": login} for key, login in changes])
                self.assertEqual(self.query_server("SELECT * FROM t ORDER BY id"), expected)
        rows = [{"id": 4, "login": "z"}, {"id": 5, "login": "e"}]
        self.write_rows(columns, rows, ", 'sink.dead-letter-file' = 'rejected'")
        rejected = parse_rows((self.directory / "rejected").read_text())
        self.assertEqual([json.loads(each["text"]) for each in rejected], rows[:1])
        self.assertEqual(self.query_server("SELECT id FROM t WHERE id > 3"), ["5"])

    def set_statement_timeout(self):
        self.query_server("ALTER ROLE postgres SET statement_timeout = '400ms'")
        self.addCleanup(self.query_server, "ALTER ROLE postgres RESET statement_timeout")

    def test_statement_timeout_splits_a_batch_and_then_ends_the_job(self):
        # A statement times out if its rows add up to more than 2.
        self.query_server(
            "CREATE TABLE t (n int); CREATE FUNCTION delay() RETURNS trigger LANGUAGE plpgsql"
            " AS 'BEGIN PERFORM pg_sleep(60) FROM added HAVING sum(n) > 2; RETURN NULL; END';"
            "CREATE TRIGGER delay AFTER INSERT ON t REFERENCING NEW TABLE AS added EXECUTE FUNCTION delay()"
        )
        self.set_statement_timeout()
        self.write_rows("n INT", [{"n": 1}] * 4)
        error = self.write_rows("n INT", [{"n": 3}], ", 'sink.max-retries' = '1'", status=1).stderr
        self.assertRegex(error, "canceled 2 times: .*statement timeout.*'sink.max-retries'")
        self.assertEqual(self.query_server("TABLE t"), ["1"] * 4)

    def test_statement_timeout_ends_a_lookup(self):
        self.query_server("CREATE VIEW t AS SELECT 1 AS id FROM pg_sleep(60)")
        self.set_statement_timeout()
        table = self.define_table("id INT", ", 'lookup.max-retries' = '0'")
        error = self.run_sql(table + self.make_lookup("id"), status=1).stderr
        self.assertRegex(error, "statement timeout.*'lookup.max-retries'")

    def test_flink_options(self):
        self.query_server("CREATE TABLE t (id int); INSERT INTO t VALUES (1)")
        tuning = {"lookup.cache": "PARTIAL", "lookup.partial-cache.max-rows": 10, "scan.fetch-size": 5}
        options = "".join(f", '{key}' = '{value}'" for key, value in tuning.items())
        result = self.run_sql(self.define_table("id INT", options) + self.make_lookup("id"), "--format", "json")
        self.assertEqual(parse_rows(result.stdout), [{"id": 1}])
        self.assertEqual([result.stderr.count(f"'{key}'") for key in tuning], [1, 1, 1], result.stderr)
        error = self.run_sql(self.define_table("id INT", ", 'compatible-mode' = 'mysql'"), status=1).stderr
        self.assertIn("'compatible-mode' applies only to OceanBase", error)

    def test_statement_timeout_does_not_cancel_the_marker_update(self):
        self.query_server("""CREATE TABLE t (id int);
            CREATE TABLE weir_commits (writer text PRIMARY KEY, published bigint, updated timestamptz);
            CREATE FUNCTION delay() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(1); RETURN NEW; END';
            CREATE TRIGGER delay BEFORE UPDATE ON weir_commits FOR EACH ROW EXECUTE FUNCTION delay()""")
        table = self.define_table("id INT", parameters="?options=-c%20statement_timeout=500&ApplicationName=a=b")
        self.run_sql(table + "INSERT INTO t VALUES 1")
        self.assertEqual(self.query_server("SELECT id FROM t"), ["1"])

    def test_statement_timeout_does_not_cancel_the_search_for_superseded_conflicts(self):
        # The check delays only the query that finds each key's last change, which has no INSERT.
        self.query_server("""CREATE FUNCTION delay() RETURNS boolean LANGUAGE plpgsql AS $$BEGIN
                IF current_query() NOT LIKE '%INSERT%' AND nextval('calls') = 1 THEN PERFORM pg_sleep(1); END IF;
                RETURN true; END$$;
            CREATE DOMAIN slow_int AS int CHECK (delay());
            CREATE SEQUENCE calls; CREATE TABLE t (id slow_int PRIMARY KEY, parent int REFERENCES t)""")
        table = self.define_table(
            "id INT PRIMARY KEY NOT ENFORCED, parent INT",
            ", 'sink.dead-letter-file' = 'rejected'",
            parameters="?options=-c%20statement_timeout=500",
        )
        self.run_sql(table + "INSERT INTO t VALUES (1, 1), (2, 9)")
        self.assertEqual(self.query_server("SELECT id FROM t"), ["1"])
        self.assertEqual(self.query_server("SELECT is_called FROM calls"), ["t"])


if __name__ == "__main__":
    unittest.main()
