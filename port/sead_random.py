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
    x: int
    y: int
    z: int
    w: int


def seed(state: State, value: int) -> None:
    words = []
    for k in (1, 2, 3, 4):
        value = u32(0x6C078965 * (value ^ value >> 30) + k)
        words.append(value)
    state.x, state.y, state.z, state.w = words


def seed_words(state: State, x: int, y: int, z: int, w: int) -> None:
    """Four zeros would never change, so they stand for seed 0."""
    if x or y or z or w:
        state.x, state.y, state.z, state.w = x, y, z, w
    else:
        seed(state, 0)


def draw(state: State) -> int:
    t = u32(state.x ^ state.x << 11)
    word = state.w ^ state.w >> 19 ^ t ^ t >> 8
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
        generator = cls(0, 0, 0, 0)
        seed(generator, u32(value))
        return generator

    def __call__(self) -> int:
        return draw(self)


def below(draw: Draw, limit: int) -> int:
    """It draws even for a limit of 0."""
    return draw() * limit >> 32


def between(draw: Draw, low: int, high: int) -> int:
    return s32(low + below(draw, u32(high - low)))


def fraction(draw: Draw) -> float:
    return (draw() >> 9) / 2**23


def float_between(draw: Draw, low: float, high: float) -> float:
    """Rounded to single precision after each step. Whether the game fuses the last two is not known."""
    span = c_float(high - low).value
    return c_float(low + c_float(span * fraction(draw)).value).value


# The rest follow the library's source, and have not been matched with the game's code.


def boolean(draw: Draw) -> bool:
    return bool(draw() >> 31)


def draw64(draw: Draw) -> int:
    return draw() << 32 | draw()


def between64(draw: Draw, low: int, high: int) -> int:
    return s64(low + (u64(draw() * (high - low)) >> 32))


def double_between(draw: Draw, low: float = 0.0, high: float = 1.0) -> float:
    return low + (high - low) * ((draw64(draw) >> 12) / 2**52)
