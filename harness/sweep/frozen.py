"""Freezes a world into the values that were used, and shrinks such a world."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from ..check.reduction import lowered, without_runs
from .inputs import Input, Source
from .shape import Shape
from .side import FunctionSide
from .territory import ARENA, STUBS
from .watcher import watch
from .world import DemandWorld

Values = dict[Input, int]

_MOST_TRIES = 400
_MOST_SLOW_TRIES = 60


def frozen(sides: tuple[FunctionSide, ...], shape: Shape, world: DemandWorld) -> DemandWorld:
    """Return a world with no seed in which these sides do the same. All that they do not use is zero in it."""
    values: Values = {}
    for side in sides:
        for input, value in watch(side, side.run(world)).values.items():
            values.setdefault(input, value)
    for input in list(values):
        while input.base is not None:
            input = input.base
            values.setdefault(input, world.value(input))
    # A callee that leaves a zero has changed something, whereas any other zero need not be given.
    given = {input: value for input, value in values.items() if value or is_change(input)}
    return DemandWorld(sides[0].function.platform, shape, None, given)


def is_change(input: Input) -> bool:
    """Say whether an input is a change that a callee makes to memory."""
    return input.source is Source.MEMORY and input.turn > 0


def without_changes(values: Mapping[Input, int]) -> Values:
    """Return values in which no callee changes memory. Each variable starts with its earliest value."""
    found: Values = {}
    for input in sorted(values, key=lambda each: each.turn):
        found.setdefault(_at_the_start(input), values[input])
    return found


def _at_the_start(input: Input) -> Input:
    if input.source is not Source.MEMORY:
        return input
    return input._replace(base=_at_the_start(input.base) if input.base else None, turn=0)


def shrunk(values: Mapping[Input, int], fails: Callable[[Values], bool], is_slow: bool = False) -> Values:
    """Return fewer and plainer values for which `fails` still holds. If that `is_slow`, it is asked less often."""
    shrinker = _Shrinker(dict(values), fails, _MOST_SLOW_TRIES if is_slow else _MOST_TRIES)
    if any(map(is_change, values)):
        shrinker.accepts(without_changes(values))
    shrinker.drop_runs()
    shrinker.simplify_numbers()
    shrinker.drop_runs()
    return shrinker.best


class _Shrinker:
    def __init__(self, values: Values, fails: Callable[[Values], bool], tries: int) -> None:
        self.best = values
        self._fails = fails
        self._tries_left = tries

    def accepts(self, values: Values) -> bool:
        """Try some values, and make them the best if they still fail."""
        self._tries_left -= 1
        if self._tries_left < 0 or not self._fails(values):
            return False
        self.best = values
        return True

    def _does_without(self, inputs: Sequence[Input]) -> bool:
        """Try without these inputs, and without all that lies behind them."""
        gone = set(inputs)
        kept = {input: value for input, value in self.best.items() if gone.isdisjoint(_chain(input))}
        return len(kept) == len(self.best) or self.accepts(kept)

    def drop_runs(self) -> None:
        """Do without as many inputs as possible. Pointers are mostly needed, so they are tried one by one."""
        without_runs([input for input, value in self.best.items() if not _is_pointer(value)], self._does_without)
        for input in [input for input, value in self.best.items() if _is_pointer(value)]:
            self._does_without([input])

    def simplify_numbers(self) -> None:
        """Bring each number nearer to zero, from whichever side is nearer."""
        for input, value in list(self.best.items()):
            if value and not _is_pointer(value):
                modulus = 1 << 8 * input.size
                sign = 1 if value < modulus // 2 else -1
                lowered(value * sign % modulus, partial(self._accepts_number, input, sign))

    def _accepts_number(self, input: Input, sign: int, size: int) -> bool:
        return self.accepts({**self.best, input: size * sign % (1 << 8 * input.size)})


def _is_pointer(value: int) -> bool:
    return value in ARENA or value in STUBS


def _chain(input: Input | None) -> Iterator[Input]:
    while input is not None:
        yield input
        input = input.base
