"""Recognises differences that come only of where each side's code lies."""

from __future__ import annotations

from ..support.errors import HaltKind
from ..symbolic import value_of
from .differences import WITHOUT_VALUES, Difference
from .function import Function
from .record import Record

_LONGEST_PADDING = 16
"""Code that runs off its end may pass through this many bytes that do nothing before it is stopped."""


def doubt_about_place(function: Function, difference: Difference, rebuilt: Record) -> str:
    """Say why a difference may come of the place of the code, or return "" if it cannot."""
    ours, theirs = (version.span for version in function.versions)
    if difference.aspect not in WITHOUT_VALUES:
        if value_of(difference.ours) in ours and value_of(difference.theirs) in theirs:
            return "each side gives an address within itself: if another function starts there, give it a symbol"
        return ""
    stop = rebuilt.stop
    if stop is None or stop.kind is not HaltKind.BAD_JUMP or stop.target is None:
        return ""
    if difference.moment == len(rebuilt.moments) and 0 <= stop.target - theirs.stop <= _LONGEST_PADDING:
        return "the code runs on past the end of its symbol: give that a size which takes in what follows"
    return ""
