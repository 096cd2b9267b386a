"""Tries both ways of a short branch, so that it can be merged into a choice of values.

A way is tried even in a world that does not take it. So during a *trial*, whatever could have an effect calls
`has_effect` first, which abandons the trial. The branch's condition is then decided after all.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ....symbolic import Path, Symbolic, Term, terms
from ....symbolic.path import active_path
from ...freed import UsedAfterFree
from .choices import UNMERGED

_MOST_CALLS = 32
"""A trial is abandoned once it has called this many of the user's functions, since it may recurse without end."""


class _Abandoned(BaseException):
    """A way of a branch cannot be tried."""


class _Trial(Path):
    """The path during a trial. It hands decisions on to the real one, up to the first that pins a number.

    A pin is left out and fails the trial, since it would cost a path for each value in worlds that never need it. The
    decisions before it stay, so that all the worlds on the real path get as far, and give up alike.
    """

    def __init__(self, real: Path) -> None:
        super().__init__()
        self._real = real
        self.site, self.flaws, self.summaries = real.site, real.flaws, real.summaries
        self.has_pinned = False
        self.calls_left = _MOST_CALLS

    def holds(self, condition: Term) -> bool:
        return self._real.holds(condition)

    def record(self, condition: Term, pinned: Term | None = None) -> None:
        real = self._real
        if pinned is not None and pinned.high - pinned.low > 1 and not real.holds(condition):
            self.has_pinned = True
        if not self.has_pinned:
            usual, real.site = real.site, self.site
            real.record(condition, pinned)
            real.site = usual


def is_trying() -> bool:
    """Say whether a trial is under way."""
    return type(active_path.get()) is _Trial


def has_effect() -> None:
    """Abandon the trial, if one is under way."""
    if is_trying():
        raise _Abandoned


def count_call(is_straight: bool) -> None:
    """Note that one of the user's functions begins. A trial can go on only into one that is straight."""
    trial = active_path.get()
    if type(trial) is _Trial:
        trial.calls_left -= 1
        if trial.calls_left < 0 or not is_straight:
            raise _Abandoned


def tried(condition: Any, attempt: Callable[[], Any]) -> Any:
    """Return what an attempt to merge a branch gives, or UNMERGED if the condition is to be decided."""
    path = active_path.get()
    if not isinstance(condition, Symbolic) or path is None:
        return UNMERGED
    if path.holds(condition.term) or path.holds(terms.negate(condition.term)):
        return UNMERGED
    if type(path) is _Trial:  # If the inner branch cannot be merged, it is the outer one that is to be decided.
        value = attempt()
        if value is UNMERGED:
            raise _Abandoned
        return value
    trial = _Trial(path)
    try:
        with trial:
            value = attempt()
    except (Exception, _Abandoned, UsedAfterFree):
        return UNMERGED
    finally:
        path.work += trial.work
    return UNMERGED if trial.has_pinned else value
