"""Stops a port that never ends. It uses a thread and no signals, so that it works on every system."""

from __future__ import annotations

import ctypes
import faulthandler
import threading
import time
from collections.abc import Callable
from typing import IO, Any, TypeVar

T = TypeVar("T")

_TICK = 0.1
"""The seconds between two looks at the port."""
_GRACE = 10.0
"""The seconds past its patience that a port which cannot be interrupted has, before its worker is ended."""


class NeverEnded(BaseException):
    """Raised in a port whose time is up. It is not an Exception, so that the port's own handlers let it pass."""


class Watchdog:
    """A thread that raises NeverEnded in the thread that runs a port, once that port's time is up."""

    def __init__(self) -> None:
        self.is_running = False
        self.watched: tuple[int, float] | None = None
        """The thread that is in a port, and its deadline. Set it to None as the port ends."""
        self.in_port: Any = bytearray(1)
        """One byte, which is 1 while a Python port runs. A pool shares it, to learn where a dead worker was."""
        self._longest_patience = 0.0
        self._last_words: IO[str] | None = None

    def start(self) -> None:
        """Start the thread, or raise MemoryError if the system has no room for one."""
        try:
            threading.Thread(target=self._watch, name="twinrun watchdog", daemon=True).start()
        except RuntimeError as error:
            raise MemoryError("no thread can be started") from error
        self.is_running = True

    def arm(self, seconds: float) -> None:
        """Give the calling thread this long from now."""
        if seconds > self._longest_patience:
            self._longest_patience = seconds
            self._put_off_exit()
        self.watched = threading.get_ident(), time.monotonic() + seconds

    def off_the_clock(self, work: Callable[[], T]) -> T:
        """Do some work in the middle of a port's call, and put the port's deadline off by the time that it takes."""
        watched = self.watched
        if watched is None:
            return work()
        thread, deadline = watched
        time_left = deadline - time.monotonic()
        if time_left < 0:  # The watchdog's thread might never happen to look between two such pieces of work.
            raise NeverEnded
        self.watched = None
        result = work()
        self.watched = thread, time.monotonic() + time_left
        return result

    def exit_when_stuck(self, last_words: IO[str]) -> None:
        """For a worker: end the process, with a traceback in this file, if a port is blocked outside Python code."""
        self._last_words = last_words

    def _put_off_exit(self) -> None:
        if self._last_words:
            faulthandler.dump_traceback_later(self._longest_patience + _GRACE, exit=True, file=self._last_words)

    def _watch(self) -> None:
        raise_in_thread = ctypes.pythonapi.PyThreadState_SetAsyncExc
        error = ctypes.py_object(NeverEnded)
        while True:
            time.sleep(_TICK)
            watched = self.watched
            if watched is None or time.monotonic() < watched[1]:
                self._put_off_exit()
                continue
            thread = ctypes.c_ulong(watched[0])
            # Threads switch only at the end of a call or a loop, so the port is still running at the next line.
            if self.watched is watched:
                raise_in_thread(thread, error)


WATCHDOG = Watchdog()
