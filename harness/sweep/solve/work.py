"""What the search counts for the runs that it makes, in the units of a `Meter`."""

from __future__ import annotations

from ..record import Record

_FOR_A_RUN = 0.15
_FOR_A_MOMENT = 0.05
_FOR_AN_INSTRUCTION = 0.000_05
_FOR_A_WATCHED_INSTRUCTION = 0.02


def of_a_run(record: Record) -> float:
    """Return the work of making a world, running one side in it and comparing what it did."""
    return _FOR_A_RUN + _FOR_A_MOMENT * len(record.moments) + _FOR_AN_INSTRUCTION * record.spent


def of_a_watched_run(record: Record) -> float:
    """Return the work of repeating a run under watch."""
    return of_a_run(record) + _FOR_A_WATCHED_INSTRUCTION * record.spent
