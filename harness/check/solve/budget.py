"""How much the search may do. Work is counted, so no result depends on the load of the computer.

Only a run for a set time also looks at the clock.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable

WORK = 1000.0
"""The units of work in one *share*. A unit takes very roughly a millisecond. Each stage has so many shares."""

OUT_OF_TIME = "--for cut the search short"
"""Why a search that has met its deadline gives no proof."""

_BEYOND_ANY_LIMIT = 1e15
_SHARES_IN_A_SECOND = 0.25
"""A query cannot be interrupted, and may take more than a share. So a share is only a part of the time allowed."""


class Meter:
    """Counts the work of one search.

    Once its time is up, it reads as if every budget were spent. So each stage ends where it would for lack of budget,
    and never between running a world and judging it.
    """

    def __init__(self, effort: float, deadline: float = math.inf, on_work: Callable[[], None] = lambda: None) -> None:
        """`effort` multiplies every stage's budget. `deadline` is a value of `time.monotonic`."""
        self.work = 0.0
        """The work that has really been done."""
        self.is_out_of_time = False
        self._deadline = deadline
        self._on_work = on_work
        self.share = WORK * min(effort, max(1.0, (deadline - time.monotonic()) * _SHARES_IN_A_SECOND))

    @property
    def used(self) -> float:
        """What is to be held against a limit. Add to it to count work."""
        if self.is_out_of_time:
            return _BEYOND_ANY_LIMIT
        return self.work

    @used.setter
    def used(self, value: float) -> None:
        if not self.is_out_of_time:
            self.work = value
            self.is_out_of_time = time.monotonic() > self._deadline
            self._on_work()

    def limit_after(self, shares: float) -> float:
        """Return what `used` will be once so many more shares have been spent."""
        return self.work + shares * self.share
