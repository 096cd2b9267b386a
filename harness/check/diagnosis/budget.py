"""How much a diagnosis may do. Work is counted and never timed, so its outcome is the same on every computer."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import FrameType

WORK = 3_000_000
"""The units of work for a case's first finding. A unit takes roughly a microsecond."""

_WORK_FOR_A_CALL = 0.45


class Budget:
    """Counts the work of one diagnosis."""

    def __init__(self, size: float) -> None:
        """`size` is its part of `WORK`."""
        self.whole = size * WORK
        self.used = 0.0

    def limit_after(self, share: float) -> float:
        """Return what `used` will be once this share of the whole has been spent, or else all that is left."""
        return min(self.used + share * self.whole, self.whole)

    @property
    def left(self) -> float:
        """The work that may still be done."""
        return self.whole - self.used


def work_of(task: Callable[[], object]) -> float:
    """Do a task, and return its work, as told by how many functions it calls.

    Do the task once before this, so that the count does not depend on what happens to be in a cache.
    """
    calls = 0

    def count(frame: FrameType, event: str, argument: object) -> None:
        nonlocal calls
        calls += event in ("call", "c_call")

    previous = sys.getprofile()
    sys.setprofile(count)
    try:
        task()
    finally:
        sys.setprofile(previous)
    return calls * _WORK_FOR_A_CALL
