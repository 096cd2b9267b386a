"""The layouts of ccGimSymbol and its parts."""

import math

from harness import Struct, array, at, bits, ee32, floats, one_of, ptr, s16, s32, u8, u16, u32

from .field import EntryParam, Opaque
from .game import vec


class Row(Struct, size=0x70):
    type_bits = at(0x08, u32)
    height = at(0x18, ee32, floats(0, 500))
    width = at(0x1C, ee32, floats(0, 500))


class SymbolParam(EntryParam):
    pos = at(0x00, vec, (floats(-6000, 6000), floats(-6000, 6000), floats(-300, 900), 1))
    dirc = at(0x10, vec, (0, 0, floats(-math.pi, math.pi), 1))
    id = at(0x24, s32, one_of(18, 17, weights=(1, 2)))


class Entry(Struct, size=0x48):
    param = at(0x0C, ptr(SymbolParam))


class Effect(Struct, size=0x70):
    pos = at(0x10, vec)
    scale = at(0x20, ee32[2])
    colour = at(0x2C, u8[4])
    patterns = at(0x30, u16)


class Fire(Struct, size=0x20):
    state = at(0x00, s32)
    stage = at(0x04, s32)
    count = at(0x08, s32)
    unknown = at(0x0C, u32[2])
    done = at(0x14, s32)
    pattern = at(0x18, s32)
    effect = at(0x1C, ptr(Effect))


class Light(Struct, size=0xD0):
    pos = at(0x70, vec)
    colour = at(0xB0, u32[4])
    intensity = at(0xC0, ee32)
    fall_off_start = at(0xC4, ee32)
    fall_off_end = at(0xC8, ee32)
    fall_off_end_squared = at(0xCC, ee32)


class Clump(Struct, size=0x40):
    pass


class Anm(Struct, size=0x110):
    speed = at(0x9C, u16)
    chunk = at(0xAC, u32)


class Body(Struct, size=0x30):
    on = at(0x00, s32)
    type_bits = at(0x0C, u32)
    radius = at(0x14, ee32)
    height = at(0x18, ee32)
    pos = at(0x20, vec)


class Symbol(Struct, size=0x710):
    row = at(0x000, ptr(Row))
    scale = at(0x028, ee32)
    target = at(0x030, s32)
    pos = at(0x040, vec)
    player_pos = at(0x050, vec)
    dirc = at(0x060, vec)
    skill = at(0x07C, s16)
    transparency = at(0x088, ee32[2])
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
