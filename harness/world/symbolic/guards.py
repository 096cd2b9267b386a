"""Guards: decisions about a world's shape, which a path takes on only when it reads a byte that depends on them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ...symbolic import Path, current_path, flaw


class WorldSite(NamedTuple):
    """The site of a decision that the world made, or one of the case's preconditions."""

    name: str
    required: bool = False
    """Whether the decision is that a precondition holds. A world that decides otherwise is of no use."""


@contextmanager
def deciding_at(site: WorldSite) -> Iterator[Path]:
    """Give this site to the decisions that are made within the `with` statement."""
    path = current_path()
    usual = path.site
    path.site = site
    try:
        yield path
    finally:
        path.site = usual


class Guard:
    """Makes some decisions on each path that comes to depend on them. `decide` is the function that makes them."""

    __slots__ = ("_decide", "_last_path", "_name")

    def __init__(self, name: str, decide: Callable[[], object]) -> None:
        self._name = name
        self._decide = decide
        self._last_path: Path | None = None

    @staticmethod
    def repeating(name: str, earlier: Path) -> Guard:
        """Return the guard that passes on the decisions and the flaws of another path."""

        def decide() -> None:
            path = current_path()
            for condition, path.site, pinned in earlier.decisions:
                path.record(condition, pinned)
            for reason in earlier.flaws:
                flaw(reason)

        return Guard(name, decide)

    def record(self) -> None:
        """Put the decisions on the current path."""
        if current_path() is not self._last_path:
            with deciding_at(WorldSite(self._name)) as self._last_path:
                self._decide()
