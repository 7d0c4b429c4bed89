"""Drives headless Chromium through chromedriver."""

import base64
import json
import os
import re
import shutil
import subprocess
import tempfile
import urllib.request
from contextlib import ExitStack
from pathlib import Path
from typing import Any

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--hide-scrollbars",
    "--window-size=1280,1260",
]


def fetch(url: str, body: object = None, method: str | None = None) -> str:
    """Goes through no proxy."""
    request = urllib.request.Request(url, None if body is None else json.dumps(body).encode(), method=method)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as reply:
        return reply.read().decode()


class Browser(ExitStack):
    def __enter__(self) -> "Browser":
        with ExitStack() as undo:
            profile = undo.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            driver = subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True)
            undo.enter_context(driver)
            undo.callback(driver.terminate)
            port = next(found[1] for line in driver.stdout or () if (found := re.search(r"fully on port (\d+)", line)))
            self.session = f"http://127.0.0.1:{port}/session"
            flags = [*FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
            wanted = {
                "goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags},
                "goog:loggingPrefs": {"browser": "SEVERE"},
            }
            self.session += "/" + self.call("", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]
            undo.callback(fetch, self.session, method="DELETE")
            self.push(undo.pop_all())
        return self

    def call(self, path: str, body: object = None) -> Any:
        return json.loads(fetch(self.session + path, body))["value"]

    def open(self, url: str) -> None:
        self.call("/url", {"url": url})

    def run(self, script: str, *arguments: object) -> Any:
        return self.call("/execute/sync", {"script": script, "args": arguments})

    def texts(self, selector: str) -> list[str]:
        return self.run("return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)", selector)

    def errors(self) -> list[str]:
        """Since the last call: exceptions, failed requests and whatever the page's policy has blocked."""
        return [entry["message"] for entry in self.call("/se/log", {"type": "browser"})]

    def save_screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.call("/screenshot")))
