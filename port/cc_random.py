""".hack//Infection's generators. Their behaviour was established by Toyz/piney_apples."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from harness.numbers import EeFloat, s16, s32, u16, u32

Word = Callable[[], int]
"""Draws from genrand."""

WORDS, SHIFT = 624, 397
UNSEEDED = WORDS + 1
FIXED_SEED = 4352


@dataclass
class Generators:
    mt: list[int]
    mti: int
    last_rnd: int
    seed: int
    randcnt: int


@cache
def _seeded(seed: int) -> tuple[int, ...]:
    """The Mersenne Twister's seeding of 1999, which takes half a word from each step."""
    words = []
    for _ in range(WORDS):
        following = u32(69069 * seed + 1)
        words.append(seed & 0xFFFF0000 | following >> 16)
        seed = u32(69069 * following + 1)
    return tuple(words)


def initialise(state: Generators, seed: int) -> None:
    state.mt, state.mti = list(_seeded(seed)), WORDS


def _twist(state: Generators) -> None:
    mt = state.mt[:]
    for n in range(-WORDS, 0):  # counted from the end, so that the later words wrap round to the first
        mixed = mt[n] & 0x80000000 | mt[n + 1] & 0x7FFFFFFF
        mt[n] = mt[n + SHIFT] ^ mixed >> 1 ^ (0x9908B0DF if mixed & 1 else 0)
    state.mt, state.mti = mt, 0


def genrand(state: Generators) -> int:
    if state.mti == UNSEEDED:
        initialise(state, FIXED_SEED)
    if state.mti >= WORDS:
        _twist(state)
    word = state.mt[state.mti]
    state.mti += 1
    word ^= word >> 11
    word ^= word << 7 & 0x9D2C5680
    word ^= word << 15 & 0xEFC60000
    return word ^ word >> 18


def cc_rand(word: Word) -> int:
    """Signed, so a remainder of it can be negative."""
    return s32(word())


def cc_rand_f(word: Word, limit: EeFloat) -> EeFloat:
    """From -limit to limit. It is worked out in software doubles, which round to nearest."""
    return EeFloat(float(limit) * (s32(word()) / 2**31))


def cc_rand_s(state: Generators) -> int:
    value = u16((state.last_rnd ^ 0x1100) - 25939)
    state.last_rnd = u16(value << 2 | value >> 14)
    return s16(state.last_rnd)


def cc_init_rand(state: Generators, frames: int, word: Word, short: Word) -> None:
    """Each scene starts from one fixed state, run on by the frame counter. last_rnd is not reset."""
    initialise(state, FIXED_SEED)
    for _ in range(frames):
        word()
        short()


def fieldrand(state: Generators, limit: int) -> int:
    """It steps even when `limit` is 1."""
    state.randcnt = u32(state.randcnt + 1)
    state.seed = u32(109 * state.seed + 1021) % 0xFFFFFFFE
    return state.seed % limit
