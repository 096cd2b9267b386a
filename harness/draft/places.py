"""Finds room for the stack and the arena among a game's own variables."""

from __future__ import annotations

from collections.abc import Sequence

from ..platforms.base import Platform
from ..platforms.convention import round_up

ROOMY_STACK = 0x1000
ROOMY_ARENA = 0x8000
"""A stack and an arena of these sizes are enough for nearly any routine."""

_ALIGNMENT = 0x100


def largest_gap(within: range, taken: Sequence[range]) -> range:
    """Return the longest part of `within` that nothing has taken. It may be empty."""
    gaps = []
    start = within.start
    for span in sorted(taken, key=lambda each: each.start):
        if span.start < within.stop and within.start < span.stop:
            gaps.append(range(start, span.start - span.start % _ALIGNMENT))
            start = max(start, round_up(span.stop, _ALIGNMENT))
    return max([*gaps, range(start, within.stop)], key=len)


def find_room(platform: Platform, usual: range, taken: Sequence[range], roomy: int) -> range:
    """Return as much of the usual place as is free, if that is `roomy` bytes or more.

    Otherwise return the largest free stretch in the memories that hold the platform's own stack and arena.
    """
    room = largest_gap(usual, taken)
    if len(room) >= min(roomy, len(usual)):
        return room
    rooms = [room]
    for default in (platform.stack, platform.arena):
        region = platform.region(default.start)
        if region:  # what lies above the default places may belong to the system
            rooms.append(largest_gap(range(region.start, default.stop), taken))
    return max(rooms, key=len)


def range_literal(addresses: range) -> str:
    """Return a range of addresses as source."""
    return f"range({addresses.start:#010x}, {addresses.stop:#010x})"
