"""How much a diagnosis may do. Work is counted and never timed, so its outcome is the same on every computer."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Callable
from types import FrameType

WORK = 3_000_000
"""The units of work for a case's first finding. A unit takes roughly a microsecond."""

_WORK_FOR_A_CALL = 0.45
_LAST_RESORT = 20.0
"""The CPU seconds after which all is taken to be spent. Only work that cannot be counted, as in C code, comes to it."""


class Budget:
    """Counts the work of one diagnosis."""

    def __init__(self, size: float) -> None:
        """`size` is its part of `WORK`."""
        self.whole = size * WORK
        self._used = 0.0
        self._deadline = time.process_time() + _LAST_RESORT

    @property
    def used(self) -> float:
        """The work so far. Add to it."""
        if time.process_time() > self._deadline:
            return max(self._used, 2 * self.whole)
        return self._used

    @used.setter
    def used(self, work: float) -> None:
        self._used = work

    def limit_after(self, share: float) -> float:
        """Return what `used` will be once this share of the whole has been spent, or else all that is left."""
        return min(self.used + share * self.whole, self.whole)

    def grow(self, share: float) -> None:
        """Add a share of the whole, for work that few diagnoses come to."""
        self.whole *= 1 + share

    @property
    def left(self) -> float:
        """The work that may still be done."""
        return self.whole - self.used


def work_of(task: Callable[[], object], most: float = math.inf) -> float:
    """Do a task, and return its work, as told by how many functions it calls.

    Do the task once before this, so that the count does not depend on what happens to be in a cache.
    A task that does more than `most` is stopped with OverflowError.
    """
    calls = 0

    def count(frame: FrameType, event: str, argument: object) -> None:
        nonlocal calls
        calls += event in ("call", "c_call")
        if calls * _WORK_FOR_A_CALL > most:
            raise OverflowError("the task is too long")

    previous = sys.getprofile()
    sys.setprofile(count)
    try:
        task()
    finally:
        sys.setprofile(previous)
    return calls * _WORK_FOR_A_CALL
