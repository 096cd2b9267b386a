"""The record of what one symbolic run has relied on."""

from __future__ import annotations

from collections.abc import Hashable
from contextvars import ContextVar, Token
from typing import NamedTuple

from .term import TRUE, Term


class Decision(NamedTuple):
    """One use of a symbolic number that could have gone another way in another world."""

    condition: Term
    """What held in this world."""
    site: Hashable
    """Where the decision was made, in the words of whoever was running."""
    pinned: Term | None = None
    """The term whose exact value was used, if the decision was of that kind."""


class Assumed(NamedTuple):
    """The site of a decision that goes the same way in every world that counts, so that no other way is looked for."""

    what: str
    holds: bool = True
    """If False, this world is one that does not count. The other way is then looked for as usual."""


class Path:
    """The decisions of a run. Every world that meets their conditions runs the same way, unless there is a flaw.

    Symbolic numbers record on the path of the innermost `with` block. A path may be entered more than once.
    """

    def __init__(self) -> None:
        self.decisions: list[Decision] = []
        self.site: Hashable = None
        """The site that the next decision gets."""
        self.flaws: list[str] = []
        """Why the terms may not tell the whole truth. No proof may rest on a path that has a flaw."""
        self.summaries: list[str] = []
        """What was replaced by a formula instead of being followed."""
        self.work = 0
        """About how many operations on symbolic numbers were made. A large one counts as several."""
        self._held: set[Term] = {TRUE}
        self._tokens: list[Token[Path | None]] = []

    def __enter__(self) -> Path:
        self._tokens.append(active_path.set(self))
        return self

    def __exit__(self, *exception: object) -> None:
        active_path.reset(self._tokens.pop())

    def holds(self, condition: Term) -> bool:
        """Says whether this very condition has been recorded."""
        return condition in self._held

    def record(self, condition: Term, pinned: Term | None = None) -> None:
        """Notes that the condition held. One that is on the path already is not noted again."""
        if condition not in self._held:
            self._held.add(condition)
            self.decisions.append(Decision(condition, self.site, pinned))


active_path: ContextVar[Path | None] = ContextVar("path", default=None)
_may_have_escaped = False


def allow_escapes() -> None:
    """Says that unknown code has been given symbolic numbers, and may keep them for as long as the process lives.

    From now on, one that is used outside any path acts as its plain value.
    """
    global _may_have_escaped
    _may_have_escaped = True


def current_path() -> Path:
    """Returns the path that is being recorded. Without one, a decision would be lost, which is normally an error."""
    path = active_path.get()
    if path is not None:
        return path
    if not _may_have_escaped:
        raise RuntimeError("a symbolic number was used outside `with Path()`")
    return Path()


def flaw(reason: str) -> None:
    """Notes on the current path that no proof may rest on it."""
    flaws = current_path().flaws
    if reason not in flaws:
        flaws.append(reason)


def summary(text: str) -> None:
    """Notes on the current path that something was replaced by a formula, which a proof must then name."""
    summaries = current_path().summaries
    if text not in summaries:
        summaries.append(text)
