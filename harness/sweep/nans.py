"""Tells whether two sides differ only in which of two NaNs an operation passes on.

That follows from the order of the operands, and a compiler may swap those of a sum or a product as it likes.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Callable

from ..declare.pairs import Pair
from ..signatures.places import float_results
from ..symbolic import value_of
from .differences import Difference
from .inputs import Input
from .side import FunctionSide
from .watcher import Watcher
from .world import DemandWorld

_FORMATS = {4: ">f", 8: ">d"}
_INFINITIES = {4: 0x7F80_0000, 8: 0x7FF0 << 48}
_FLOAT_HELPER = re.compile(r".*[sd]f[23]|__aeabi_[fd].*|[fd]p(add|mul)")


def differs_by_choice_of_nan(
    side: FunctionSide, watcher: Watcher, difference: Difference, agrees: Callable[[DemandWorld], bool]
) -> bool:
    """Say whether a failing world has unlike NaNs, and would pass with one NaN for all, and with ordinary floats."""
    size = next((size for size in _FORMATS if _is_nan(value_of(difference.ours), size)), None)
    if size is None or not _is_nan(value_of(difference.theirs), size):
        return False
    nans = {input: value for input, value in watcher.values.items() if input.size == size and _is_nan(value, size)}
    if len(set(nans.values())) < 2 or not _computes_with_floats(side, watcher):
        return False
    # Small negative integers look like NaNs too. A fault in them would show with other negative numbers.
    trials = [dict.fromkeys(nans, max(nans.values())), _ordinary(nans, 1.5), _ordinary(nans, -1.5)]
    return all(agrees(watcher.record.world.with_values(values)) for values in trials)


def _is_nan(bits: int, size: int) -> bool:
    sign = 1 << 8 * size - 1
    return bits < 2 * sign and bits % sign > _INFINITIES[size]


def _ordinary(nans: dict[Input, int], step: float) -> dict[Input, int]:
    return {
        input: int.from_bytes(struct.pack(_FORMATS[input.size], step * number)) for number, input in enumerate(nans, 1)
    }


def _computes_with_floats(side: FunctionSide, watcher: Watcher) -> bool:
    pair, convention = side.function.pair, side.machine.platform.convention
    if isinstance(pair, Pair) and any(_FLOAT_HELPER.fullmatch(each.symbol) for each in pair.original.calls):
        return True
    registers = {*convention.floats, *float_results(convention)}
    return any(side.instruction(site).reads & registers for site, _ in watcher.watched.steps)
