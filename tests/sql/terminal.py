"""Runs a command on a pseudo-terminal."""

import os
import pty
import select
import subprocess

TIMEOUT_SECONDS = 60


class Terminal:
    def __init__(self, command, home):
        self.controller, device = pty.openpty()
        self.process = subprocess.Popen(
            command,
            stdin=device,
            stdout=device,
            stderr=device,
            env={**os.environ, "HOME": str(home), "TERM": "xterm", "LC_ALL": "C.UTF-8"},
            # The line editor sends each signal on to its process group.
            start_new_session=True,
        )
        os.close(device)
        self.unread = b""

    def expect(self, text):
        """Returns the output up to the text."""
        while text.encode() not in self.unread:
            if not select.select([self.controller], [], [], TIMEOUT_SECONDS)[0]:
                raise AssertionError(f"no {text!r} in {self.unread!r}")
            self.unread += os.read(self.controller, 65536)
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode()

    def type(self, text):
        os.write(self.controller, text.encode())

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.controller)
