"""Stops a port that never ends, without signals, so that it works on every system."""

from __future__ import annotations

import ctypes
import faulthandler
import threading
import time
from typing import IO

_TICK = 0.1
_GRACE = 10.0


class NeverEnded(BaseException):
    """Not an Exception, so that a port's own handlers let it pass."""


class Watchdog:
    def __init__(self) -> None:
        self._deadline: float | None = None
        self._patience = 0.0
        self._target = 0
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._last_words: IO[str] | None = None

    def arm(self, seconds: float) -> None:
        if self._thread is None:
            self._thread = threading.Thread(target=self._watch, name="twinrun watchdog", daemon=True)
            self._thread.start()
        if seconds > self._patience:
            self._patience = seconds
            self._renew()
        self._target, self._deadline = threading.get_ident(), time.monotonic() + seconds

    def disarm(self) -> None:
        with self._lock:
            self._deadline = None

    def exit_when_stuck(self, last_words: IO[str]) -> None:
        """For a worker: a port that is blocked outside Python code costs the process, after a traceback."""
        self._last_words = last_words

    def _renew(self) -> None:
        if self._last_words:
            faulthandler.dump_traceback_later(self._patience + _GRACE, exit=True, file=self._last_words)

    def _watch(self) -> None:
        while True:
            time.sleep(_TICK)
            with self._lock:
                if self._deadline is None or time.monotonic() < self._deadline:
                    self._renew()
                else:
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(
                        ctypes.c_ulong(self._target), ctypes.py_object(NeverEnded)
                    )


WATCHDOG = Watchdog()
