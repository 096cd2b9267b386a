"""Tells whether two sides differ only where a field of 16 bits is so large that sums of it overflow.

Code from different C often wraps such sums at different points. Nothing says whether a game ever has a width or a
position of 40,000, so that is neither equal nor a mismatch.
"""

from __future__ import annotations

from collections.abc import Callable

from .inputs import Input
from .watcher import Watcher
from .world import DemandWorld

_MODULUS = 1 << 16
_LARGE = 1 << 13
_TAMING_SHIFTS = (4, 8)
_MOST_TAMED = 16

Outcome = tuple[int, bool]
"""The mask of the edges that the original takes in a world, and whether the sides agree there."""


def overflowing_fields(ours: Watcher, theirs: Watcher, outcome_of: Callable[[DemandWorld], Outcome]) -> list[Input]:
    """List the large fields without which a failing world would pass, on the same path. If it would not, list none."""
    world, path = ours.record.world, ours.record.reached
    tamed = []
    for input, value in _large_fields(ours, theirs)[:_MOST_TAMED]:
        for shift in _TAMING_SHIFTS:
            milder = world.with_values({input: (value >> shift) % _MODULUS})
            reached, agrees = outcome_of(milder)
            if reached != path:
                continue
            tamed.append(input)
            if agrees:
                # One value that is singled out, as by a comparison without a branch, is no overflow.
                neighbour = world.with_values({input: (value ^ 1) % _MODULUS})
                return [] if outcome_of(neighbour)[1] else tamed
            world = milder
            break
    return []


def _large_fields(ours: Watcher, theirs: Watcher) -> list[tuple[Input, int]]:
    """List the large fields with their values. One whose sign the sides disagree on is left out: that is a fault."""
    found = []
    for input, extensions in ours.halfword_signs.items():
        value = ours.values[input]
        if True in extensions and value >= _MODULUS // 2:
            value -= _MODULUS
        is_disputed = ours.values[input] >= _MODULUS // 2 and theirs.halfword_signs.get(input, extensions) != extensions
        if abs(value) >= _LARGE and not is_disputed:
            found.append((input, value))
    return found
