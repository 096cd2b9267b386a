"""sead::Random. Its draw and its seeding also run against a dump of version 1.5.0."""

from typing import TypeVar

from harness import (
    Calls,
    Routine,
    Struct,
    World,
    at,
    case,
    drawn,
    f32,
    f64,
    floats,
    given,
    ints,
    one_of,
    ptr,
    ref,
    s32,
    s64,
    u8,
    u32,
    u64,
)
from port import sead_random

from .game import GAME


class Generator(Struct, size=16):
    """The state of a sead::Random."""

    x = at(0, u32)
    y = at(4, u32)
    z = at(8, u32)
    w = at(12, u32)


GENERATOR = ptr(Generator)
OFTEN_ZERO = one_of(0, ints(0, 0xFFFF_FFFF))


class Drawing(World):
    """A world that holds a generator."""

    generator = given(GENERATOR)


W = TypeVar("W", bound=Drawing)


class RandomCalls(Calls[W]):
    """The generator. The game's own runs, and each draw is compared with the port's."""

    @drawn("Random_getU32", generator=ref(GENERATOR), returns=u32)
    def draw(self, generator: Generator) -> int:
        return sead_random.draw(generator)


@case(GAME, Drawing, Routine("Random_getU32", "generator", returns=u32), hooks=RandomCalls)
def sead_draw(w: Drawing, calls: RandomCalls[Drawing]) -> int:
    """One draw from a sead::Random."""
    return calls.draw(w.generator)


class Seeding(Drawing):
    """A generator is seeded from one word."""

    seed = given(u32)


@case(GAME, Seeding, Routine("Random_init", "generator", "seed", returns=None), worlds=1000)
def sead_seed(w: Seeding, calls: Calls[Seeding]) -> None:
    """Seeding a sead::Random from one word."""
    sead_random.seed(w.generator, w.seed)


class SeedingWords(Drawing):
    """A generator is seeded from four words."""

    x = given(u32, OFTEN_ZERO)
    y = given(u32, OFTEN_ZERO)
    z = given(u32, OFTEN_ZERO)
    w = given(u32, OFTEN_ZERO)


@case(GAME, SeedingWords, Routine("Random_initWords", "generator", "x", "y", "z", "w", returns=None), worlds=1000)
def sead_seed_words(w: SeedingWords, calls: Calls[SeedingWords]) -> None:
    """Seeding a sead::Random from four words."""
    sead_random.seed_words(w.generator, w.x, w.y, w.z, w.w)


class Forms(Struct, size=0x48):
    """The limits that the stand-in reads, and a field for each value that it draws."""

    low64 = at(0x00, s64)
    high64 = at(0x08, s64)
    between64 = at(0x10, s64, 0)
    draw64 = at(0x18, u64, 0)
    double_between = at(0x20, f64, 0)
    float_between = at(0x28, f32, 0)
    fraction = at(0x2C, f32, 0)
    limit = at(0x30, u32)
    below = at(0x34, u32, 0)
    low = at(0x38, s32)
    high = at(0x3C, s32)
    between = at(0x40, s32, 0)
    boolean = at(0x44, u8, 0)


class Deriving(Drawing):
    """One value of each form is drawn."""

    forms = given(ptr(Forms))
    low = given(f32, floats(-1e6, 1e6))
    high = given(f32, floats(-1e6, 1e6))


@case(
    GAME,
    Deriving,
    Routine("Random_drawEachForm", "generator", "forms", "low", "high", returns=None),
    hooks=RandomCalls,
    worlds=500,
    stand_in_only="The game inlines these forms, so it has no routine to compare them with.",
)
def sead_derived_forms(w: Deriving, calls: RandomCalls[Deriving]) -> None:
    """Bounded integers, floats and 64-bit values from sead::Random's draws."""
    forms = w.forms

    def draw() -> int:
        return calls.draw(w.generator)

    forms.below = sead_random.below(draw, forms.limit)
    forms.between = sead_random.between(draw, forms.low, forms.high)
    forms.fraction = sead_random.fraction(draw)
    forms.float_between = sead_random.float_between(draw, w.low, w.high)
    forms.boolean = sead_random.boolean(draw)
    forms.draw64 = sead_random.draw64(draw)
    forms.between64 = sead_random.between64(draw, forms.low64, forms.high64)
    forms.double_between = sead_random.double_between(draw, w.low, w.high)
