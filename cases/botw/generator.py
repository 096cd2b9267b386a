"""sead::Random. Its draw and its seeding also run against a dump of version 1.5.0."""

from typing import Any

from harness import (
    Rng,
    Routine,
    Struct,
    World,
    at,
    case,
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
    x = at(0, u32)
    y = at(4, u32)
    z = at(8, u32)
    w = at(12, u32)


GENERATOR = ptr(Generator, size=8)
DRAW = Rng("Random_getU32", generator=ref(GENERATOR), returns=u32, port=lambda w, g: sead_random.draw(g), name="draw")
OFTEN_ZERO = one_of(0, ints(0, 0xFFFF_FFFF))


class Drawing(World):
    generator = given(GENERATOR)


@case(GAME, Drawing, Routine("Random_getU32", "generator", returns=u32), hooks=[DRAW])
def sead_draw(w: Any, calls: Any) -> Any:
    """One draw from a sead::Random."""
    return calls.draw(w.generator)


class Seeding(Drawing):
    seed = given(u32)


@case(GAME, Seeding, Routine("Random_init", "generator", "seed", returns=None), worlds=1000)
def sead_seed(w: Any, calls: Any) -> None:
    """Seeding a sead::Random from one word."""
    sead_random.seed(w.generator, w.seed)


class SeedingWords(Drawing):
    x = given(u32, OFTEN_ZERO)
    y = given(u32, OFTEN_ZERO)
    z = given(u32, OFTEN_ZERO)
    w = given(u32, OFTEN_ZERO)


@case(GAME, SeedingWords, Routine("Random_initWords", "generator", "x", "y", "z", "w", returns=None), worlds=1000)
def sead_seed_words(w: Any, calls: Any) -> None:
    """Seeding a sead::Random from four words."""
    sead_random.seed_words(w.generator, w.x, w.y, w.z, w.w)


class Forms(Struct, size=0x48):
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
    forms = given(ptr(Forms, size=8))
    low = given(f32, floats(-1e6, 1e6))
    high = given(f32, floats(-1e6, 1e6))


@case(
    GAME,
    Deriving,
    Routine("Random_drawEachForm", "generator", "forms", "low", "high", returns=None),
    hooks=[DRAW],
    worlds=500,
    stand_in_only="The game inlines these forms, so it has no routine to compare them with.",
)
def sead_derived_forms(w: Any, calls: Any) -> None:
    """Bounded integers, floats and 64-bit values from sead::Random's draws."""
    forms = w.forms

    def draw() -> Any:
        return calls.draw(w.generator)

    forms.below = sead_random.below(draw, forms.limit)
    forms.between = sead_random.between(draw, forms.low, forms.high)
    forms.fraction = sead_random.fraction(draw)
    forms.float_between = sead_random.float_between(draw, w.low, w.high)
    forms.boolean = sead_random.boolean(draw)
    forms.draw64 = sead_random.draw64(draw)
    forms.between64 = sead_random.between64(draw, forms.low64, forms.high64)
    forms.double_between = sead_random.double_between(draw, w.low, w.high)
