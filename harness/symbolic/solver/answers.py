"""What the solver answers, and how its work is counted."""

from enum import Enum
from typing import NamedTuple

Model = dict[str, int]
"""A value for each variable, by name."""


class Status(Enum):
    """Whether some world meets the conditions."""

    FOUND = "found"
    IMPOSSIBLE = "impossible"
    """No values within the variables' ranges meet them. Proofs rest on this."""
    UNKNOWN = "unknown"
    """The budget ran out first."""


class Answer(NamedTuple):
    """The answer to one query."""

    status: Status
    model: Model
    """If one was found, values that meet every condition. Otherwise it is empty."""
    work: int = 0


IMPOSSIBLE = Answer(Status.IMPOSSIBLE, {})
UNKNOWN = Answer(Status.UNKNOWN, {})

TICKS = 1000
"""The ticks in one unit of work. A tick takes very roughly a microsecond, but it is counted and never timed."""


class Meter:
    """Counts the ticks that a query has used."""

    def __init__(self, ticks: int) -> None:
        self.limit = ticks
        self.used = 0

    @property
    def left(self) -> int:
        """The ticks that may still be used."""
        return max(0, self.limit - self.used)
