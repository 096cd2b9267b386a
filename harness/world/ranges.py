"""Ranges, which say what a field may hold when a world starts.

Some ranges give a value to store: `ints`, `floats`, `chance`, any function of a Pick, and any constant. The others
are `FieldRange`s, which say how to fill a field of some type. `one_of` chooses among ranges of either kind.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Literal, overload

from ..support.errors import InputError
from .pick import Pick

Draw = Callable[[Pick], Any]
"""A function that draws one value."""


def as_draw(values: object) -> Draw:
    """Return the function that draws from a range which gives values."""
    if isinstance(values, ints | floats | one_of | chance):
        return values.__call__  # This is quicker than calling the object.
    if callable(values):
        return values
    return lambda pick: values


@dataclass(frozen=True)
class ints:
    """The integers from `low` to `high`. Both ends are included, and both are favoured."""

    low: int
    high: int

    def __post_init__(self) -> None:
        if self.low > self.high:
            raise InputError(f"ints({self.low}, {self.high}) is empty")

    def __call__(self, pick: Pick) -> int:
        return pick.integer(self.low, self.high)


@dataclass(frozen=True)
class floats:
    """The real numbers from `low` to `high`. Both ends are included, and whole numbers are favoured."""

    low: float
    high: float

    def __post_init__(self) -> None:
        if self.low > self.high:
            raise InputError(f"floats({self.low}, {self.high}) is empty")

    def __call__(self, pick: Pick) -> float:
        return pick.real(self.low, self.high)


class one_of:
    """A choice among constants or other ranges. Shrinking moves towards the first."""

    def __init__(self, *options: object, weights: Sequence[float] | None = None) -> None:
        weights = weights or [1] * len(options)
        if not options or len(weights) != len(options) or min(weights) <= 0:
            raise InputError("one_of needs options, and a positive weight for each if it has weights")
        self.options = options
        self.totals = [float(total) for total in accumulate(weights)]
        """The running totals of the weights."""
        self._draws = [as_draw(option) for option in options]

    def __call__(self, pick: Pick) -> Any:
        return self._draws[pick.index(self.totals)](pick)


@dataclass(frozen=True)
class chance:
    """The value 1 with this probability, and else 0."""

    probability: float

    def __call__(self, pick: Pick) -> bool:
        return pick.chance(self.probability)


@dataclass(frozen=True)
class same_as:
    """With this probability a field is a copy of an earlier one beside it. Else it is drawn as if it had no range.

    Two pointers then share one target.
    """

    field: str
    probability: float = 1.0


class FieldRange:
    """A range that says how to fill a field, and gives no value of its own."""


@dataclass(frozen=True)
class lists(FieldRange):
    """Fills a leading part of an array, of varying length, from the range `each`. The rest stays zero."""

    each: object = None
    least: int = 0
    most: int | Draw | None = None
    """For `up_to` this may be a range itself, to make long lists rare."""


@dataclass(frozen=True)
class Maybe(FieldRange):
    """The range that `maybe` gives."""

    probability: float
    target: object

    def __repr__(self) -> str:
        return f"maybe({self.probability})"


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
class set_bits(FieldRange):
    """Gives each of these `flags` its probability of being set. The other flags are clear."""

    probabilities: Mapping[int, float]


class Zero(FieldRange):
    """The class of `ZERO`."""

    def __repr__(self) -> str:
        return "ZERO"


class Noise(FieldRange):
    """The class of `NOISE`."""

    def __repr__(self) -> str:
        return "NOISE"


ZERO = Zero()
"""Leaves numbers zero and pointers null, for `aim` to fill in."""
NOISE = Noise()
"""Random bytes from one choice, for large tables and generator states. A pointer gets a target of such bytes."""
