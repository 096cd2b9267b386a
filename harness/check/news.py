"""What a check tells of itself while it runs, so that the user need not wait for its result.

News never changes a result. If nobody listens, as in a test or on a cluster, it is not even worked out.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from ..result import Finding, Missing
from .totals import Totals


@dataclass(frozen=True)
class Failing:
    """A world is a mismatch. It has been neither shrunk nor traced to a line yet."""

    finding: Finding


@dataclass(frozen=True)
class Unreached:
    """The seeds have all passed, and have left these directions to the search."""

    missing: list[Missing]


@dataclass(frozen=True)
class Stage:
    """What the check is doing now."""

    text: str
    """It is in lower case, such as "shrinking"."""
    work: float = 0.0
    """How many units of work the search has done."""


News = Failing | Unreached | Stage


class _Audience(NamedTuple):
    listen: Callable[[News], None]
    on_mismatch: Callable[[Totals], None]


_audiences: list[_Audience] = []


@contextmanager
def heard_by(listen: Callable[[News], None], on_mismatch: Callable[[Totals], None]) -> Iterator[None]:
    """Give `listen` all the news meanwhile. `on_mismatch` gets the totals whenever a mismatch has been added."""
    _audiences.append(_Audience(listen, on_mismatch))
    try:
        yield
    finally:
        _audiences.pop()


def is_heard() -> bool:
    """Say whether anybody listens."""
    return bool(_audiences)


def tell(news: News) -> None:
    """Pass some news to whoever listens."""
    if _audiences:
        _audiences[-1].listen(news)


def tell_of_mismatch(totals: Totals) -> None:
    """Let whoever listens know that these totals now hold a mismatch."""
    if _audiences:
        _audiences[-1].on_mismatch(totals)
