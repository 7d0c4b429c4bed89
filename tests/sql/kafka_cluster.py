"""librdkafka's mock cluster on loopback, behind a proxy that adds the requests which the mock lacks."""

import contextlib
import ctypes
import socket
import socketserver
import struct
import subprocess
import threading
from functools import partial

PRODUCE, METADATA, OFFSET_COMMIT, FIND_COORDINATOR = 0, 3, 8, 10
SASL_HANDSHAKE, API_VERSIONS, CREATE_TOPICS, DESCRIBE_CONFIGS, SASL_AUTHENTICATE = 17, 18, 19, 32, 36
UNKNOWN_TOPIC, POLICY_VIOLATION, OUT_OF_ORDER_SEQUENCE, SASL_AUTHENTICATION_FAILED, INVALID_RECORD = 3, 44, 45, 58, 87
ADDED_VERSIONS = {SASL_HANDSHAKE: 1, SASL_AUTHENTICATE: 0, CREATE_TOPICS: 4, DESCRIBE_CONFIGS: 0}
HOST = "127.0.0.1"

library = ctypes.CDLL("librdkafka.so.1")
for function in (library.rd_kafka_conf_new, library.rd_kafka_new, library.rd_kafka_mock_cluster_new):
    function.restype = ctypes.c_void_p
library.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p


def pack_string(text):
    return struct.pack(">h", len(text)) + text.encode()


class Reader:
    """Reads the fields of a request or a response."""

    def __init__(self, data):
        self.data = data
        self.offset = 0

    def read_numbers(self, layout):
        numbers = struct.unpack_from(">" + layout, self.data, self.offset)
        self.offset += struct.calcsize(">" + layout)
        return numbers

    def read_string(self):
        size = max(self.read_numbers("h")[0], 0)
        self.offset += size
        return self.data[self.offset - size : self.offset].decode()


def read_frame(stream):
    header = stream.read(4)
    return stream.read(struct.unpack(">i", header)[0]) if len(header) == 4 else None


def pack_frame(data):
    return struct.pack(">i", len(data)) + data


class ProxyConnection(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        cluster = self.server.cluster
        with (
            contextlib.suppress(ConnectionError),
            socket.create_connection((HOST, cluster.mock_port)) as mock,
            mock.makefile("rb") as responses,
        ):

            def forward_request(request):
                mock.sendall(pack_frame(request))
                if (response := read_frame(responses)) is None:
                    raise ConnectionError
                return response[4:]

            while request := read_frame(self.rfile):
                body = cluster.answer_request(request, partial(forward_request, request))
                self.wfile.write(pack_frame(request[4:8] + body))


class KafkaCluster:
    """One broker. `on_request(api_key, request)` may wait, or raise ConnectionError to close the connection."""

    def __init__(self):
        self.on_request = lambda api_key, request: None
        self.password = "hunter2"
        self.min_segment_bytes = 0
        self.topic_settings = {}
        self.invalid_text = None
        self.next_sequences = {}
        configuration = ctypes.c_void_p(library.rd_kafka_conf_new())
        library.rd_kafka_conf_set(configuration, b"log_level", b"0", None, ctypes.c_size_t(0))
        self.client = ctypes.c_void_p(library.rd_kafka_new(0, configuration, None, ctypes.c_size_t(0)))
        self.mock = ctypes.c_void_p(library.rd_kafka_mock_cluster_new(self.client, 1))
        self.mock_address = library.rd_kafka_mock_cluster_bootstraps(self.mock).decode()
        self.mock_port = int(self.mock_address.rpartition(":")[2])
        self.proxy = socketserver.ThreadingTCPServer((HOST, 0), ProxyConnection)
        self.proxy.cluster = self
        self.address = f"{HOST}:{self.proxy.server_address[1]}"
        threading.Thread(target=self.proxy.serve_forever, args=(0.01,)).start()

    def close(self):
        self.proxy.shutdown()
        self.proxy.server_close()
        library.rd_kafka_mock_cluster_destroy(self.mock)
        library.rd_kafka_destroy(self.client)

    def create_topic(self, name, partition_count=1):
        library.rd_kafka_mock_topic_create(self.mock, name.encode(), partition_count, 1)

    def set_topic_error(self, name, code):
        """The mock cannot delete a topic, but UNKNOWN_TOPIC hides it, and 0 shows it again."""
        library.rd_kafka_mock_topic_set_error(self.mock, name.encode(), code)

    def run_kcat(self, *arguments, stdin=""):
        command = ["kcat", "-b", self.mock_address, *arguments]
        return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=60, check=True).stdout

    def produce(self, topic, values, partition=0):
        self.run_kcat("-P", "-t", topic, "-p", str(partition), stdin="".join(value + "\n" for value in values))

    def consume(self, topic, output_format="%s"):
        flags = ("-C", "-e", "-q", "-X", "fetch.wait.max.ms=5")
        return self.run_kcat(*flags, "-t", topic, "-f", output_format + "\\n").splitlines()

    def answer_request(self, request, forward_request):
        fields = Reader(request)
        api_key, version, _correlation_id = fields.read_numbers("hhi")
        fields.read_string()
        self.on_request(api_key, request)
        if api_key == SASL_HANDSHAKE:
            return struct.pack(">hi", 0, 1) + pack_string("PLAIN")
        if api_key == SASL_AUTHENTICATE:
            code = 0 if request.endswith(b"\0" + self.password.encode()) else SASL_AUTHENTICATION_FAILED
            return struct.pack(">h", code) + pack_string("Invalid username or password") + struct.pack(">i", 0)
        if api_key == CREATE_TOPICS:
            return self.answer_create_topics(fields)
        if api_key == DESCRIBE_CONFIGS:
            return self.answer_describe_configs(fields)
        if api_key == PRODUCE and (code := self.validate_batch(fields)):
            codes = (ctypes.c_int * 1)(code)
            library.rd_kafka_mock_push_request_errors_array(self.mock, PRODUCE, ctypes.c_size_t(1), codes)
        response = forward_request()
        if api_key == API_VERSIONS and version < 3:
            code, count = struct.unpack_from(">hi", response)
            added = b"".join(struct.pack(">hhh", key, 0, last) for key, last in ADDED_VERSIONS.items())
            return struct.pack(">hi", code, count + len(ADDED_VERSIONS)) + added + response[6:]
        if api_key == METADATA:
            response = self.set_controller(response)
        if api_key in (METADATA, FIND_COORDINATOR):
            ports = (self.mock_port, self.proxy.server_address[1])
            response = response.replace(*(pack_string(HOST) + struct.pack(">i", port) for port in ports))
        return response

    def validate_batch(self, fields):
        """Returns the error code. As a broker does, it accepts any sequence number in a producer's first batch."""
        _transactional_id, _ = fields.read_string(), fields.read_numbers("hii")
        topic = fields.read_string()
        _, partition, *_, producer_id, epoch, sequence, count = fields.read_numbers("iiiqiibIhiqqqhii")
        stream = (producer_id, epoch, topic, partition)
        if self.invalid_text and self.invalid_text in fields.data:
            return INVALID_RECORD
        if self.next_sequences.get(stream, sequence) != sequence:
            return OUT_OF_ORDER_SEQUENCE
        self.next_sequences[stream] = sequence + count
        return 0

    @staticmethod
    def set_controller(response):
        fields = Reader(response)
        _broker_count, broker_id = fields.read_numbers("ii")
        _host, _port = fields.read_string(), fields.read_numbers("i")
        _rack, _cluster_id = fields.read_string(), fields.read_string()
        return response[: fields.offset] + struct.pack(">i", broker_id) + response[fields.offset + 4 :]

    def answer_create_topics(self, fields):
        fields.read_numbers("i")
        name = fields.read_string()
        *_, setting_count = fields.read_numbers("ihii")
        settings = {fields.read_string(): fields.read_string() for _ in range(setting_count)}
        code = POLICY_VIOLATION
        if int(settings.get("segment.bytes", 1 << 30)) >= self.min_segment_bytes:
            code = 0
            self.topic_settings[name] = settings
            self.set_topic_error(name, 0)
        return struct.pack(">ii", 0, 1) + pack_string(name) + struct.pack(">h", code) + pack_string("segment too small")

    def answer_describe_configs(self, fields):
        _resource_count, resource_type = fields.read_numbers("ib")
        name = fields.read_string()
        defaults = {"cleanup.policy": "delete", "retention.ms": "604800000", "retention.bytes": "-1"}
        settings = defaults | self.topic_settings.get(name, {})
        entries = b"".join(pack_string(key) + pack_string(value) + bytes(3) for key, value in settings.items())
        header = struct.pack(">iihhb", 0, 1, 0, -1, resource_type)
        return header + pack_string(name) + struct.pack(">i", len(settings)) + entries
