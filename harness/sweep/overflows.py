"""Tells whether two sides differ only where a field of 16 bits is so large that sums of it overflow.

Code from different C often wraps such sums at different points. Nothing says whether a game ever has a width or a
position of 40,000, so that is neither equal nor a mismatch. The same goes for the upper bits of a narrow argument.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice, product

from .function import Function
from .inputs import Input, Source
from .watcher import Watcher
from .world import DemandWorld

_WORD = 4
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


def unextended_arguments(
    function: Function, world: DemandWorld, outcome_of: Callable[[DemandWorld], Outcome]
) -> list[Input]:
    """List the arguments that only one side narrows, if a failing world would pass had its caller extended them.

    One compiler trusts a caller to do so and another does not, but the rebuilt parameter may also be too narrow.
    """
    choices: dict[Input, set[int]] = {}
    for value in function.interface.signature.parameters:
        if value.narrow_size:
            input = Input(Source.ARGUMENT, _WORD, value.name)
            modulus = 1 << 8 * value.narrow_size
            low = world.value(input) % modulus
            choices[input] = {low, (low - modulus if low >= modulus // 2 else low) % (1 << 8 * _WORD)}
    for values in islice(product(*map(sorted, choices.values())), _MOST_TAMED):
        changed = {input: value for input, value in zip(choices, values, strict=True) if value != world.value(input)}
        if changed and outcome_of(world.with_values(changed))[1]:
            return list(changed)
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
