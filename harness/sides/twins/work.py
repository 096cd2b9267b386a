"""Counts what a symbolic run costs, in a way that does not depend on the host or its load."""

from __future__ import annotations

from ...symbolic import Path

_PER_UNIT = 1000
"""A unit of work is about a millisecond, and the costs below are in thousandths of one."""
_START = 2000
_OPERATION = 15
INSTRUCTION = 80
STATEMENT = 10
HOOK = 400
STORED_BYTE = 20
"""The cost of finding the field that a stored byte belongs to."""


class OutOfWork(BaseException):
    """Ends a run that has cost too much. It is not an Exception, so that a port's own handlers let it pass."""


class Meter:
    """Adds up the steps of one run, and its operations on symbolic numbers."""

    def __init__(self, path: Path, most_work: int) -> None:
        self._path = path
        self._limit = most_work * _PER_UNIT
        self._spent = _START - path.work * _OPERATION

    @property
    def work(self) -> int:
        """What the run has cost so far."""
        return (self._spent + self._path.work * _OPERATION) // _PER_UNIT

    def spend(self, cost: int) -> None:
        """Count one step, and raise OutOfWork if that is more than the run may do."""
        self._spent += cost
        if self._spent + self._path.work * _OPERATION > self._limit:
            raise OutOfWork
