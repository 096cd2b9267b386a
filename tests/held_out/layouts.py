"""The structs of game.h, with the ranges that the game keeps them in."""

from harness import Struct, at, chance, ints, s16, s32, u8, u16, u32


class Unit(Struct, size=20):
    exp = at(0, u32, ints(0, 999_999))
    hp = at(4, u16, ints(0, 9999))
    max_hp = at(6, u16, ints(1, 9999))
    attack = at(8, u16, ints(1, 999))
    defense = at(10, u16, ints(1, 999))
    speed = at(12, u16, ints(1, 999))
    status = at(14, u16, ints(0, 0x7FF))
    level = at(16, u8, ints(1, 99))


class Box(Struct, size=6):
    x = at(0, s16, ints(-64, 1023))
    y = at(2, s16, ints(-64, 1023))
    width = at(4, u8, ints(1, 64))
    height = at(5, u8, ints(1, 64))


class Body(Struct, size=16):
    x = at(0, s32, ints(0, 4096 << 8))
    y = at(4, s32, ints(0, 1024 << 8))
    vx = at(8, s16, ints(-0x600, 0x600))
    vy = at(10, s16, ints(-0x800, 0x600))
    grounded = at(12, u8, chance(0.5))


class Camera(Struct, size=4):
    x = at(0, s16, ints(0, 3856))


class Slot(Struct, size=2):
    item = at(0, u8, ints(0, 63))
    count = at(1, u8, ints(0, 99))


class Clock(Struct, size=6):
    hours = at(0, u16, ints(0, 999))
    minutes = at(2, u8, ints(0, 59))
    seconds = at(3, u8, ints(0, 59))
    frames = at(4, u8, ints(0, 59))


class Menu(Struct, size=3):
    cursor = at(0, u8, ints(0, 98))
    top = at(1, u8, ints(0, 93))
    count = at(2, u8, ints(1, 99))
