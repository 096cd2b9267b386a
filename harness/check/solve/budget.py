"""How much the search may do. Work is counted and never timed, so no result depends on the load of the computer."""

from __future__ import annotations

WORK = 1000.0
"""The units of work in one *share*. A unit takes very roughly a millisecond. Each stage has so many shares."""


class Meter:
    """Counts the work of one search."""

    def __init__(self, effort: float) -> None:
        """`effort` multiplies every stage's budget."""
        self.used = 0.0
        self.share = WORK * effort

    def limit_after(self, shares: float) -> float:
        """Return what `used` will be once so many more shares have been spent."""
        return self.used + shares * self.share
