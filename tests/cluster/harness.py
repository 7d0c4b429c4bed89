"""Runs a program as the nodes of a cluster, on loopback or in network namespaces of its own."""

import csv
import os
import re
import socket
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

# Generous, as the machine may be busy. Nothing waits this long unless it is broken.
PATIENCE = 60
Row = tuple[int, int, int]


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"timed out waiting for {what}")
        time.sleep(0.01)


class Loopback:
    def __init__(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def address(self, host: int) -> str:
        return f"127.0.0.1:{self.port if host == 0 else 0}"

    def prefix(self, host: int) -> list[str]:
        return []


class Namespaces(ExitStack):
    """Hosts on a bridge, with no way out. Needs root, iproute2 and nftables."""

    def __init__(self, hosts: int) -> None:
        super().__init__()
        self.hosts = hosts
        self.stem = f"weir-{os.getpid()}-"

    def __enter__(self) -> "Namespaces":
        with ExitStack() as undo:
            for name in ["hub", *range(self.hosts)]:
                subprocess.run(["ip", "netns", "add", f"{self.stem}{name}"], check=True)
                undo.callback(subprocess.run, ["ip", "netns", "delete", f"{self.stem}{name}"], check=False)
            self.run("hub", "ip link add hub up type bridge")
            for host in range(self.hosts):
                self.run("hub", f"ip link add to{host} up master hub type veth peer wire netns {self.stem}{host}")
                self.run(host, f"ip address add {self.ip(host)}/24 dev wire")
                self.run(host, "ip link set wire up")
                self.run(host, "nft add table ip cuts")
                self.run(host, "nft add chain ip cuts input { type filter hook input priority 0 ; }")
            self.push(undo.pop_all())
        return self

    def run(self, host: int | str, command: str) -> None:
        subprocess.run([*self.prefix(host), *command.split()], check=True)

    def ip(self, host: int) -> str:
        return f"10.77.0.{host + 1}"

    def address(self, host: int) -> str:
        return f"{self.ip(host)}:7000"

    def prefix(self, host: int | str) -> list[str]:
        return ["ip", "netns", "exec", f"{self.stem}{host}"]

    def cut(self, one: int, other: int) -> None:
        for host, peer in (one, other), (other, one):
            self.run(host, f"nft add rule ip cuts input ip saddr {self.ip(peer)} drop")

    def heal(self) -> None:
        for host in range(self.hosts):
            self.run(host, "nft flush chain ip cuts input")


class Node:
    def __init__(self, command: Sequence[str], folder: Path, variables: dict[str, str]) -> None:
        self.stdout = tempfile.TemporaryFile("w+")  # noqa: SIM115 (`close` closes it)
        self.process = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | variables,
            stdin=subprocess.PIPE,
            stdout=self.stdout,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.lines: list[tuple[float, str]] = []
        self.reader = threading.Thread(target=self.read_messages)
        self.reader.start()

    def read_messages(self) -> None:
        for line in self.process.stderr or ():
            self.lines.append((time.time(), line))

    def messages(self) -> str:
        return "".join(line for _, line in self.lines)

    def said(self, pattern: str, since: float = 0) -> float | None:
        return next((at for at, line in self.lines if at >= since and re.search(pattern, line)), None)

    def await_message(self, pattern: str, since: float = 0) -> float:
        """Returns when it came."""
        wait_until(lambda: self.said(pattern, since) or not self.reader.is_alive(), repr(pattern))
        at = self.said(pattern, since)
        assert at, f"a node ended without saying {pattern!r}"
        return at

    def status(self, patience: float = PATIENCE) -> int:
        status = self.process.wait(patience)
        self.reader.join()
        return status

    def output(self) -> str:
        self.stdout.seek(0)
        return self.stdout.read()

    def figures(self) -> list[tuple[int, ...]]:
        """From the summary, for each node: the records that it handled and sent, and the bytes that it sent."""
        found = re.findall(r"handled ([\d,]+) records, sent ([\d,]+) in ([\d,]+) bytes", self.messages())
        return [tuple(int(number.replace(",", "")) for number in each) for each in found]

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def resident_bytes(self) -> int:
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    def close(self) -> None:
        self.process.kill()
        self.status()
        self.process.__exit__(None, None, None)
        self.stdout.close()


class Cluster(ExitStack):
    """Gives its nodes a folder and a config folder of their own, kills them at the end, and shows what they said
    if a check has failed."""

    def __init__(self, command: Sequence[str | Path], network: Loopback | Namespaces | None = None) -> None:
        super().__init__()
        self.command = [str(each) for each in command]
        self.network = network or Loopback()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="weir-cluster-")))
        self.nodes: list[Node] = []

    def __exit__(self, *failure: object) -> bool:
        super().__exit__(None, None, None)
        if failure[0]:
            for node in self.nodes:
                print("$", *node.process.args, f"# status {node.process.returncode}")
                print("".join(f"{at % 1000:8.3f} {line}" for at, line in node.lines), end="", flush=True)
        return False

    def start(self, *flags: str, prefix: Sequence[str] = (), folder: Path | None = None, **variables: str) -> Node:
        threads = [] if "--threads" in flags else ["--threads", "1"]
        variables = {"XDG_CONFIG_HOME": str(self.folder / "config")} | variables
        node = Node([*prefix, *self.command, *threads, *flags], folder or self.folder, variables)
        self.callback(node.close)
        self.nodes.append(node)
        return node

    def leader(self, nodes: int, *flags: str, **variables: str) -> Node:
        flags = ("--listen", self.network.address(0), "--nodes", str(nodes), *flags)
        return self.start(*flags, prefix=self.network.prefix(0), **variables)

    def worker(self, *flags: str, host: int = 1, folder: Path | None = None, **variables: str) -> Node:
        flags = ("--listen", self.network.address(host), "--join", self.network.address(0), *flags)
        return self.start(*flags, prefix=self.network.prefix(host), folder=folder, **variables)

    def start_all(self, nodes: int, *flags: str) -> list[Node]:
        """The leader is first."""
        return [self.leader(nodes, *flags), *(self.worker(*flags, host=host) for host in range(1, nodes))]

    def open_gate(self) -> None:
        """Lets the job `windows` run to its end."""
        (self.folder / "gate").touch()

    def await_output(self, written_after: float = 0) -> float:
        """Returns when a file of `windows` was committed that had been written to after that time."""
        files = self.folder / "out"
        seen: set[str] = set()

        def has_come() -> bool:
            new = {name for name in os.listdir(files) if name.startswith("part-")} - seen
            seen.update(new)
            return any((files / name).stat().st_mtime > written_after for name in new)

        wait_until(lambda: files.exists() and has_come(), "output")
        return time.time()

    def committed(self) -> Counter[Row]:
        rows: Counter[Row] = Counter()
        for path in (self.folder / "out").glob("part-*"):
            with path.open(newline="") as file:
                rows.update((int(row["key"]), int(row["window"]), int(row["value"])) for row in csv.DictReader(file))
        return rows


def expected_windows(events: int) -> Counter[Row]:
    """What the job `windows` must give."""
    sums: Counter[tuple[int, int]] = Counter()
    counts: Counter[int] = Counter()
    for split in range(6):
        for at in range(events):
            key = (at * 7 + split * 13) % 50
            sums[key, (at // 50 + 1) * 100] += (at * at + split) % 1000
            counts[key] += 1
    rows = Counter((key, window, total) for (key, window), total in sums.items())
    rows.update((key, -1, count) for key, total in counts.items() for count in range(10, total + 1, 10))
    return rows
