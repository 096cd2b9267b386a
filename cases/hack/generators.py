"""The random number generators: ccRand and its kin, and fieldrand."""

from typing import TypeVar, cast

from harness import (
    ZERO,
    Calls,
    Frames,
    Pick,
    Routine,
    Struct,
    Unreached,
    World,
    at,
    case,
    drawn,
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
from harness.numbers import EeFloat
from port import cc_random
from port.cc_random import UNSEEDED, WORDS

from .game import ALWAYS_EXEMPT, DIFFED, GAME

WORD = 2**32 - 1

MEETING_THE_SECOND_MODULUS = (0x2A467565, 0x04B27ECA)
"""The only two states of fieldrand whose next step its second modulus changes."""
REPEATING_A_BLOCK = 0x8137A7E1
"""From this state SetMagicCircle draws one block twice, which hardly any other does."""


def near_the_second_modulus(pick: Pick) -> int:
    """Returns a state of fieldrand that meets its second modulus within a few steps."""
    seed = pick.choice(MEETING_THE_SECOND_MODULUS)
    for _ in range(pick.uniform(0, 15)):
        seed = (seed - 1021) * pow(109, -1, 2**32) & WORD  # one step back
    return seed


class Seeded(World):
    """A world that holds all three generators. The twister keeps each of its 32-bit words in 64 bits."""

    mt = at("mt", u64[WORDS], ZERO)
    mti = at("mti", s32, one_of(ints(0, WORDS - 1), WORDS - 1, WORDS, UNSEEDED, weights=(45, 1, 1, 2)))
    last_rnd = at("lastRnd", u16)
    seed = at("seed", u32, one_of(ints(0, 0xFFFFFFFD), near_the_second_modulus, REPEATING_A_BLOCK, weights=(12, 3, 1)))
    randcnt = at("randcnt", u32)

    def aim(self, pick: Pick) -> None:
        # A field takes a row of narrower numbers in one step, which is much quicker than a list.
        words = memoryview(pick.noise(4 * WORDS)).cast("I")
        if words[0] or words[1]:
            self.mt = cast(list[int], words)
        else:  # shrinking leads to a twister of zeros, which would only ever draw 0
            self.mt = [n * 0x9E3779B9 & WORD for n in range(WORDS)]
        # The next word is a choice of its own, so that the search can steer the first draw.
        self.mt[self.mti % WORDS] = pick.integer(0, WORD)


SeededWorld = TypeVar("SeededWorld", bound=Seeded)


class TwisterCalls(Calls[SeededWorld]):
    """The twister. The game's own runs, and each draw is compared with the port's."""

    @drawn("genrand", returns=u32)
    def genrand(self) -> int:
        return cc_random.genrand(self.world)


class SmallGeneratorCalls(Calls[SeededWorld]):
    """The 16-bit generator."""

    @drawn("ccRandS", returns=s16)
    def cc_rand_s(self) -> int:
        return cc_random.cc_rand_s(self.world)


class FieldGeneratorCalls(Calls[SeededWorld]):
    """The generator that lays fields out."""

    @drawn("fieldrand", limit=u32, returns=u32)
    def fieldrand(self, limit: int) -> int:
        return cc_random.fieldrand(self.world, limit)


class Draws(Seeded):
    """A generator is called many times in a row, sometimes for long enough to twist twice."""

    mti = at("mti", s32, one_of(ints(0, WORDS - 1), WORDS - 1, WORDS, UNSEEDED))
    draws = given(u32, one_of(ints(1, 20), ints(1, 1300), weights=(24, 1)))


@case(
    GAME,
    Draws,
    Routine("ccRand", returns=s32),
    hooks=TwisterCalls,
    frames=Frames("draws"),
    exempt=ALWAYS_EXEMPT,
    worlds=200,
    notes=[DIFFED],
)
def cc_rand(w: Draws, calls: TwisterCalls[Draws]) -> int:
    """The Mersenne Twister, as a signed word."""
    return cc_random.cc_rand(calls.genrand)


class FloatDraws(Draws):
    """Draws of a float, with one limit for all."""

    limit = given(ee32, one_of(floats(-10, 10), floats(-1e6, 1e6)))


@case(
    GAME,
    FloatDraws,
    Routine("ccRandF", "limit", returns=ee32),
    hooks=TwisterCalls,
    frames=Frames("draws"),
    exempt=ALWAYS_EXEMPT,
    # The first stand-in's software floats do not handle a result that is too small for a float.
    assume={"no result underflows": lambda w: not 0 < abs(float(w.limit)) < 2.0**-90},
    worlds=200,
    notes=[DIFFED],
)
def cc_rand_f(w: FloatDraws, calls: TwisterCalls[FloatDraws]) -> EeFloat:
    """A float on either side of 0."""
    return cc_random.cc_rand_f(calls.genrand, w.limit)


@case(
    GAME,
    Draws,
    Routine("ccRandS", returns=s16),
    hooks=SmallGeneratorCalls,
    frames=Frames("draws"),
    worlds=200,
    notes=[DIFFED],
)
def cc_rand_s(w: Draws, calls: SmallGeneratorCalls[Draws]) -> int:
    """The 16-bit generator."""
    return calls.cc_rand_s()


class FieldDraws(Draws):
    """Draws from fieldrand, with one limit for all."""

    limit = given(u32, ints(1, 48000))


@case(
    GAME,
    FieldDraws,
    Routine("fieldrand", "limit", returns=u32),
    hooks=FieldGeneratorCalls,
    frames=Frames("draws"),
    worlds=200,
    notes=[DIFFED],
)
def fieldrand(w: FieldDraws, calls: FieldGeneratorCalls[FieldDraws]) -> int:
    """The generator that lays a field out."""
    return calls.fieldrand(w.limit)


class System(Struct, size=0x35C):
    """The game's ccSystem, which counts the frames since the console was switched on."""

    frames = at(0x358, u32, one_of(ints(0, 20), ints(0, 2000), weights=(9, 1)))


class SceneStart(Seeded):
    """A scene is about to begin."""

    system = at("ccSys", ptr(System))


class SeedingCalls(TwisterCalls[SceneStart], SmallGeneratorCalls[SceneStart]):
    """The two generators that a new scene runs on."""


@case(
    GAME,
    SceneStart,
    Routine("ccInitRand", returns=None),
    hooks=SeedingCalls,
    exempt=[
        *ALWAYS_EXEMPT,
        Unreached("genrand+0x6c", "taken", code="159a0221a4eb", why="ccInitRand has just seeded it"),
    ],
    worlds=200,
    notes=[DIFFED],
)
def cc_init_rand(w: SceneStart, calls: SeedingCalls) -> None:
    """Seeding at the start of a scene."""
    cc_random.cc_init_rand(w, w.system.frames, calls.genrand, calls.cc_rand_s)
