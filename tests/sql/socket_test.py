"""The socket connector's messages."""

import socket
import subprocess
import unittest

from weir_command import TIMEOUT_SECONDS, CommandTestCase


class SocketTest(CommandTestCase):
    def test_long_record_names_the_sql_option(self):
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        server.settimeout(TIMEOUT_SECONDS)
        address = f"'hostname' = '127.0.0.1', 'port' = '{server.getsockname()[1]}'"
        options = f"'connector' = 'socket', {address}, 'format' = 'raw', 'max-record-bytes' = '1 kb'"
        script = f"CREATE TABLE t (line STRING) WITH ({options}); SELECT * FROM t"
        job = self.start_sql(script, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        self.enterContext(server.accept()[0]).sendall(b"x" * 2000 + b"\n")
        self.assertIn("'max-record-bytes'", job.communicate(timeout=TIMEOUT_SECONDS)[1])


if __name__ == "__main__":
    unittest.main()
