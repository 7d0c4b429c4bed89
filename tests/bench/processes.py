"""Runs the engines that a benchmark compares."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FLINK = str(Path(__file__).resolve().parents[1] / "flink" / "run")


@dataclass
class Finished:
    output: str
    seconds: float
    peak_bytes: int


def run(command: list[str], **options: Any) -> Finished:
    """Ends this program if the command fails. The options are those of subprocess.Popen."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors, **options)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode != 0:
            sys.exit(f"{' '.join(command)} exited with {process.returncode}:\n{errors.read()[-4000:]}")
        return Finished(output.read(), seconds, usage.ru_maxrss * 1024)
