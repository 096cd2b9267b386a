"""A native port's process, as its parent sees it."""

from __future__ import annotations

import mmap
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import weakref
from contextlib import ExitStack, suppress
from typing import Any

from . import child

_LINES = 8


class Ended(Exception):
    """The port's process is gone."""

    def __init__(self, cause: str, last_words: str = "", slow: bool = False) -> None:
        super().__init__(cause)
        self.cause, self.last_words, self.slow = cause, last_words, slow


def _cause(status: int) -> str:
    if status == child.OUT_OF_TIME:
        return "never ends"
    with suppress(ValueError):
        return f"crashes ({signal.Signals(-status).name})"
    return f"ends its process (status {status})"


def _kill(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    with suppress(OSError):
        process.__exit__(None, None, None)


class Process:
    """Its memory outlives it, and it can be started again."""

    def __init__(self, setup: dict[str, Any], size: int) -> None:
        files = ExitStack()
        weakref.finalize(self, files.close)
        self._log = files.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        self._inherited: list[int] = []
        name: int | str
        if sys.platform == "win32":
            name = f"twinrun-{secrets.token_hex(16)}"
            self.memory = memoryview(mmap.mmap(-1, size, name))
        else:
            file = files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            file.truncate(size)
            name = file.fileno()
            self.memory, self._inherited = memoryview(mmap.mmap(name, size)), [name]
        self._setup = {**setup, "memory": name, "size": size}
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Unless it is running."""
        if self._process:
            return
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", child.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            pass_fds=self._inherited,
            env={**os.environ, "RUST_BACKTRACE": "0"},  # it is slow, and the host's frames bury the message
        )
        self._kill = weakref.finalize(self, _kill, self._process)
        self.exchange(self._setup)

    def stop(self) -> None:
        if self._process:
            self._process = None
            self._kill()

    def exchange(self, message: object) -> Any:
        process = self._process
        assert process
        try:
            child.send(process.stdin, message)
            reply = child.receive(process.stdout)
        except (EOFError, OSError, ValueError):
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            self.stop()
            status = process.returncode
            raise Ended(_cause(status), self._last_words(), status == child.OUT_OF_TIME) from None
        if reply[0] == "failed":
            self.stop()
            raise Ended(reply[1], self._last_words())
        return reply

    def _last_words(self) -> str:
        """A panic's message comes before its backtrace, and an assertion's after all else."""
        lines = [line[:300] for line in self.printed().strip().splitlines()]
        return "\n".join([*lines[:_LINES], "...", *lines[-_LINES:]] if len(lines) > 2 * _LINES else lines)

    def printed(self) -> str:
        """The end of what the port has written since the last time."""
        size = self._log.tell()
        if not size:
            return ""
        self._log.seek(max(0, size - (1 << 20)))
        data = self._log.read()
        self._log.seek(0)
        self._log.truncate()
        return data.decode("utf-8", "replace")
