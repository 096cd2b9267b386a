"""The `Pick` that an `aim` or a `lambda pick:` is given in a symbolic world. Each of its choices is a variable."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from types import FrameType
from typing import Any, Protocol

from ...symbolic import (
    Number,
    Symbolic,
    SymbolicFloat,
    as_float,
    bounds,
    flaw,
    float_bits,
    float_from_bits,
    ieee,
    is_symbolic,
    maximum,
    minimum,
    pin,
    select,
    value_of,
)
from ..pick import Pick, ranked_real, real_rank
from ..scalars import u8
from ..types import Type
from .blocks import SymbolicBlock
from .domains import real_choices
from .script import Script, as_it_is
from .sources import Variables
from .strings import symbolic_bytes

MOST_NOISE = 256
"""Longer noise is given to the user's code as plain bytes."""
_OUR_MODULES = __name__.rsplit(".", 2)[0] + "."


class Generating(Protocol):
    """What a pick needs of the world that is being generated. `Generation` is the implementation."""

    script: Script
    variables: Variables
    culprit: str
    is_plain: bool

    def check_work(self) -> None: ...
    def noise(self, name: str, type: Type[Any], is_plain: bool) -> Sequence[Number]: ...
    def generate_at(self, name: str, type: Type[Any], block: SymbolicBlock, offset: int) -> None: ...
    def generate_new(self, name: str, type: Type[Any], values: object) -> Any: ...


def _present(number: Any) -> Any:
    """Return what an integer or a float is in this world."""
    return number.value if is_symbolic(number) else number


class SymbolicPick(Pick):
    """Serves one run of the user's code, whose variables are named after `scope`. `caller` is the frame that runs it.

    Its bounds may be symbolic too. A choice is then forced into them, as on a tape, so no constraint comes of it.
    """

    def __init__(self, generation: Generating, scope: str, caller: FrameType) -> None:
        super().__init__(0)
        self._generation = generation
        self._script = generation.script
        self._scope = scope
        self._caller = caller
        self._counts: Counter[int] = Counter()

    def _next_name(self) -> str:
        """Name a choice by the line that makes it, so that one more turn of a loop renames nothing after the loop."""
        self._generation.check_work()
        frame = sys._getframe(1)
        while frame is not self._caller and frame.f_back and frame.f_globals["__name__"].startswith(_OUR_MODULES):
            frame = frame.f_back
        line = 0 if frame is self._caller else frame.f_lineno
        self._counts[line] += 1
        return f"{self._scope}:{line}#{self._counts[line]}"

    def _variable(self, name: str, value: int, low: Number, high: Number) -> Any:
        if self._generation.is_plain:
            return value
        free = self._generation.variables.make(name, value, bounds(low)[0], bounds(high)[1])
        if isinstance(low, Symbolic) or isinstance(high, Symbolic):
            return maximum(low, minimum(free, high))
        return free

    def integer(self, low: Any, high: Any) -> Any:
        if low > high:
            raise ValueError(f"there is no integer from {low} to {high}")
        name = self._next_name()
        value = self._script.take(name, lambda: self._script.integer(value_of(low), value_of(high)), as_it_is)
        return self._variable(name, value, low, high)

    uniform = integer

    def index(self, totals: Sequence[Any]) -> Any:
        plain_totals = [float(total) for total in totals]
        name = self._next_name()
        value = self._script.take(name, lambda: self._script.index(plain_totals), as_it_is)
        position = self._variable(name, value, 0, len(totals) - 1)
        for option, (before, after) in enumerate(pairwise([0.0, *plain_totals])):
            if before == after and option != value:  # No seed gives an option whose weight is 0.
                self._generation.variables.require(position != option)
        return position

    def reaches(self, threshold: Any) -> Any:
        if 0 < threshold < 1:
            return self._flag(_present(threshold))
        is_reached = bool(threshold <= 0)
        self._script.take(self._next_name(), lambda: self._script.uniform(is_reached, is_reached))
        return is_reached

    def _flag(self, threshold: float) -> Any:
        name = self._next_name()
        return self._variable(name, self._script.take(name, lambda: self._script.reaches(threshold), as_it_is), 0, 1)

    def chance(self, probability: Any) -> Any:
        if 0 < probability < 1:
            return self._flag(1.0 - _present(probability))
        return probability >= 1

    def count(self, least: Any, most: Any) -> Number:
        """Return the number of turns that `repeat` would make."""
        if least == most:
            return maximum(most, 0)
        number: Number = self.integer(least, most)
        return number

    def repeat(self, least: Any, most: Any) -> Iterator[int]:
        yield from range(pin(self.count(least, most)))

    def optional(self, probability: Any) -> Iterator[int]:
        if self.chance(probability):
            yield 0

    def choice(self, options: Sequence[Any], weights: Sequence[Any] | None = None) -> Any:
        position = self.index(list(accumulate(weights)) if weights else range(1, len(options) + 1))
        if isinstance(position, Symbolic) and type(options) in (list, tuple, range, bytes):
            if all(type(option) in (int, Symbolic) for option in options):
                return select(options, position)
            if all(type(option) in (float, SymbolicFloat) for option in options):
                return float_from_bits(select([float_bits(option) for option in options], position))
        return options[position]

    def real(self, low: Any, high: Any) -> Any:
        if not low <= high:
            raise ValueError(f"there is no number from {low} to {high}")
        ends = _present(low), _present(high)

        def encode(rank: int) -> list[int]:
            wanted = min(max(ranked_real(rank), ends[0]), ends[1])
            return real_choices(wanted, *ends, is_wanted=lambda value: real_rank(value) == real_rank(wanted))

        name = self._next_name()
        value = self._script.take(name, lambda: self._script.real(*ends), encode)
        lowest, highest = (ieee.rank(ieee.DOUBLE, float_bits(as_float(end) + 0.0)) for end in (low, high))
        return float_from_bits(ieee.from_rank(ieee.DOUBLE, self._variable(name, real_rank(value), lowest, highest)))

    def noise(self, size: Any) -> Any:
        size = pin(size)
        is_plain = self._generation.is_plain or size > MOST_NOISE
        if size > MOST_NOISE:
            flaw(f"{self._generation.culprit} takes noise of more than {MOST_NOISE} bytes")
        return symbolic_bytes(self._generation.noise(self._next_name(), u8[size], is_plain))

    def generate(self, type: Type[Any], block: SymbolicBlock, offset: int) -> None:
        """Do what `Struct.randomize` does."""
        self._generation.generate_at(self._next_name(), type, block, offset)

    def generate_new(self, type: Type[Any], values: object) -> Any:
        """Do what `World.new` does."""
        return self._generation.generate_new(self._next_name(), type, values)
