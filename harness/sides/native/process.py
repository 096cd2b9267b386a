"""A native port's process, as its parent sees it."""

from __future__ import annotations

import errno
import mmap
import os
import secrets
import subprocess
import sys
import tempfile
import weakref
from contextlib import ExitStack, suppress
from typing import Any

from ...support.errors import HaltKind
from ...support.resources import signal_name, was_killed
from ..freed import USES_FREED_BLOCK
from . import child

_LINES_AT_EACH_END = 8
_LONGEST_LINE = 300
_MOST_PRINTED = 1 << 20


class PortEnded(Exception):
    """The port cannot go on. Its process has ended, or is to be stopped."""

    def __init__(
        self, cause: str, last_words: str = "", status: int | None = None, kind: HaltKind = HaltKind.OTHER
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        """What happened, in words that can follow "the port"."""
        self.last_words = last_words
        self.kind = HaltKind.OUT_OF_BUDGET if status == child.OUT_OF_TIME else kind
        self.from_outside = status is not None and was_killed(status)
        """Whether the system or a person ended the process, which may be no fault of the port's."""


def _cause(status: int) -> str:
    if status == child.OUT_OF_TIME:
        return "never ends"
    signal = signal_name(status)
    if signal:
        return f"crashes ({signal})"
    return f"ends its process (status {status})"


def _kill(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    with suppress(OSError):
        process.__exit__(None, None, None)


def _raise_if_out_of_room(error: OSError) -> None:
    if error.errno in (errno.ENOMEM, errno.EAGAIN):
        raise MemoryError("there is no room for a native port's process") from error


class PortProcess:
    """The child process and the memory that it shares. The memory outlives the process, which can be started again."""

    def __init__(self, setup: dict[str, Any], size: int) -> None:
        files = ExitStack()
        self._close_files = weakref.finalize(self, files.close)
        self._log = files.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        self._inherited: list[int] = []
        self._process: subprocess.Popen[bytes] | None = None
        try:
            name, mapping = self._share_memory(size, files)
        except OSError as error:
            _raise_if_out_of_room(error)
            raise
        self.memory = memoryview(mapping)
        self._setup = {**setup, "memory": name, "size": size}

    def _share_memory(self, size: int, files: ExitStack) -> tuple[int | str, mmap.mmap]:
        """Return what the child needs to open the shared memory, and the memory."""
        if sys.platform == "win32":
            name = f"twinrun-{secrets.token_hex(16)}"
            return name, mmap.mmap(-1, size, name)
        file = files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        file.truncate(size)
        self._inherited.append(file.fileno())
        return file.fileno(), mmap.mmap(file.fileno(), size)

    def start(self) -> None:
        """Start the process unless it is running, or raise PortEnded if it cannot load the library."""
        if self._process:
            return
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", child.__file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                pass_fds=self._inherited,
                env={**os.environ, "RUST_BACKTRACE": "0"},  # A backtrace is slow, and buries the panic's message.
            )
        except OSError as error:
            _raise_if_out_of_room(error)
            raise
        self._kill = weakref.finalize(self, _kill, self._process)
        self.exchange(self._setup)

    def stop(self) -> None:
        """End the process if it is running."""
        if self._process:
            self._process = None
            self._kill()

    def close(self) -> None:
        """End the process for good. The shared memory is unmapped once the last view of it has gone."""
        self.stop()
        self._close_files()
        self.memory = memoryview(b"")

    def exchange(self, message: object) -> Any:
        """Send a message and return the child's next one, or raise PortEnded."""
        process = self._process
        assert process
        try:
            child.send(process.stdin, message)
            reply = child.receive(process.stdout)
        except (EOFError, OSError, ValueError):
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            self.stop()
            raise PortEnded(_cause(process.returncode), self._last_words(), process.returncode) from None
        if reply[0] == "failed":
            self.stop()
            raise PortEnded(reply[1], self._last_words())
        if reply[0] == "used after free":
            self.stop()
            raise PortEnded(USES_FREED_BLOCK, self._last_words(), kind=HaltKind.USE_AFTER_FREE)
        return reply

    def _last_words(self) -> str:
        """Return both ends of what was printed: a panic's message comes first, and an assertion's comes last."""
        lines = [line[:_LONGEST_LINE] for line in self.printed().strip().splitlines()]
        if len(lines) > 2 * _LINES_AT_EACH_END:
            lines[_LINES_AT_EACH_END:-_LINES_AT_EACH_END] = ["..."]
        return "\n".join(lines)

    def printed(self) -> str:
        """Return the end of what the port has printed since this was last called."""
        size = self._log.tell()
        if not size:
            return ""
        self._log.seek(max(0, size - _MOST_PRINTED))
        data = self._log.read()
        self._log.seek(0)
        self._log.truncate()
        return data.decode("utf-8", "replace")
