"""ccRand and its kin, and fieldrand."""

from typing import Any

from harness import (
    ZERO,
    Frames,
    Pick,
    Rng,
    Routine,
    Struct,
    Unreached,
    World,
    at,
    case,
    ee32,
    floats,
    given,
    ints,
    one_of,
    ptr,
    s16,
    s32,
    u16,
    u32,
    u64,
)
from port import cc_random

from .game import DIFFED, GAME, SOFT_FLOATS

WORD = 2**32 - 1


def near_the_second_modulus(pick: Pick) -> int:
    """A state of fieldrand that meets its second modulus within a few steps: only two states ever do."""
    seed = pick.choice((0x2A467565, 0x04B27ECA))
    for _ in range(pick.uniform(0, 15)):
        seed = (seed - 1021) * pow(109, -1, 2**32) & WORD
    return seed


class Seeded(World):
    mt = at("mt", u64[624], ZERO)
    mti = at("mti", s32, one_of(ints(0, 623), 623, 624, 625, weights=(45, 1, 1, 2)))
    last_rnd = at("lastRnd", u16)
    seed = at("seed", u32, one_of(ints(0, 0xFFFFFFFD), near_the_second_modulus, 0x8137A7E1, weights=(12, 3, 1)))
    randcnt = at("randcnt", u32)

    def aim(self, pick: Pick) -> None:
        words: Any = memoryview(pick.noise(4 * 624)).cast("I")
        self.mt = words  # 64-bit words that hold 32 bits
        if not any(self.mt[:2]):  # a twister of zeros would only ever draw 0
            self.mt = [n * 0x9E3779B9 & WORD for n in range(624)]
        self.mt[self.mti % 624] = pick.integer(0, WORD)


GENRAND = Rng("genrand", returns=u32, port=cc_random.genrand)
CC_RAND_S = Rng("ccRandS", returns=s16, port=cc_random.cc_rand_s, name="cc_rand_s")
FIELDRAND = Rng("fieldrand", limit=u32, returns=u32, port=cc_random.fieldrand)


class Draws(Seeded):
    mti = at("mti", s32, one_of(ints(0, 623), 623, 624, 625))
    draws = given(u32, one_of(ints(1, 20), ints(1, 1300), weights=(24, 1)))


@case(GAME, Draws, Routine("ccRand", returns=s32), hooks=[GENRAND], frames=Frames("draws"), worlds=200, notes=[DIFFED])
def cc_rand(w: Any, calls: Any) -> int:
    """The Mersenne Twister, as a signed word."""
    return cc_random.cc_rand(calls.genrand)


class FloatDraws(Draws):
    limit = given(ee32, one_of(floats(-10, 10), floats(-1e6, 1e6)))


@case(
    GAME,
    FloatDraws,
    Routine("ccRandF", "limit", returns=ee32),
    hooks=[GENRAND],
    frames=Frames("draws"),
    exempt=SOFT_FLOATS,
    worlds=200,
    notes=[DIFFED],
)
def cc_rand_f(w: Any, calls: Any) -> Any:
    """A float on either side of 0."""
    return cc_random.cc_rand_f(calls.genrand, w.limit)


@case(
    GAME, Draws, Routine("ccRandS", returns=s16), hooks=[CC_RAND_S], frames=Frames("draws"), worlds=200, notes=[DIFFED]
)
def cc_rand_s(w: Any, calls: Any) -> Any:
    """The 16-bit generator."""
    return calls.cc_rand_s()


class FieldDraws(Draws):
    limit = given(u32, ints(1, 48000))


@case(
    GAME,
    FieldDraws,
    Routine("fieldrand", "limit", returns=u32),
    hooks=[FIELDRAND],
    frames=Frames("draws"),
    worlds=200,
    notes=[DIFFED],
)
def fieldrand(w: Any, calls: Any) -> Any:
    """The generator that lays a field out."""
    return calls.fieldrand(w.limit)


class System(Struct, size=0x35C):
    frames = at(0x358, u32, one_of(ints(0, 20), ints(0, 2000), weights=(9, 1)))


class SceneStart(Seeded):
    system = at("ccSys", ptr(System))


@case(
    GAME,
    SceneStart,
    Routine("ccInitRand", returns=None),
    hooks=[GENRAND, CC_RAND_S],
    exempt=[Unreached("genrand+0x6c", "taken", code="159a0221a4eb", why="ccInitRand has just seeded it")],
    worlds=200,
    notes=[DIFFED],
)
def cc_init_rand(w: Any, calls: Any) -> None:
    """Seeding at the start of a scene."""
    cc_random.cc_init_rand(w, w.system.frames, calls.genrand, calls.cc_rand_s)
