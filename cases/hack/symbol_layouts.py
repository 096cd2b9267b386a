"""The layouts of ccGimSymbol and its parts.

The game's constructors of a light, an effect and an animation are partly inline, and store more than is known, such as
a table of virtual methods. `rest=` gives those bytes names, so that the case can exempt them.
"""

import math

from harness import ZERO, Struct, array, at, bits, ee32, floats, one_of, ptr, s16, s32, u8, u16, u32

from .field import EntryParam, Opaque
from .game import vec


class Row(Struct, size=0x70):
    """A row of the game's table of gimmicks."""

    type_bits = at(0x08, u32)
    height = at(0x18, ee32, floats(0, 500))
    width = at(0x1C, ee32, floats(0, 500))


class SymbolParam(EntryParam):
    """A request for a symbol: a shrine, which is row 17, or a lone light, which is row 18."""

    pos = at(0x00, vec, (floats(-6000, 6000), floats(-6000, 6000), floats(-300, 900), 1))
    dirc = at(0x10, vec, (0, 0, floats(-math.pi, math.pi), 1))
    id = at(0x24, s32, one_of(18, 17, weights=(1, 2)))


class Entry(Struct, size=0x48):
    """The game's ccEntry, which holds the request that is being served."""

    param = at(0x0C, ptr(SymbolParam))


class Effect(Struct, size=0x70, rest=ZERO):
    """The game's ccEff: an animated sprite."""

    pos = at(0x10, vec)
    scale = at(0x20, ee32[2])
    colour = at(0x2C, u8[4])
    patterns = at(0x30, u16)


class Fire(Struct, size=0x20):
    """The game's ccSymFire. Where it keeps its effect is a guess."""

    state = at(0x00, s32)
    stage = at(0x04, s32)
    count = at(0x08, s32)
    unknown = at(0x0C, u32[2])
    done = at(0x14, s32)
    pattern = at(0x18, s32)
    effect = at(0x1C, ptr(Effect))


class Light(Struct, size=0xD0, rest=ZERO):
    """The game's ccOmniLight. Its rotation and its position make up a matrix."""

    rotation = at(0x40, vec[3])
    pos = at(0x70, vec)
    colour = at(0xB0, u32[4])
    intensity = at(0xC0, ee32)
    fall_off_start = at(0xC4, ee32)
    fall_off_end = at(0xC8, ee32)
    fall_off_end_squared = at(0xCC, ee32)


class Clump(Struct, size=0x40):
    """The game's ccClump: a model's parts. Its size is a guess."""


class Anm(Struct, size=0x110, rest=ZERO):
    """The game's ccAnm: an animated model."""

    speed = at(0x9C, u16)
    chunk = at(0xAC, u32)


class Body(Struct, size=0x30):
    """The game's ccCharHit: the cylinder that characters bump into."""

    on = at(0x00, s32)
    masks = at(0x04, s32[2])
    type_bits = at(0x0C, u32)
    radius = at(0x14, ee32)
    height = at(0x18, ee32)
    pos = at(0x20, vec)


class Symbol(Struct, size=0x710):
    """The game's ccGimSymbol, with the fields of its base classes."""

    row = at(0x000, ptr(Row))
    scale = at(0x028, ee32)
    target = at(0x030, s32)
    pos = at(0x040, vec)
    player_pos = at(0x050, vec)
    dirc = at(0x060, vec)
    skill = at(0x07C, s16)
    transparency = at(0x088, ee32[2])
    unknown_90 = at(0x090, s32)
    affect = at(0x094, u32)
    opener = at(0x098, ptr(Opaque))
    affect_type = at(0x09C, s16)
    clump = at(0x0D0, ptr(Clump))
    anm = at(0x0D4, ptr(Anm))
    initialising = at(0x0E0, bits(1))
    frozen = at(0x0E0, bits(2))
    affected = at(0x0E0, bits(3))
    visible = at(0x0E0, bits(4))
    off_lists = at(0x0E0, bits(6))
    alpha = at(0x0EC, s32)
    entry = at(0x100, SymbolParam)
    body = at(0x160, Body)
    destructor = at(0x1C8, u32)
    vtable = at(0x1CC, u32)
    row_id = at(0x1D0, s32)
    act = at(0x1D4, s32)
    count = at(0x1D8, s32)
    animation_result = at(0x1DC, s32)
    has_fires = at(0x1E0, bits(0))
    fires = at(0x1E4, array(Fire, 40))
    light_pos = at(0x6F0, vec)
    light_is_on = at(0x700, bits(0))
    light = at(0x704, ptr(Light))
