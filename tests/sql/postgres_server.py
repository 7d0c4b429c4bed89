"""A temporary PostgreSQL server on loopback, with PgBouncer in transaction mode before it."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

HOST = "127.0.0.1"
BIN_DIRECTORY = max(Path("/usr/lib/postgresql").glob("*/bin"))
# Neither program runs as root.
USER = "nobody" if os.geteuid() == 0 else None


def find_free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def make_psql_command(port):
    return ["psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-h", HOST, "-p", str(port), "-U", "postgres"]


def run_psql(port, script):
    """Returns the rows, each with bars between its values."""
    result = subprocess.run(make_psql_command(port), input=script, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise AssertionError(result.stderr)
    return result.stdout.splitlines()


def is_ready(port):
    command = [BIN_DIRECTORY / "pg_isready", "-q", "-h", HOST, "-p", str(port), "-U", "postgres"]
    return subprocess.run(command, check=False).returncode == 0


@contextlib.contextmanager
def run_daemon(directory, stop_signal, *command):
    with subprocess.Popen(command, cwd=directory, user=USER, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.send_signal(stop_signal)


@contextlib.contextmanager
def start_servers():
    """Yields the ports of the server and of the pooler, which has a single connection to it."""
    with tempfile.TemporaryDirectory() as directory:
        if USER:
            shutil.chown(directory, USER)
        initdb = [BIN_DIRECTORY / "initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run([*initdb, "--locale", "C"], cwd=directory, user=USER, stdout=subprocess.DEVNULL, check=True)
        port, pooler_port = find_free_port(), find_free_port()
        Path(directory, "pgbouncer.ini").write_text(
            f"[databases]\npostgres = host={HOST} port={port} user=postgres\n"
            f"[pgbouncer]\nlisten_addr = {HOST}\nlisten_port = {pooler_port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n"
        )
        server = [BIN_DIRECTORY / "postgres", "-D", "data", "-h", HOST, "-p", str(port), "-k", "", "-F"]
        with (
            run_daemon(directory, signal.SIGQUIT, *server, "--TimeZone=UTC", "--dynamic_shared_memory_type=mmap"),
            run_daemon(directory, signal.SIGKILL, "/usr/sbin/pgbouncer", "pgbouncer.ini"),
        ):
            yield port, pooler_port
