"""The engine's generator, and the two routines that draw from it."""

from harness import (
    ZERO,
    Calls,
    Frames,
    Pick,
    Routine,
    Struct,
    World,
    at,
    case,
    drawn,
    f64,
    given,
    ints,
    one_of,
    s32,
    u32,
)
from harness.libc import Libc
from port.ohrrpgce import rng

from .exemptions import DRAW, SEED
from .game import GAME

FIRST_WORD = GAME.addresses["generator"].address + 8
TWISTER = 3
"""The number by which fb_Randomize chooses the Mersenne Twister."""


class Generator(Struct, size=0x9CC):
    """The state of FreeBASIC's Mersenne Twister."""

    last = at(0, f64, ZERO)
    words = at(8, u32[rng.WORDS], ZERO)
    next = at(0x9C8, u32, ZERO)


class Seeded(World):
    """The twister has been chosen and seeded, and has made some draws."""

    algorithm = at("algorithm", u32, GAME.addresses["twister"].address)
    generator = at("generator", Generator)

    def aim(self, pick: Pick) -> None:
        """Few seeds keep recordings small, and the one free word gives the first draw every value."""
        twister = rng.Twister.seeded(pick.integer(1, 4))
        twister.position = pick.integer(0, rng.WORDS)
        twister.words[twister.position % rng.WORDS] = pick.integer(0, 2**32 - 1)
        store_twister(self, twister)


def store_twister(w: Seeded, twister: rng.Twister) -> None:
    """Write the port's generator to the world. The engine has a pointer where the port has a position."""
    w.generator.words = twister.words
    w.generator.next = FIRST_WORD + 4 * twister.position


class RandomCalls(Calls[Seeded]):
    """The generator, and the C library for rounding. The engine's own runs, and each draw is compared."""

    libc = Libc()

    @drawn("RANDO", returns=f64)
    def rando(self) -> float:
        generator = self.world.generator
        twister = rng.Twister(generator.words[:], (generator.next - FIRST_WORD) // 4)
        value = twister.rando()
        generator.last = value
        store_twister(self.world, twister)
        return value


class Seeding(Seeded):
    """The generator is seeded anew."""

    seed = given(f64, ints(0, 2**32 - 1))
    choice = given(s32, TWISTER)


@case(GAME, Seeding, Routine("fb_Randomize", "seed", "choice", returns=None), exempt=SEED, worlds=30)
def ohr_randomize(w: Seeding, calls: Calls[Seeding]) -> None:
    """Seeding, which is not the usual Mersenne Twister's."""
    store_twister(w, rng.Twister.seeded(int(w.seed)))


class Draws(Seeded):
    """A routine is called a few times in a row."""

    draws = given(u32, ints(1, 4))


class Limit(Draws):
    """Integers below a limit are drawn."""

    limit = given(s32)


@case(
    GAME,
    Limit,
    Routine("RANDINT", "limit", returns=s32),
    hooks=RandomCalls,
    frames=Frames("draws"),
    exempt=DRAW,
    worlds=200,
)
def ohr_randint(w: Limit, calls: RandomCalls) -> int:
    """An integer below a limit."""
    return rng.randint(calls.rando, w.limit)


class Spread(Draws):
    """Values near another are drawn."""

    value = given(s32, one_of(ints(-1000, 1000), ints(-(2**30), 2**30)))
    percent = given(s32, one_of(20, 50, ints(-100, 199)))


@case(
    GAME,
    Spread,
    Routine("RANGE", "value", "percent", returns=s32),
    hooks=RandomCalls,
    frames=Frames("draws"),
    exempt=DRAW,
    worlds=200,
)
def ohr_range(w: Spread, calls: RandomCalls) -> int:
    """A value, give or take a percentage."""
    return rng.spread(calls.rando, w.value, w.percent)
