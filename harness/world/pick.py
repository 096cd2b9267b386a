"""The source of a world's choices. Every choice is an integer within stated bounds."""

from __future__ import annotations

from _random import Random  # without the `random` module's wrapper, which slows seeding by a third
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from hashlib import shake_128
from itertools import accumulate
from math import floor
from typing import NamedTuple, TypeVar

T = TypeVar("T")

FRACTIONS = -(1 << 30) // 6, (1 << 30) - 1
"""The choices for the fraction of a real number. Those below 0 leave it whole."""
NARROW, WIDE = 16, 4096
"""A range below the first is drawn evenly. In one above the second, each magnitude is favoured."""


@lru_cache(maxsize=256)
def _totals(*weights: float) -> list[float]:
    return list(accumulate(weights))


class Pick:
    """Draws from a seed. Only the Mersenne Twister's raw output is used, which no Python version changes."""

    __slots__ = ("_bits", "_random", "start_over")

    def __init__(self, seed: int) -> None:
        generator = Random(seed)
        self._random, self._bits = generator.random, generator.getrandbits
        self.start_over = generator.seed

    def integer(self, low: int, high: int) -> int:
        """Any integer from `low` to `high`, favouring the limits and, in a wide range, each magnitude."""
        random, span = self._random, high - low
        if span < NARROW:
            if span < 0:
                raise ValueError(f"there is no integer from {low} to {high}")
            return low + floor(random() * (span + 1))
        if (roll := random()) < (0.5 if span > WIDE else 0.125):
            return self._favoured(low, high, span.bit_length(), roll)
        return low + self._bits(span.bit_length() + 32) % (span + 1)

    def _favoured(self, low: int, high: int, length: int, roll: float) -> int:
        random, bits = self._random, self._bits
        if roll < 0.125:
            value = (low, high, low + 1, high - 1, 0, 0, 1, -1)[floor(roll * 64.0)]
        else:
            size = floor(random() * length)
            value = (1 << size) + (bits(size) if roll > 0.2 else floor(random() * 3.0) - 1)
            if low < 0 and bits(1):
                value = -value
        return value if low <= value <= high else low + bits(length + 32) % (high - low + 1)

    def uniform(self, low: int, high: int) -> int:
        """Any integer from `low` to `high`, all equally likely."""
        return low + self._bits((high - low).bit_length() + 32) % (high - low + 1)

    def index(self, totals: Sequence[float]) -> int:
        """A position among running totals of weights."""
        return bisect(totals, self._random() * totals[-1])

    def reaches(self, threshold: float) -> bool:
        """Whether a fresh number from 0 to 1 does."""
        return self._random() >= threshold

    def chance(self, probability: float) -> bool:
        return self._random() >= 1.0 - probability if 0.0 < probability < 1.0 else probability >= 1

    def repeat(self, least: int, most: int) -> Iterable[int]:
        """Loop over this to make a varying number of things. Shrinking can then take out any one of them."""
        return range(most if least == most else self.integer(least, most))

    def optional(self, probability: float) -> Iterable[int]:
        """As `repeat`, for one thing or none."""
        return (0,) if self.chance(probability) else ()

    def choice(self, options: Sequence[T], weights: Sequence[float] | None = None) -> T:
        """One of `options`. Shrinking moves towards the first."""
        return options[self.index(_totals(*weights) if weights else range(1, len(options) + 1))]

    def real(self, low: float, high: float) -> float:
        """A number from `low` to `high`. The whole part is a choice of its own, so that it shrinks well."""
        return self._real_from(self.integer(floor(low), floor(high)), low, high)

    def _real_from(self, whole: int, low: float, high: float) -> float:
        fraction = max(0, self.uniform(*FRACTIONS)) / (FRACTIONS[1] + 1)
        if low <= whole <= high - 1:
            return whole + fraction
        start, end = max(low, whole), min(high, whole + 1)
        return start + fraction * (end - start)

    def noise(self, size: int) -> bytes:
        """Bytes from a single choice: quick, but the search cannot steer them."""
        seed = self.uniform(0, 0xFFFF_FFFF)
        return shake_128(b"%d" % seed).digest(size) if seed else bytes(size)


class Choice(NamedTuple):
    low: int
    high: int
    value: int


class Tape(Pick):
    """Plays back choices, each forced into its bounds, then goes on from the seed. Keeps all it gave."""

    def __init__(self, seed: int, values: Sequence[int] = ()) -> None:
        super().__init__(seed)
        self._values = iter(values)
        self.choices: list[Choice] = []
        self.repeats: list[tuple[int, list[int]]] = []
        """For each list: where its count is among the choices, and where each element starts and the last ends."""

    def _elements(self, make: Callable[[], Iterable[int]]) -> Iterator[int]:
        position = len(self.choices)
        numbers = make()
        starts = [len(self.choices)]
        if starts[0] > position:
            self.repeats.append((position, starts))
        for number in numbers:
            yield number
            starts.append(len(self.choices))

    def repeat(self, least: int, most: int) -> Iterable[int]:
        return self._elements(lambda: Pick.repeat(self, least, most))

    def optional(self, probability: float) -> Iterable[int]:
        return self._elements(lambda: Pick.optional(self, probability))

    def _take(self, low: int, high: int, fresh: int) -> int:
        value = next(self._values, fresh)
        value = low if value < low else high if value > high else value
        self.choices.append(tuple.__new__(Choice, (low, high, value)))
        return value

    def integer(self, low: int, high: int) -> int:
        return self._take(low, high, Pick.integer(self, low, high))

    def uniform(self, low: int, high: int) -> int:
        return self._take(low, high, Pick.uniform(self, low, high))

    def index(self, totals: Sequence[float]) -> int:
        return self._take(0, len(totals) - 1, Pick.index(self, totals))

    def reaches(self, threshold: float) -> bool:
        return self._take(0, 1, int(self._random() >= threshold)) == 1

    def chance(self, probability: float) -> bool:
        return self.reaches(1.0 - probability) if 0 < probability < 1 else probability >= 1
