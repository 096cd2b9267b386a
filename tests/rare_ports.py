"""Ports of tests/samples/rare.c. Each routine has a right one, and wrong ones that differ only at rare values."""

from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

from harness import (
    Executable,
    Game,
    Library,
    Routine,
    Struct,
    World,
    at,
    case,
    chars,
    ee32,
    f32,
    floats,
    given,
    ints,
    ptr,
    s32,
    u8,
    u16,
    u32,
)
from harness import numbers as n

from .support import DRAW, SAMPLES


def rare_game(build):
    return Game("rare", "samples", build.partition("-")[0], Executable(), stand_in=SAMPLES / f"rare-{build}.elf")


def world_of(**fields):
    return type(World)("Sample", (World,), fields)


class Sample(NamedTuple):
    """A routine's arguments in their order, each with its type and range, and its ports."""

    arguments: dict
    right: object
    wrong: dict
    returns: object = s32
    draws: bool = False


SOFTWARE = "idiv uidiv fadd fmul fdiv fcmplt fcmpgt f2iz"
LIBRARIES = [Library(f"__aeabi_{name}", "the compiler's own") for name in SOFTWARE.split()]


def case_of(name, sample, port, build="gba", **options):
    """A case named `sample`, as a native port's header needs."""
    fields = {argument: given(*declared) for argument, declared in sample.arguments.items()}
    if sample.draws:
        fields["seed"] = at("seed", u32)
        options["hooks"] = [DRAW]
    options.setdefault("exempt", LIBRARIES)
    routine = Routine(name, *sample.arguments, returns=sample.returns)
    return replace(case(rare_game(build), world_of(**fields), routine, worlds=20, **options)(port), name="sample")


TABLE = [(7 * k * k + 13 * k) >> 3 & 255 for k in range(4096)]
TABLE_WITH_A_SLIP = [entry ^ (k == 2741) for k, entry in enumerate(TABLE)]
PRICES = {31337: 0}
JACKPOT = 7_777_777
BOX = 1009 * 1013 * 1019
REACH = 12345**2 + 6788**2


class Level(IntEnum):
    BOSS = 40_123


class Named(Struct, size=8):
    text = at(0, chars(8), lambda pick: bytes(pick.integer(65, 90) for _ in pick.repeat(1, 7)))


def mixed(x):
    x = n.u32((x ^ x >> 16) * 0x85EBCA6B)
    x = n.u32((x ^ x >> 13) * 0xC2B2AE35)
    return x ^ x >> 16


def fnv(w):
    h = 0x811C9DC5
    for byte in w.name[: w.length]:
        h = n.u32((h ^ byte) * 0x01000193)
    return h


def price(w):
    return w.gold // 16 + 3 * w.level


def squares(w):
    return (w.ax - w.bx) ** 2 + (w.ay - w.by) ** 2


def each(names, *declared):
    return dict.fromkeys(names.split(), declared)


INTEGERS = {
    "triple": Sample(
        each("a b c", u32, ints(0, 1600)),
        lambda w, calls: 2 if w.a * w.b * w.c >= BOX else 5,
        {"boundary": lambda w, calls: 2 if w.a * w.b * w.c > BOX else 5},
    ),
    "distance": Sample(
        each("ax ay bx by", s32, ints(-16000, 16000)),
        lambda w, calls: 3 if squares(w) <= REACH else 9,
        {"boundary": lambda w, calls: 3 if squares(w) < REACH else 9},
    ),
    "in_sphere": Sample(
        each("x y z r", s32, ints(1000, 20000)),
        lambda w, calls: int(w.x * w.x + w.y * w.y + w.z * w.z <= w.r * w.r),
        {"boundary": lambda w, calls: int(w.x * w.x + w.y * w.y + w.z * w.z < w.r * w.r)},
    ),
    "hashed": Sample(
        each("x", u32),
        lambda w, calls: 4 if mixed(w.x) < 0x9234ABCD else 7,
        {"boundary": lambda w, calls: 4 if mixed(w.x) <= 0x9234ABCD else 7},
    ),
    "price": Sample(
        {"level": (u16,), "gold": (u32,)},
        lambda w, calls: price(w),
        {
            "two fields": lambda w, calls: 0 if w.level == 777 and w.gold == 31337 else price(w),
            "enum": lambda w, calls: 0 if w.level == Level.BOSS else price(w),
            "constant": lambda w, calls: 0 if w.gold == JACKPOT else price(w),
            "key": lambda w, calls: PRICES.get(w.gold, price(w)),
        },
    ),
    "lookup": Sample(
        each("x y", u32),
        lambda w, calls: TABLE[(5 * w.x + w.y) % 4096],
        {"entry": lambda w, calls: TABLE_WITH_A_SLIP[(5 * w.x + w.y) % 4096]},
    ),
    "scale": Sample(
        each("a b", s32, ints(0, 46340)) | each("c", s32, ints(0, 90000)),
        lambda w, calls: n.s32(w.a * w.b + w.c) >> 8,
        {"overflow": lambda w, calls: (w.a * w.b + w.c) >> 8},
    ),
    "percent": Sample(
        {"hp": (u32, ints(0, 500)), "share": (u32, ints(0, 90))},
        lambda w, calls: w.hp * w.share // 100,
        {"reciprocal": lambda w, calls: w.hp * w.share * 5243 >> 19},
        returns=u32,
    ),
    "gauge": Sample(
        each("hp most", s32, ints(1, 9999)),
        lambda w, calls: w.hp * 100 // w.most,
        {"floats": lambda w, calls: int(w.hp / w.most * 100)},
    ),
    "name_hash": Sample(
        {"name": (ptr(u8[8]),), "length": (u32, ints(0, 8))},
        lambda w, calls: fnv(w),
        {"never zero": lambda w, calls: fnv(w) or 1},
        returns=u32,
    ),
    "initial": Sample(
        {"name": (ptr(Named),)},
        lambda w, calls: w.name.text[0],
        {"string": lambda w, calls: 0 if w.name.text == b"DEBUG" else w.name.text[0]},
    ),
    "two_dice": Sample(
        {},
        lambda w, calls: 6 if calls.draw() * calls.draw() > 40009 * 5856 else 1,
        {"boundary": lambda w, calls: 6 if calls.draw() * calls.draw() >= 40009 * 5856 else 1},
        draws=True,
    ),
    "hits": Sample(
        each("chance", u32, ints(100, 10000)),
        lambda w, calls: int(10000 * calls.draw() >> 16 < w.chance),
        {"boundary": lambda w, calls: int(10000 * calls.draw() >> 16 <= w.chance)},
        draws=True,
    ),
    "unlike": Sample(
        each("bits", u32),
        lambda w, calls: int(w.bits & 0x00FFFF0F != 0x00345607),
        {"no test": lambda w, calls: 1, "mask": lambda w, calls: int(w.bits & 0x00FFFFFF != 0x00345607)},
    ),
}


def float_samples(machine):
    """The routines that use floats. A port's floats are those of the machine."""
    kind, real = (ee32, n.EeFloat) if machine == "ps2" else (f32, n.Float32)
    return {
        "too_fast": Sample(
            each("speed", kind, floats(1, 100)) | each("grip slope", kind, floats(1, 16)),
            lambda w, calls: 8 if real(w.speed) * w.grip + w.slope > real(731.37) else 3,
            {"boundary": lambda w, calls: 8 if real(w.speed) * w.grip + w.slope >= real(731.37) else 3},
        ),
        "moves": Sample(
            each("speed", kind, floats(0, 50)),
            lambda w, calls: int(real(w.speed) >= real(0.7)),
            {"a double": lambda w, calls: int(float(w.speed) >= 0.7)},
        ),
        "is_weak": Sample(
            each("hp most", kind, floats(1000.5, 9000.5)),
            lambda w, calls: int(real(w.hp) / w.most < real(0.25)),
            {"boundary": lambda w, calls: int(real(w.hp) / w.most <= real(0.25))},
        ),
        "sixteenths": Sample(
            each("x", kind, floats(0, 100)),
            lambda w, calls: int(real(w.x) * real(16) + real(0.5)),
            {"round": lambda w, calls: round(float(w.x) * 16)},
        ),
    }
