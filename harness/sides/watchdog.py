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
        self.watched: tuple[int, float] | None = None
        """The thread that is in a port, and its deadline. Set it to None as the port ends."""
        self._patience = 0.0
        self._last_words: IO[str] | None = None

    def arm(self, seconds: float) -> None:
        if seconds > self._patience:
            if not self._patience:
                threading.Thread(target=self._watch, name="twinrun watchdog", daemon=True).start()
            self._patience = seconds
            self._renew()
        self.watched = threading.get_ident(), time.monotonic() + seconds

    def exit_when_stuck(self, last_words: IO[str]) -> None:
        """For a worker: a port that is blocked outside Python code costs the process, after a traceback."""
        self._last_words = last_words

    def _renew(self) -> None:
        if self._last_words:
            faulthandler.dump_traceback_later(self._patience + _GRACE, exit=True, file=self._last_words)

    def _watch(self) -> None:
        raise_in, error = ctypes.pythonapi.PyThreadState_SetAsyncExc, ctypes.py_object(NeverEnded)
        while True:
            time.sleep(_TICK)
            watched = self.watched
            if watched is None or time.monotonic() < watched[1]:
                self._renew()
                continue
            thread = ctypes.c_ulong(watched[0])
            if self.watched is watched:  # threads switch only at a call's end or a loop's, so it still holds below
                raise_in(thread, error)


WATCHDOG = Watchdog()
