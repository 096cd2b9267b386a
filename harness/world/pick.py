"""The source of a world's choices. Every choice is an integer within stated bounds.

A seed must give the same world in every release, so the order and the arithmetic of these draws never change.
"""

from __future__ import annotations

import struct
from _random import Random  # The `random` module's wrapper would slow seeding by a third.
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from hashlib import shake_128
from itertools import accumulate
from math import floor
from typing import NamedTuple, TypeVar

T = TypeVar("T")

NARROW = 16
"""A range whose ends are closer than this is drawn evenly."""
WIDE = 4096
"""In a range whose ends are further apart than this, each order of magnitude is favoured."""
LIMIT_SHARE = 0.125
"""The share of draws that go to a range's ends, their neighbours, 0, 1 and -1."""
NEAR_POWER_SHARE = 0.2
"""In a wide range, the draws from `LIMIT_SHARE` up to this share go to a power of two or its neighbours."""
FAVOURED_SHARE = 0.5
"""In a wide range, the draws from `NEAR_POWER_SHARE` up to this share choose an order of magnitude first."""
SPARE_BITS = 32
"""An even draw takes a remainder of this many more bits than it needs, which makes its bias negligible."""
WHOLE = 1 << 30
"""The fraction of a real number is a choice divided by this."""
LEAST_FRACTION = -WHOLE // 6
"""The lowest such choice. Those below 0 leave the number whole, so one real number in seven is."""
EXACT = 1 << 96
"""A mark on a tape, which no seed gives. It says that the next real number or noise is given exactly: see `Tape`."""
LAST_NOISE = 0xFFFF_FFFF
"""The greatest choice that noise is made from."""


@lru_cache(maxsize=256)
def _running_totals(*weights: float) -> list[float]:
    return list(accumulate(weights))


def real_rank(value: float) -> int:
    """Return a double's place in the order of all doubles. 0.0 has the place 0, and -0.0 has -1."""
    word: int = struct.unpack("<q", struct.pack("<d", value))[0]
    return word if word >= 0 else -1 - (word + (1 << 63))


def ranked_real(rank: int) -> float:
    """Return the double that has this place. It is the inverse of `real_rank`."""
    word = rank if rank >= 0 else -1 - rank - (1 << 63)
    value: float = struct.unpack("<d", struct.pack("<q", word))[0]
    return value


def real_ranks(low: float, high: float) -> tuple[int, int]:
    """Return the places of the ends of a range of real numbers. An end that is zero is taken to be 0.0."""
    return real_rank(low + 0.0), real_rank(high + 0.0)


class Pick:
    """Draws choices from a seed. It uses only the Mersenne Twister's raw output, which no Python version changes."""

    __slots__ = ("_bits", "_random", "start_over")

    def __init__(self, seed: int) -> None:
        generator = Random(seed)
        self._random = generator.random
        self._bits = generator.getrandbits
        self.start_over = generator.seed
        """Takes another seed, which is quicker than making a new Pick."""

    def integer(self, low: int, high: int) -> int:
        """Return an integer from `low` to `high`, favouring the limits and, in a wide range, each magnitude."""
        span = high - low
        if span < NARROW:
            if span < 0:
                raise ValueError(f"there is no integer from {low} to {high}")
            return low + floor(self._random() * (span + 1))
        roll = self._random()
        if roll < (FAVOURED_SHARE if span > WIDE else LIMIT_SHARE):
            return self._favoured(low, high, span.bit_length(), roll)
        return low + self._bits(span.bit_length() + SPARE_BITS) % (span + 1)

    def _favoured(self, low: int, high: int, bit_length: int, roll: float) -> int:
        """Return the kind of favoured integer that `roll` asks for, or any integer if that one is out of range."""
        if roll < LIMIT_SHARE:
            limits = (low, high, low + 1, high - 1, 0, 0, 1, -1)
            value = limits[floor(roll * 64.0)]  # Each takes an eighth of the share.
        else:
            power = floor(self._random() * bit_length)
            if roll > NEAR_POWER_SHARE:
                value = (1 << power) + self._bits(power)
            else:
                value = (1 << power) + floor(self._random() * 3.0) - 1
            if low < 0 and self._bits(1):
                value = -value
        if low <= value <= high:
            return value
        return low + self._bits(bit_length + SPARE_BITS) % (high - low + 1)

    def uniform(self, low: int, high: int) -> int:
        """Return an integer from `low` to `high`, all equally likely."""
        return low + self._bits((high - low).bit_length() + SPARE_BITS) % (high - low + 1)

    def index(self, totals: Sequence[float]) -> int:
        """Return a position among some options, given the running totals of their weights."""
        return bisect(totals, self._random() * totals[-1])

    def reaches(self, threshold: float) -> bool:
        """Say whether a fresh number from 0 to 1 is at least `threshold`."""
        return self._random() >= threshold

    def chance(self, probability: float) -> bool:
        """Return True with this probability. What is certain takes no choice."""
        if 0.0 < probability < 1.0:
            return self._random() >= 1.0 - probability
        return probability >= 1

    def repeat(self, least: int, most: int) -> Iterable[int]:
        """Loop over this to make a varying number of things. Shrinking can then take out any one of them."""
        if least == most:
            return range(most)
        return range(self.integer(least, most))

    def optional(self, probability: float) -> Iterable[int]:
        """Loop over this to make one thing with this probability, or else none."""
        return (0,) if self.chance(probability) else ()

    def choice(self, options: Sequence[T], weights: Sequence[float] | None = None) -> T:
        """Return one of `options`. Shrinking moves towards the first."""
        if weights:
            return options[self.index(_running_totals(*weights))]
        return options[self.index(range(1, len(options) + 1))]

    def real(self, low: float, high: float) -> float:
        """Return a number from `low` to `high`. Its whole part is a choice of its own, so that it shrinks well."""
        return self._add_fraction(self.integer(floor(low), floor(high)), low, high)

    def _add_fraction(self, whole: int, low: float, high: float) -> float:
        fraction = max(0, self.uniform(LEAST_FRACTION, WHOLE - 1)) / WHOLE
        if low <= whole <= high - 1:
            return whole + fraction
        start = max(low, whole)
        end = min(high, whole + 1)
        return start + fraction * (end - start)

    def noise(self, size: int) -> bytes:
        """Return random bytes that come from a single choice. That is quick."""
        seed = self.uniform(0, LAST_NOISE)
        if seed == 0:  # Shrinking ends here.
            return bytes(size)
        return shake_128(b"%d" % seed).digest(size)


class Choice(NamedTuple):
    """One integer that was chosen, with the bounds that it was chosen within."""

    low: int
    high: int
    value: int


class Tape(Pick):
    """Plays back given choices, each forced into its bounds, and then goes on from the seed. It records every choice.

    Any list of integers thus makes a valid world, which is what lets the search and the shrinker change them freely.

    A seed's choices reach only some real numbers and some noise. To reach the others, a tape may have the mark `EXACT`
    in front of either. A real number is then given by its `real_rank`. Noise is then followed by a list of patches,
    each of which is a position and the byte to put there.
    """

    def __init__(self, seed: int, values: Sequence[int] = ()) -> None:
        super().__init__(seed)
        self._given = values
        self._values = iter(values)
        self.choices: list[Choice] = []
        self.repeats: list[tuple[int, list[int]]] = []
        """For each list: where its count is among the choices, and where each element starts and the last ends."""

    def _elements(self, choose_count: Callable[[], Iterable[int]]) -> Iterator[int]:
        """Run a loop of `repeat` or `optional`, and note which choices each of its turns takes."""
        count_position = len(self.choices)
        numbers = choose_count()
        starts = [len(self.choices)]
        if starts[0] > count_position:
            self.repeats.append((count_position, starts))
        for number in numbers:
            yield number
            starts.append(len(self.choices))

    def repeat(self, least: int, most: int) -> Iterable[int]:
        return self._elements(lambda: Pick.repeat(self, least, most))

    def optional(self, probability: float) -> Iterable[int]:
        return self._elements(lambda: Pick.optional(self, probability))

    def _take(self, low: int, high: int, from_seed: int) -> int:
        value = next(self._values, from_seed)
        if value < low:
            value = low
        elif value > high:
            value = high
        self.choices.append(tuple.__new__(Choice, (low, high, value)))  # This is quicker than calling Choice.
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
        if 0 < probability < 1:
            return self.reaches(1.0 - probability)
        return probability >= 1

    def _is_exact_next(self) -> bool:
        """Say whether the next choice is the mark `EXACT`."""
        position = len(self.choices)
        return position < len(self._given) and self._given[position] == EXACT

    def real(self, low: float, high: float) -> float:
        if not self._is_exact_next():
            return super().real(low, high)
        self._take(EXACT, EXACT, EXACT)
        return ranked_real(self.uniform(*real_ranks(low, high)))

    def noise(self, size: int) -> bytes:
        if not self._is_exact_next():
            return super().noise(size)
        self._take(EXACT, EXACT, EXACT)
        patched = bytearray(super().noise(size))
        for _ in self.repeat(0, size):
            position = self.uniform(0, size - 1)
            patched[position] = self.uniform(0, 0xFF)
        return bytes(patched)
