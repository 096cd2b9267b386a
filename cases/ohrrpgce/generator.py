"""The engine's generator, and the two routines that draw from it."""

from typing import Any

from harness import ZERO, Frames, Pick, Rng, Routine, Struct, World, at, case, f64, given, ints, one_of, s32, u32
from harness.libc import Libc
from port.ohrrpgce import rng

from .exemptions import DRAW, SEED
from .game import GAME

FIRST_WORD = GAME.addresses["generator"].address + 8
TWISTER = 3


class Generator(Struct, size=0x9CC):
    last = at(0, f64, ZERO)
    words = at(8, u32[rng.WORDS], ZERO)
    next = at(0x9C8, u32, ZERO)


class Seeded(World):
    algorithm = at("algorithm", u32, GAME.addresses["twister"].address)
    generator = at("generator", Generator)

    def aim(self, pick: Pick) -> None:
        """Few seeds keep recordings small, and the one free word gives the first draw every value."""
        twister = rng.Twister.seeded(pick.integer(1, 4))
        twister.position = pick.integer(0, rng.WORDS)
        twister.words[twister.position % rng.WORDS] = pick.integer(0, 2**32 - 1)
        keep(self, twister)


def keep(w: Any, twister: rng.Twister) -> None:
    w.generator.words, w.generator.next = twister.words, FIRST_WORD + 4 * twister.position


def draw(w: Any) -> float:
    twister = rng.Twister(w.generator.words[:], (w.generator.next - FIRST_WORD) // 4)
    w.generator.last = value = twister.rando()
    keep(w, twister)
    return value


HOOKS = [Libc(), Rng("RANDO", returns=f64, port=draw, name="rando")]


class Seeding(Seeded):
    seed = given(f64, ints(0, 2**32 - 1))
    choice = given(s32, TWISTER)


@case(GAME, Seeding, Routine("fb_Randomize", "seed", "choice", returns=None), exempt=SEED, worlds=30)
def ohr_randomize(w: Any, calls: Any) -> None:
    """Seeding, which is not the usual Mersenne Twister's."""
    keep(w, rng.Twister.seeded(int(w.seed)))


class Draws(Seeded):
    draws = given(u32, ints(1, 4))


class Limit(Draws):
    limit = given(s32)


@case(
    GAME, Limit, Routine("RANDINT", "limit", returns=s32), hooks=HOOKS, frames=Frames("draws"), exempt=DRAW, worlds=200
)
def ohr_randint(w: Any, calls: Any) -> int:
    """An integer below a limit."""
    return rng.randint(calls.rando, w.limit)


class Spread(Draws):
    value = given(s32, one_of(ints(-1000, 1000), ints(-(2**30), 2**30)))
    percent = given(s32, one_of(20, 50, ints(-100, 199)))


@case(
    GAME,
    Spread,
    Routine("RANGE", "value", "percent", returns=s32),
    hooks=HOOKS,
    frames=Frames("draws"),
    exempt=DRAW,
    worlds=200,
)
def ohr_range(w: Any, calls: Any) -> int:
    """A value, give or take a percentage."""
    return rng.spread(calls.rando, w.value, w.percent)
