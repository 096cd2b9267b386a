""".hack//Infection's random number generators. Their behaviour was established by Toyz/piney_apples."""

from collections.abc import Callable
from functools import cache
from typing import Protocol

from harness.numbers import EeFloat, s16, s32, u16, u32

Draw = Callable[[], int]
"""Makes one draw from a generator."""

# The Mersenne Twister, MT19937.
WORDS = 624
SHIFT = 397
TWIST = 0x9908B0DF
UNSEEDED = WORDS + 1
FIXED_SEED = 4352


class Generators(Protocol):
    """The state of the game's three generators."""

    mt: list[int]
    """The twister's words."""
    mti: int
    """The index of the twister's next word, or UNSEEDED."""
    last_rnd: int
    """The state of `cc_rand_s`."""
    seed: int
    """The state of `fieldrand`."""
    randcnt: int
    """How often `fieldrand` has drawn."""


@cache
def _first_words(seed: int) -> tuple[int, ...]:
    """This is the twister's seeding of 1999, which takes half a word from each step."""
    words = []
    for _ in range(WORDS):
        following = u32(69069 * seed + 1)
        words.append(seed & 0xFFFF0000 | following >> 16)
        seed = u32(69069 * following + 1)
    return tuple(words)


def initialise(state: Generators, seed: int) -> None:
    """Seeds the twister. Its next draw will twist first."""
    state.mt = list(_first_words(seed))
    state.mti = WORDS


def _twist(state: Generators) -> None:
    mt = state.mt[:]
    for n in range(-WORDS, 0):  # counted from the end, so that the later words wrap round to the first
        mixed = mt[n] & 0x80000000 | mt[n + 1] & 0x7FFFFFFF
        mt[n] = mt[n + SHIFT] ^ (mixed >> 1) ^ (TWIST if mixed & 1 else 0)
    state.mt = mt
    state.mti = 0


def genrand(state: Generators) -> int:
    """Draws an unsigned 32-bit word from the twister."""
    if state.mti == UNSEEDED:
        initialise(state, FIXED_SEED)
    if state.mti >= WORDS:
        _twist(state)
    word = state.mt[state.mti]
    state.mti += 1
    word ^= word >> 11
    word ^= (word << 7) & 0x9D2C5680
    word ^= (word << 15) & 0xEFC60000
    return word ^ (word >> 18)


def cc_rand(word: Draw) -> int:
    """Draws a word from the twister as a signed number, so a remainder of it can be negative."""
    return s32(word())


def cc_rand_f(word: Draw, limit: EeFloat) -> EeFloat:
    """Draws a number from -limit to limit. The game works it out in software doubles, which round to nearest."""
    return EeFloat(float(limit) * (s32(word()) / 2**31))


def cc_rand_s(state: Generators) -> int:
    """Draws a signed 16-bit number from the small generator."""
    value = u16((state.last_rnd ^ 0x1100) - 25939)
    state.last_rnd = u16(value << 2 | value >> 14)
    return s16(state.last_rnd)


def cc_init_rand(state: Generators, frames: int, word: Draw, short: Draw) -> None:
    """Starts a scene from one fixed state, which is run on by the frame counter. The small generator is not reset."""
    initialise(state, FIXED_SEED)
    for _ in range(frames):
        word()
        short()


def fieldrand(state: Generators, limit: int) -> int:
    """Draws a number below `limit` from the generator that lays fields out. It steps even when `limit` is 1."""
    state.randcnt = u32(state.randcnt + 1)
    state.seed = u32(109 * state.seed + 1021) % 0xFFFFFFFE
    return state.seed % limit
