"""Kafka tables: start and end positions, deleted topics, rejected messages, the marker topic, and options."""

import signal
import threading
import time
import unittest

import kafka_cluster as kafka
from weir_command import TIMEOUT_SECONDS, CommandTestCase, parse_rows, wait_until

BOUNDED = {"scan.bounded.mode": "latest-offset"}
GROUP = {"properties.group.id": "readers"}
EXACTLY_ONCE = {"sink.delivery-guarantee": "exactly-once"}
DEAD_LETTERS = {"sink.dead-letter-file": "rejected"}


class KafkaTestCase(CommandTestCase):
    def setUp(self):
        super().setUp()
        self.cluster = kafka.KafkaCluster()
        self.addCleanup(self.cluster.close)
        self.cluster.create_topic("in", 2)
        self.cluster.create_topic("out")

    def define_table(self, topic, options=None, columns="v STRING"):
        """Defines the table t. An option whose value is None is left out."""
        defaults = {"connector": "kafka", "topic": topic, "properties.bootstrap.servers": self.cluster.address}
        merged = defaults | {"value.format": "raw"} | (options or {})
        clause = ", ".join(f"'{key}' = '{value}'" for key, value in merged.items() if value is not None)
        return f"CREATE TABLE t ({columns}) WITH ({clause});"

    def read_values(self, options, *flags):
        rows = self.query_rows(self.define_table("in", BOUNDED | options) + "SELECT LEFT(v, 8) AS v FROM t", *flags)
        return sorted(row["v"] for row in rows)

    def get_read_error(self, options):
        return self.run_sql(self.define_table("in", BOUNDED | options) + "SELECT * FROM t", status=1).stderr

    def start_job(self, script, *flags):
        with (self.directory / "stdout").open("w") as stdout, (self.directory / "stderr").open("w") as stderr:
            return self.start_sql(script, "--format", "json", *flags, stdout=stdout, stderr=stderr)

    def read_file(self, name):
        return (self.directory / name).read_text()


class PositionTest(KafkaTestCase):
    def commit_current_offsets(self):
        self.read_values(GROUP, "--checkpoint-dir", "committing")

    def test_auto_offset_reset_has_many_spellings(self):
        self.cluster.produce("in", ["a"])
        for spelling, expected in {"LATEST": [], "largest": [], "end": [], "Earliest": ["a"], None: ["a"]}.items():
            with self.subTest(spelling):
                self.assertEqual(self.read_values(GROUP | {"properties.auto.offset.reset": spelling}), expected)
        for spelling in ("none", "error"):
            error = self.get_read_error(GROUP | {"properties.auto.offset.reset": spelling})
            self.assertIn("group 'readers' has no committed offset; set 'properties.auto.offset.reset'", error)
        self.assertIn("must be earliest, latest or none", self.get_read_error({"properties.auto.offset.reset": "x"}))

    def test_expired_group_offset_follows_auto_offset_reset(self):
        self.cluster.produce("in", ["old"])
        self.commit_current_offsets()
        # The mock keeps 5 MiB of each partition.
        self.cluster.produce("in", [f"value {i} " + "x" * 900_000 for i in range(8)])
        retained = [f"value {i} " for i in range(3, 8)]
        self.assertEqual(self.read_values(GROUP | {"properties.auto.offset.reset": "earliest"}), retained)
        latest = self.define_table("in", BOUNDED | GROUP | {"properties.auto.offset.reset": "latest"})
        result = self.run_sql(latest + "SELECT * FROM t", "--format", "json")
        self.assertEqual(result.stdout, "")
        self.assertIn("the offset 1 of group 'readers' is outside the log", result.stderr)
        self.assertIn("is outside the log, which starts at 4", self.get_read_error(GROUP))
        start = {"scan.startup.mode": "specific-offsets", "scan.startup.specific-offsets": "partition:1,offset:0"}
        self.assertEqual(self.read_values(GROUP | start), retained)
        beyond_end = start | {"scan.startup.specific-offsets": "partition:1,offset:99"}
        self.assertIn("offset 99 is to be read next, but the log ends at 0", self.get_read_error(beyond_end))

    def test_unnamed_partition_is_at_group_offset_or_else_earliest(self):
        self.cluster.produce("in", ["x"], partition=1)
        self.commit_current_offsets()
        self.cluster.produce("in", ["a", "b"])
        self.cluster.produce("in", ["y"], partition=1)
        start = {"scan.startup.mode": "specific-offsets", "scan.startup.specific-offsets": "partition:0,offset:1"}
        self.assertEqual(self.read_values(start), ["b", "x", "y"])
        self.assertEqual(self.read_values(start | GROUP), ["b", "y"])
        end = {"scan.bounded.mode": "specific-offsets", "scan.bounded.specific-offsets": "partition:0,offset:1"}
        result = self.run_sql(self.define_table("in", end) + "SELECT * FROM t", "--format", "json")
        self.assertEqual(parse_rows(result.stdout), [{"v": "a"}])
        self.assertEqual(result.stderr.count("are not read"), 1)
        self.assertIn("partition 1: 'scan.bounded.specific-offsets' does not name it", result.stderr)
        self.assertEqual(self.read_values(end | GROUP | {"scan.startup.mode": "earliest-offset"}), ["a", "x"])

    def test_position_that_does_not_exist_is_an_error(self):
        self.cluster.produce("in", ["a"])
        for prefix in ("scan.startup.", "scan.bounded."):
            options = {prefix + "mode": "specific-offsets", prefix + "specific-offsets": "partition:7,offset:0"}
            self.assertIn("partition 7, but Kafka topic 'in' has partitions 0 to 1", self.get_read_error(options))
        error = self.get_read_error(GROUP | {"scan.bounded.mode": "group-offsets"})
        self.assertIn("has no committed offset to end at", error)
        self.assertIn("needs 'properties.group.id'", self.get_read_error({"scan.startup.mode": "group-offsets"}))

    def test_commits_can_be_turned_off(self):
        self.cluster.produce("in", ["a"])
        self.read_values(GROUP | {"properties.commit.offsets.on.checkpoint": "false"}, "--checkpoint-dir", "first")
        self.assertEqual(self.read_values(GROUP), ["a"])


class DeletedTopicTest(KafkaTestCase):
    def define_pattern_table(self, propagation_ms, columns="v STRING"):
        for name in ("logs-a", "logs-b"):
            self.cluster.create_topic(name)
        options = {
            "topic-pattern": "logs-(?!x).*",
            "scan.topic-partition-discovery.interval": "50 ms",
            "properties.topic.metadata.propagation.max.ms": propagation_ms,
        }
        return self.define_table(None, GROUP | options, columns)

    def test_discovery_and_commits_continue(self):
        table = self.define_pattern_table(3_600_000)
        self.cluster.produce("logs-a", ["first"])
        job = self.start_job(table + "SELECT * FROM t", "--checkpoint-dir", "c", "--checkpoint-interval", "50ms")
        wait_until(lambda: "first" in self.read_file("stdout"))
        self.cluster.set_topic_error("logs-a", kafka.UNKNOWN_TOPIC)
        metadata_requests = threading.Semaphore(0)
        committed = threading.Event()

        def observe_request(api_key, request):
            if api_key == kafka.METADATA:
                metadata_requests.release()
            if api_key == kafka.OFFSET_COMMIT and b"logs-c" in request and b"logs-a" not in request:
                committed.set()

        self.cluster.on_request = observe_request
        for _ in range(10):
            self.assertTrue(metadata_requests.acquire(timeout=TIMEOUT_SECONDS))
        self.cluster.create_topic("logs-c")
        self.cluster.produce("logs-c", ["second"])
        self.assertTrue(committed.wait(TIMEOUT_SECONDS))
        # A topic that was missing only briefly is the same log.
        self.cluster.set_topic_error("logs-a", 0)
        self.cluster.produce("logs-a", ["third"])
        wait_until(lambda: "third" in self.read_file("stdout"))
        job.terminate()
        job.wait(TIMEOUT_SECONDS)
        self.assertEqual([row["v"] for row in parse_rows(self.read_file("stdout"))], ["first", "second", "third"])
        self.assertIn("restarted alone: 0, rollbacks: 0", self.read_file("stderr"))

    def test_watermark_advances_and_recreated_topic_is_read_from_its_start(self):
        columns = "v STRING, ts AS TO_TIMESTAMP_LTZ(CAST(v AS BIGINT), 0), WATERMARK FOR ts AS ts"
        table = self.define_pattern_table(0, columns)
        self.cluster.produce("logs-a", ["1"])
        self.cluster.produce("logs-b", ["2"])
        window = "TABLE(TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '10' SECOND)) GROUP BY window_start, window_end"
        self.start_job(table + f"SELECT v FROM t UNION ALL SELECT 'count ' || CAST(COUNT(*) AS STRING) FROM {window}")
        wait_until(lambda: len(self.read_file("stdout").splitlines()) == 2)
        self.cluster.set_topic_error("logs-a", kafka.UNKNOWN_TOPIC)
        self.cluster.produce("logs-b", ["20"])
        wait_until(lambda: "count 2" in self.read_file("stdout"))
        self.assertIn("'logs-a', partition 0: it was deleted", self.read_file("stderr"))
        self.cluster.set_topic_error("logs-a", 0)
        wait_until(lambda: self.read_file("stdout").count('"1"') == 2)


class SinkTest(KafkaTestCase):
    def write_lines(self, lines, options):
        """Each line is "key,value"."""
        self.write_file("input.csv", "".join(line + "\n" for line in lines))
        keyed = {"key.format": "raw", "key.fields": "k", "value.fields-include": "EXCEPT_KEY"}
        source = "CREATE TABLE s (k STRING, v STRING) WITH ('connector' = 'filesystem', 'path' = 'input.csv', "
        table = self.define_table("out", keyed | DEAD_LETTERS | options, "k STRING, v STRING")
        self.run_sql(table + source + "'format' = 'csv'); INSERT INTO t SELECT * FROM s", "--threads", "1")
        return self.cluster.consume("out", "%k,%s")

    def test_message_that_the_client_rejects_repeats_no_other(self):
        written = self.write_lines(["k,a", "k," + "x" * 2000, "k,b", "k,c"], {"properties.message.max.bytes": 1000})
        self.assertEqual(written, ["k,a", "k,b", "k,c"])
        self.assertEqual(len(self.read_file("rejected").splitlines()), 1)

    def test_message_that_the_broker_rejects_repeats_no_other(self):
        self.cluster.invalid_text = b"invalid"
        lines = [f"k,{'invalid' if i in (5, 22) else i}" for i in range(40)]
        written = self.write_lines(lines, {"properties.batch.num.messages": 4})
        self.assertEqual(written, [line for line in lines if "invalid" not in line])
        self.assertEqual(len(self.read_file("rejected").splitlines()), 2)

    def test_batch_that_overtakes_a_refused_one_keeps_the_last_value_of_each_key(self):
        self.cluster.invalid_text = b"invalid"
        lines = ["a,old", "b,invalid", "a,new", "c,once"]
        written = self.write_lines(lines, {"properties.batch.num.messages": 2})
        self.assertEqual(dict(line.split(",") for line in written), {"a": "new", "c": "once"})
        self.assertEqual(written.count("c,once"), 1)

    def test_rejection_names_the_sql_option(self):
        table = self.define_table("out", {"properties.max.request.size": 1000})
        error = self.run_sql(table + "INSERT INTO t VALUES REPEAT('x', 2000)", status=1).stderr
        self.assertIn("'sink.dead-letter-file' would let the job go on", error)

    def test_raw_null_is_absent_and_empty_text_is_present(self):
        options = {"key.format": "raw", "key.fields": "k", "value.fields-include": "EXCEPT_KEY"}
        table = self.define_table("out", options | BOUNDED, "k STRING, v STRING")
        self.run_sql(table + "INSERT INTO t VALUES ('a', NULL), (NULL, 'b'), ('', '')")
        self.assertEqual(self.cluster.consume("out", "%K %S"), ["1 -1", "-1 1", "0 0"])
        expected = [{"k": "a", "v": None}, {"k": None, "v": "b"}, {"k": "", "v": ""}]
        self.assertEqual(self.query_rows(table + "SELECT * FROM t"), expected)

    def test_timestamp_zero_stays_and_negative_is_rejected(self):
        table = self.define_table("out", DEAD_LETTERS, "v STRING, ts TIMESTAMP_LTZ(3) METADATA FROM 'timestamp'")
        rows = ", ".join(f"('{millis}', TO_TIMESTAMP_LTZ({millis}, 3))" for millis in (0, 7, -1, 0))
        self.run_sql(table + "INSERT INTO t VALUES " + rows)
        self.assertEqual(self.cluster.consume("out", "%s %T"), ["0 0", "7 7", "0 0"])
        self.assertIn("its timestamp -1 is before 1970", self.read_file("rejected"))

    def test_topic_metadata_chooses_among_topics(self):
        insert = "INSERT INTO t VALUES ('a', 'in'), ('b', 'out'), ('c', 'other'), ('d', NULL)"
        columns = "v STRING, topic STRING METADATA"
        for topic, options in (("in;out", {}), (None, {"topic-pattern": "in|out"})):
            self.run_sql(self.define_table(topic, options | DEAD_LETTERS, columns) + insert)
        self.assertEqual((self.cluster.consume("in"), self.cluster.consume("out")), (["a", "a"], ["b", "b"]))
        self.assertEqual([row["text"] for row in parse_rows(self.read_file("rejected"))], ["c", "d", "c", "d"])
        error = self.run_sql(self.define_table("in;out") + "INSERT INTO t VALUES 'a'", status=1).stderr
        self.assertIn("needs a METADATA column from 'topic'", error)

    def test_fixed_partitioner_uses_one_partition(self):
        options = {"key.format": "raw", "key.fields": "v", "sink.partitioner": "fixed"}
        rows = ", ".join(f"'{i}'" for i in range(20))
        self.run_sql(self.define_table("in", options) + "INSERT INTO t VALUES " + rows)
        self.assertEqual(self.cluster.consume("in", "%p"), ["0"] * 20)


class MarkerTopicTest(KafkaTestCase):
    def write_exactly_once(self, options, status=0):
        return self.run_sql(self.define_table("out", options) + "INSERT INTO t VALUES 'a'", status=status).stderr

    def test_is_created_within_the_brokers_policy(self):
        expected_settings = {50 << 20: {"segment.bytes": "52428800"}, 100 << 20: {}}
        for self.cluster.min_segment_bytes, expected in expected_settings.items():
            self.cluster.set_topic_error("weir-commits", kafka.UNKNOWN_TOPIC)
            self.write_exactly_once(EXACTLY_ONCE)
            self.assertEqual(self.cluster.topic_settings["weir-commits"], {"cleanup.policy": "compact"} | expected)
        self.assertEqual(self.cluster.consume("out"), ["a", "a"])

    def test_must_not_lose_markers_to_retention(self):
        self.cluster.create_topic("weir-commits")
        for policy in ("delete", "compact,delete"):
            self.cluster.topic_settings["weir-commits"] = {"cleanup.policy": policy}
            error = self.write_exactly_once({"sink.semantic": "exactly-once"}, status=1)
            self.assertIn(f"'weir-commits' has cleanup.policy={policy}", error)
        self.cluster.topic_settings["weir-commits"] = {"retention.ms": "-1"}
        self.write_exactly_once(EXACTLY_ONCE)
        self.assertEqual(self.cluster.consume("out"), ["a"])


class ConnectionTest(KafkaTestCase):
    LOGIN = {
        "properties.security.protocol": "SASL_PLAINTEXT",
        "properties.sasl.mechanism": "PLAIN",
        "properties.sasl.jaas.config": 'PlainLoginModule required username="me" password="hunter2";',
    }

    def test_connection_closed_during_sasl_is_an_outage(self):
        self.cluster.produce("in", ["a"])
        closed_requests = [kafka.SASL_AUTHENTICATE, *[kafka.SASL_HANDSHAKE] * 4]

        def close_connection(api_key, _request):
            if closed_requests and api_key == closed_requests[-1]:
                closed_requests.pop()
                raise ConnectionError

        self.cluster.on_request = close_connection
        short_backoff = {"properties.reconnect.backoff.ms": 10, "properties.reconnect.backoff.max.ms": 10}
        self.assertEqual(self.read_values(self.LOGIN | short_backoff), ["a"])
        self.assertEqual(closed_requests, [])

    def test_wrong_password_ends_the_job(self):
        self.cluster.password = "another"
        self.assertIn("Invalid username or password", self.get_read_error(self.LOGIN))

    def test_slow_request_gets_the_full_request_timeout_at_once(self):
        delays = [4.5]

        def delay_metadata(api_key, request):
            if api_key == kafka.METADATA and b"out" in request and delays:
                time.sleep(delays.pop())

        self.cluster.on_request = delay_metadata
        result = self.run_sql(self.define_table("out") + "INSERT INTO t VALUES 'a'")
        self.assertEqual(delays, [])
        self.assertNotIn("trying again", result.stderr)
        self.assertEqual(self.cluster.consume("out"), ["a"])

    def test_request_that_times_out_is_retried(self):
        timed_out = threading.Event()
        self.addCleanup(timed_out.set)
        self.cluster.on_request = lambda api_key, request: api_key != kafka.METADATA or timed_out.wait()
        job = self.start_job(
            self.define_table("out", {"properties.request.timeout.ms": 300}) + "INSERT INTO t VALUES 'a'"
        )
        wait_until(lambda: "trying again" in self.read_file("stderr"))
        self.assertIn("request.timeout.ms is 300", self.read_file("stderr"))
        timed_out.set()
        self.assertEqual(job.wait(TIMEOUT_SECONDS), 0)
        self.assertEqual(self.cluster.consume("out"), ["a"])

    def test_outage_is_reported_before_the_request_timeout(self):
        reported = threading.Event()

        def close_connection(_api_key, _request):
            if not reported.is_set():
                raise ConnectionError

        self.cluster.on_request = close_connection
        table = self.define_table("out", {"properties.request.timeout.ms": 900_000})
        job = self.start_job(table + "INSERT INTO t VALUES 'a'")
        wait_until(lambda: "trying again" in self.read_file("stderr"))
        reported.set()
        self.assertEqual(job.wait(TIMEOUT_SECONDS), 0)
        self.assertEqual(self.cluster.consume("out"), ["a"])

    def test_stop_does_not_wait_for_a_request(self):
        self.cluster.produce("in", ["a"])
        options = {"properties.request.timeout.ms": 900_000, "scan.topic-partition-discovery.interval": "10 ms"}
        job = self.start_job(self.define_table("in", options) + "SELECT * FROM t")
        wait_until(lambda: "a" in self.read_file("stdout"))
        test_ended = threading.Event()
        self.addCleanup(test_ended.set)
        metadata_requested = threading.Event()

        def block_metadata(api_key, _request):
            if api_key == kafka.METADATA:
                metadata_requested.set()
                test_ended.wait()

        self.cluster.on_request = block_metadata
        self.assertTrue(metadata_requested.wait(TIMEOUT_SECONDS))
        job.terminate()
        self.assertIn(job.wait(TIMEOUT_SECONDS), (0, 128 + signal.SIGTERM))


class OptionTest(KafkaTestCase):
    def test_tuning_options_give_one_notice(self):
        tuning = {
            "scan.parallelism": 2,
            "sink.parallelism": 2,
            "sink.transaction-naming-strategy": "POOLING",
            "properties.max.poll.records": 100,
            "properties.acks": 1,
        }
        table = self.define_table("out", tuning | {"sink.partitioner": "round-robin"})
        stderr = self.run_sql(table + "INSERT INTO t VALUES 'a'").stderr
        notices = [line for line in stderr.splitlines() if any(key in line for key in tuning)]
        self.assertEqual(len(notices), 1, stderr)
        self.assertEqual([key for key in tuning if key not in notices[0]], [])
        self.assertEqual(self.cluster.consume("out"), ["a"])

    def test_unsupported_options_are_rejected_by_name(self):
        self.assertIn("'sink.partitioner' must be", self.get_read_error({"sink.partitioner": "com.example.Mine"}))
        self.assertIn("'properties.ssl.ca.location'", self.get_read_error({"properties.ssl.truststore.location": "x"}))
        self.assertIn("either 'topic' or 'topic-pattern'", self.get_read_error({"topic-pattern": "in"}))


if __name__ == "__main__":
    unittest.main()
