"""Naming the likely cause of a mismatch, when the evidence fits one of the usual slips."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from typing import Any

from ...numbers.softfloat import strict_rank
from ...sides.python import PythonSide
from ...world.image import WorldImage
from ...world.scalars import float_bits
from ...world.types import Plain
from ..comparison import Comparison, Trial
from ..divergence import RESULT, Divergence, same

_FLOOR = "Python's //, % and >> round down, where C's / and % go toward zero"
_MOST_SWAPPED = 8


def last_places(a: Plain, b: Plain) -> int | None:
    """How many floats apart two plain values are, if both are floats."""
    x, y = float_bits(a), float_bits(b)
    if x is None or y is None or x[1] != y[1]:
        return None
    if x[1] == 4:
        return abs(strict_rank(x[0]) - strict_rank(y[0]))
    ranks = [bits if bits < 1 << 63 else ~(bits - (1 << 63)) for bits in (x[0], y[0])]
    return abs(ranks[0] - ranks[1])


def _pairs(divergence: Divergence) -> Iterator[tuple[Plain, Plain]]:
    """The original's and the port's version of each value that differs, the earliest first."""
    a, b = divergence.events
    if a and b and a.name == b.name:
        yield from ((value, b.arguments.get(key)) for key, value in a.arguments.items())
        yield a.value, b.value
    if divergence.event is None:
        ours, theirs = ({**frame.changes, RESULT: frame.result} for frame in (divergence.original, divergence.port))
        yield from ((ours.get(path), theirs.get(path)) for path in divergence.fields)


def _of_values(a: Plain, b: Plain, ps2: bool) -> str | None:
    if last_places(a, b) == 1:
        hint = "on the PS2, often a multiply with its operands swapped" if ps2 else "a rounding, or the order of a sum"
        return f"one unit in the last place: {hint}"
    if not (isinstance(a, int) and isinstance(b, int)):
        return None
    for bits in (64, 32, 16, 8):
        if abs(a - b) == 1 << bits and min(a, b) < 0 <= max(a, b) < 1 << bits:
            return f"signed against unsigned: these are the same {bits} bits"
        if (a - b) % (1 << bits) == 0 and -(1 << bits) < a < 1 << bits:
            return f"a missing wrap: the two agree in their low {bits} bits"
    return f"floor against truncation: {_FLOOR}" if a <= 0 and b == a - 1 else None


def _of_misfit(cause: str) -> str | None:
    match = re.search(r"(-?\d+) does not fit ([su])(\d+)", cause)
    if match is None:
        return None
    value, bits = int(match[1]), int(match[3])
    kind = "signed against unsigned, or a missing wrap" if -(1 << bits - 1) <= value < 1 << bits else "a missing wrap"
    return f"{kind}: harness.numbers.{match[2]}{bits} wraps as the machine does"


def _of_draws(divergence: Divergence) -> str | None:
    if divergence.event is None:
        return None
    ours, theirs = (frame.events[divergence.event :] for frame in (divergence.original, divergence.port))
    a, b = divergence.events
    if a and b and a.is_draw and b.is_draw and len(ours) > 1 and len(theirs) > 1:
        crossed = [(x.name, x.arguments) == (y.name, y.arguments) for x, y in ((a, theirs[1]), (b, ours[1]))]
        if all(crossed) and (a.name, a.arguments) != (b.name, b.arguments):
            return "two draws swapped: the port makes this one and the next in the other order"
    if a and b and (a.name, a.arguments) == (b.name, b.arguments):
        return "the generator itself, or its state: the same draw gives another value" if a.is_draw else None
    surplus = sum(e.is_draw and bool(b) and e.name == getattr(b, "name", "") for e in theirs)
    surplus -= sum(e.is_draw and e.name == getattr(b, "name", "") for e in ours)
    extra = (
        b
        and b.is_draw
        and (not a or not a.is_draw or (a.name != b.name and surplus > 0 and any(same(a, e) for e in theirs)))
    )
    if not extra and not (a and a.is_draw and (not b or b.name != a.name)):
        return None
    cause = "an extra draw" if extra else "a skipped draw"
    last = divergence.original.events[divergence.event - 1] if divergence.event else None
    if last and last.is_draw and isinstance(last.value, int) and not 0 <= last.value < 1 << 31:
        cause += f". The draw before it is negative as a signed word, and {_FLOOR}"
    return cause


def _swapped_by_trial(comparison: Comparison, world: WorldImage, trial: Trial) -> str | None:
    """Hand the port two of its draws the other way round, and see whether it then agrees."""
    side, names = comparison.port, [hook.name for hook in comparison.case.hooks if hook.is_draw]
    if not isinstance(side, PythonSide) or trial.divergence is None or trial.divergence.index > 3:
        return None
    if len(trial.divergence.port.events) > 4 * _MOST_SWAPPED:  # each try would be slow, and the first few tell little
        return None
    index, real = trial.divergence.index, {name: getattr(side.calls, name) for name in names}
    values: list[Any] = []
    swap: dict[int, Any] = {}

    def draw(tap: Callable[..., Any], *arguments: Any) -> Any:
        value = tap(*arguments)
        if len(side.run.frames) != index:
            return value
        values.append(value)
        return swap.get(len(values) - 1, value)

    try:
        vars(side.calls).update({name: partial(draw, tap) for name, tap in real.items()})
        side.observe(world)
        draws = [event for event in trial.divergence.port.events if event.is_draw]
        drawn = values[: min(len(draws), _MOST_SWAPPED)]
        for i, j in combinations(range(len(drawn)), 2):
            values.clear()
            swap = {i: drawn[j], j: drawn[i]}
            alike = len({(event.name, str(event.arguments)) for event in (draws[i], draws[j])}) == 1
            again = comparison.compare(world, trial.original) if alike and drawn[i] != drawn[j] else trial
            if again.stop and again.stop.slow:
                break
            if again.divergence is None or again.divergence.index > index:
                return f"two draws swapped: the port agrees if it uses draws {i + 1} and {j + 1} the other way round"
    finally:
        vars(side.calls).update(real)
    return None


def likely_cause(comparison: Comparison, world: WorldImage, trial: Trial) -> str | None:
    divergence = trial.divergence
    if divergence is None:
        return None
    if trial.stop:
        return _of_misfit(trial.stop.cause)
    ps2 = comparison.case.game.machine == "ps2"
    by_value = (_of_values(a, b, ps2) for a, b in _pairs(divergence) if a != b)
    return (
        next(by_value, None)
        or _swapped_by_trial(comparison, world, trial)
        or _of_draws(divergence)
        or next(filter(None, by_value), None)
    )
