"""What a field may hold in a world. Any function of a Pick will do, and anything else is a constant."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Literal, overload

from ..support.errors import InputError
from .pick import Pick

Draw = Callable[[Pick], Any]


def drawn(values: object) -> Draw:
    if isinstance(values, ints | floats | one_of | chance):
        return values.__call__  # quicker than calling the object
    return values if callable(values) else lambda pick: values


@dataclass(frozen=True)
class ints:
    """From `low` to `high`, both included and both favoured."""

    low: int
    high: int

    def __post_init__(self) -> None:
        if self.low > self.high:
            raise InputError(f"ints({self.low}, {self.high}) is empty")

    def __call__(self, pick: Pick) -> int:
        return pick.integer(self.low, self.high)


@dataclass(frozen=True)
class floats:
    low: float
    high: float

    def __post_init__(self) -> None:
        if self.low > self.high:
            raise InputError(f"floats({self.low}, {self.high}) is empty")

    def __call__(self, pick: Pick) -> float:
        return pick.real(self.low, self.high)


class one_of:
    """Options are constants or other ranges. Shrinking moves towards the first."""

    def __init__(self, *options: object, weights: Sequence[float] | None = None) -> None:
        if not options or (weights and (len(weights) != len(options) or min(weights) <= 0)):
            raise InputError("one_of needs options, and a positive weight for each if it has weights")
        self.options, self._draws = options, [drawn(option) for option in options]
        self.totals = [float(total) for total in accumulate(weights or [1] * len(options))]

    def __call__(self, pick: Pick) -> Any:
        return self._draws[pick.index(self.totals)](pick)


@dataclass(frozen=True)
class chance:
    """1 with this probability, else 0."""

    probability: float

    def __call__(self, pick: Pick) -> bool:
        return pick.chance(self.probability)


@dataclass(frozen=True)
class lists:
    """For an array: fill a leading part of varying length, and leave the rest zero."""

    each: object = None
    least: int = 0
    most: int | Draw | None = None
    """For `up_to` it may be a range itself, to make long lists rare."""


@dataclass(frozen=True)
class Maybe:
    """The range that `maybe` gives."""

    probability: float
    target: object


class Surely(Maybe):
    """The range that `maybe(1, ...)` gives. Type checkers know by it that the pointer is never null."""


@overload
def maybe(probability: Literal[1], target: object = None) -> Surely: ...
@overload
def maybe(probability: float = 0.5, target: object = None) -> Maybe: ...
def maybe(probability: float = 0.5, target: object = None) -> Maybe:
    """Give a pointer a new target with this probability, and else leave it null. `target` is the target's range."""
    if probability >= 1:
        return Surely(probability, target)
    return Maybe(probability, target)


@dataclass(frozen=True)
class same_as:
    """For a pointer: with this probability the same as an earlier field of its struct, else a new target."""

    field: str
    probability: float = 1.0


@dataclass(frozen=True)
class set_bits:
    """For `flags`: the probability of each of these being set. The others are clear."""

    probabilities: Mapping[int, float]


class _Special:
    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return self._name


class Noise(_Special):
    """The class of `NOISE`."""


ZERO = _Special("ZERO")
"""All zero and null, for `aim` to fill in."""
NOISE = Noise("NOISE")
"""Random bytes from one choice: for large tables and generator states."""


def is_for_a_whole(values: object) -> bool:
    """Whether a range tells how to fill a field, rather than giving a value to store in it."""
    return isinstance(values, lists | Maybe | set_bits | _Special)
