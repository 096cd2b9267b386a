"""Draws a project's status in the terminal. What the reader needs most comes last, where it stays on the screen."""

from __future__ import annotations

from collections.abc import Iterator

from . import status
from .status import FunctionStatus, GameStatus
from .words import tame

_WIDEST_NAME = 40
_WIDEST_STATE = len("inconclusive")
_MOST_NEXT = 10


def game_lines(game: GameStatus, is_brief: bool) -> Iterator[str]:
    """Yield the lines of one game. If they are to be brief, they leave out the functions that have no case."""
    with_cases = [function for function in game["functions"] if function["checks"]]
    others = [] if is_brief else [function for function in game["functions"] if not function["checks"]]
    width = min(_WIDEST_NAME, max((len(function["name"]) for function in (*with_cases, *others)), default=0))
    yield tame(f"{game['title']}: the functions of {game['origin']}")
    for function in (*others, *reversed(with_cases)):
        yield from _function_lines(function, width)
    yield tame(f"\n{status.summary(game)}.")
    if game["next"]:
        yield "\nPort next, as no callee of theirs is left to port:"
        by_name = {function["name"]: function for function in game["functions"]}
        for name in game["next"][:_MOST_NEXT]:
            yield tame(f"  {name:{width}}  {status.place_in_order(by_name[name])}").rstrip()
    elif not game["has_calls"]:
        yield "To learn which to port next, name your copy of the game with --original."


def _function_lines(function: FunctionStatus, width: int) -> Iterator[str]:
    state = function["state"].upper() if function["state"] in ("mismatch", "error") else function["state"]
    start = f"  {state:{_WIDEST_STATE}}  {function['name']:{width}}"
    remarks = [f"{check['case']}: {status.check_text(check)}" for check in function["checks"]]
    for remark in remarks or [status.place_in_order(function)]:
        yield tame(f"{start}  {remark}".replace("\n", " ")).rstrip()
        start = " " * len(start)
