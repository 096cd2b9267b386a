"""The status of a project as plain data: every function of each game, and where its port stands.

`twinrun status --json` prints it. A run first removes the page that shows it, so this module imports nothing slow.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Literal, TypedDict

from ..result import Against
from .words import Standing, plural

FOLDER = "status"
"""Where the page, and the latest result of each case, are among the reports."""

State = Standing | Literal["not run", "no case", "library", "stub"]
"""Where a function stands. A library is one that a case exempts, and a stub only jumps on: neither needs a port."""

STATES: tuple[State, ...] = (
    *("mismatch", "error", "inconclusive", "pending", "not run", "equal"),
    *("no case", "library", "stub"),
)
"""The most urgent comes first."""

_MOST_NAMED = 3


class Check(TypedDict):
    """The latest run of one case against one original."""

    case: str
    against: Against | None
    """It is None for a case that has not been run."""
    port: str
    state: State
    proved: bool
    reason: str
    when: str
    out_of_date: str
    """What has changed since. It is empty while the verdict holds."""
    page: str
    """The name of its page, if it has one."""


class FunctionStatus(TypedDict):
    """One function."""

    name: str
    address: int | None
    size: int
    state: State
    out_of_date: bool
    checks: list[Check]
    callers: int
    waits_for: list[str]
    """Its callees that are not equal yet, and that do not call it in turn."""
    calls_pointers: bool


class GameStatus(TypedDict):
    """One game."""

    title: str
    origin: str
    functions: list[FunctionStatus]
    """Those with a case come first, the most urgent on top. The rest are in the order to port them, callees first."""
    has_calls: bool
    """Whether the calls have been read. If not, nothing is known of the order."""
    next: list[str]
    """The functions with no case that wait for no callee. The one with the most callers comes first."""


class Status(TypedDict):
    """A whole project."""

    format: int
    games: list[GameStatus]
    broken_files: dict[str, str]
    unread_files: int
    """How many files of `cases/` have not been loaded as they are now, and may hold further cases."""


def summary(game: GameStatus) -> str:
    """Count a game's functions in one line."""
    counts = Counter(function["state"] for function in game["functions"])
    stale = Counter(function["state"] for function in game["functions"] if function["out_of_date"])
    parts = []
    for state in STATES:
        if counts[state]:
            text = f"{counts[state]:,} {'with no case' if state == 'no case' else state}"
            parts.append(f"{text} ({stale[state]:,} out of date)" if stale[state] else text)
    return f"{plural(len(game['functions']), 'function')}: {', '.join(parts) or 'its program has no symbols'}"


def check_text(check: Check) -> str:
    """Describe a check, after the name of its case."""
    text: str = "proved" if check["proved"] else check["state"]
    if check["against"]:
        text += f" against the {check['against']}"
    if check["port"]:
        text += f" with {check['port']}"
    if check["out_of_date"]:
        return f"{text}, out of date: {check['out_of_date']}"
    return f"{text}: {check['reason']}" if check["reason"] else text


def place_in_order(function: FunctionStatus) -> str:
    """Say what a function that has no case waits for, and how much waits for it."""
    return ", ".join(_facts(function))


def _facts(function: FunctionStatus) -> Iterator[str]:
    if function["size"]:
        yield plural(function["size"], "byte")
    if function["callers"]:
        yield plural(function["callers"], "caller")
    if function["calls_pointers"]:
        yield "calls through a pointer"
    if waits := function["waits_for"]:
        more = f" and {len(waits) - _MOST_NAMED:,} more" if len(waits) > _MOST_NAMED else ""
        yield f"after {' '.join(waits[:_MOST_NAMED])}{more}"
