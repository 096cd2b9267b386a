"""sead::Random, the generator of Breath of the Wild: xorshift128. The facts are from open-ead/sead.

The derived forms take the raw draw as a function, since the game inlines them around it.
"""

from collections.abc import Callable
from ctypes import c_float
from dataclasses import dataclass
from typing import Protocol

from harness.numbers import s32, s64, u32, u64

Draw = Callable[[], int]


class State(Protocol):
    """The four words of a generator."""

    x: int
    y: int
    z: int
    w: int


def seed(state: State, value: int) -> None:
    """Fill the state from one word."""
    words = []
    for k in (1, 2, 3, 4):
        value = u32(0x6C078965 * (value ^ (value >> 30)) + k)
        words.append(value)
    state.x, state.y, state.z, state.w = words


def seed_words(state: State, x: int, y: int, z: int, w: int) -> None:
    """Set the state. Four zeros would never change, so they stand for seed 0."""
    if x or y or z or w:
        state.x, state.y, state.z, state.w = x, y, z, w
    else:
        seed(state, 0)


def draw(state: State) -> int:
    """Step the generator, and return its next word."""
    t = u32(state.x ^ (state.x << 11))
    word = state.w ^ (state.w >> 19) ^ t ^ (t >> 8)
    state.x, state.y, state.z, state.w = state.y, state.z, state.w, word
    return word


@dataclass
class Random:
    """A generator of its own: `below(Random.seeded(42), 100)`."""

    x: int
    y: int
    z: int
    w: int

    @classmethod
    def seeded(cls, value: int) -> "Random":
        """Return a new generator for a seed."""
        generator = cls(0, 0, 0, 0)
        seed(generator, u32(value))
        return generator

    def __call__(self) -> int:
        return draw(self)


def below(draw: Draw, limit: int) -> int:
    """Return an integer from 0 up to, but not including, the limit. It draws even for a limit of 0."""
    return (draw() * limit) >> 32


def between(draw: Draw, low: int, high: int) -> int:
    """Return an integer from `low` up to, but not including, `high`."""
    return s32(low + below(draw, u32(high - low)))


def fraction(draw: Draw) -> float:
    """Return a single-precision number from 0 up to, but not including, 1."""
    return (draw() >> 9) / 2**23


def float_between(draw: Draw, low: float, high: float) -> float:
    """Return a number in a range, rounded to single precision after each step. The game may fuse the last two."""
    span = c_float(high - low).value
    return c_float(low + c_float(span * fraction(draw)).value).value


# The rest follow the library's source, and have not been matched with the game's code.


def boolean(draw: Draw) -> bool:
    """Return the top bit of a draw."""
    return bool(draw() >> 31)


def draw64(draw: Draw) -> int:
    """Return two draws as one number, the first in the high half."""
    return (draw() << 32) | draw()


def between64(draw: Draw, low: int, high: int) -> int:
    """Return a 64-bit integer in a range, from a single draw."""
    return s64(low + (u64(draw() * (high - low)) >> 32))


def double_between(draw: Draw, low: float = 0.0, high: float = 1.0) -> float:
    """Return a double-precision number in a range, from two draws."""
    return low + (high - low) * ((draw64(draw) >> 12) / 2**52)
