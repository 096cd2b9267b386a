"""The world map screen's marker task."""

from collections.abc import Sequence
from typing import Any

from harness import (
    NOISE,
    ZERO,
    Pick,
    Routine,
    Struct,
    Unreached,
    World,
    array,
    at,
    bits,
    case,
    given,
    inout,
    ints,
    numbers,
    one_of,
    out,
    ptr,
    s16,
    s32,
    u8,
    u16,
    u32,
)
from port import world_map

from .callees import answered, callee
from .game import GAME, ONLY_SLOTS
from .ranges import ANY_S32, MEMBER, game_flags, mostly


class Actor(Struct, size=0x70):
    x = at(0x08, s32)
    z = at(0x10, s32)


class FieldWork(Struct, size=0x124):
    actors = at(0x14, array(ptr(Actor), 68), ZERO)  # two more than there are, which must be ignored


class Entry(Struct, size=12):
    y = at(4, u8)
    blend_mode = at(5, bits(2, 2))
    x = at(6, bits(0, 9))
    matrix = at(6, bits(9, 5))
    tile = at(8, bits(0, 10))


class Screen(Struct, size=0x344):
    tile_cache = at(0x00, u16, ints(0, 3))
    cursor_x = at(0x04, s32, mostly(ints(0, 240 << 16), ANY_S32, 16))
    cursor_y = at(0x08, s32, mostly(ints(0, 160 << 16), ANY_S32, 16))
    shown = at(0x12, s16, one_of(-1, 0, ints(0, 14)))
    speed = at(0x18, s32, one_of(ints(0x10000, 0x60000), ints(0x5FFFF, 0x60001), ANY_S32))
    window = at(0x1C, u32)
    entries = at(0x20, array(Entry, 67), ZERO)


class Place(Struct, size=8):
    word = at(0, s32, ZERO)
    name = at(4, s32)

    def aim(self, pick: Pick) -> None:
        tile = pick.integer(-0x8000, 0x7FFF) if pick.chance(0.1) else pick.integer(0, 2)
        self.word = tile << 16 | pick.choice((600, 601, 0x1000 | 600)) if pick.chance(0.9) else 0


class CachedTiles(Struct, size=4):
    offset = at(2, u16)


class Answers(Struct):
    area_name = given(s32, ints(0, 999))


class Viewing(World):
    answers = given(Answers)
    polar_step = given(s32[2], ints(-0x60000, 0x60000))
    text_width = given(s32, ints(0, 240))
    flags = game_flags({0: 0.8, 1: 0.5, world_map.NO_LEADER_MARKER: 0.25, 600: 0.9, 601: 0.5})
    leader = at(0x02000434, s32, mostly(0, MEMBER, 3))
    queued = at(0x02002090, u16, one_of(ints(0, 32), ints(29, 33)))
    queue = at(0x02002094, array(u32[3], 32), ZERO)
    screen = at(0x02010000, Screen)
    keys = at(0x03001AE8, u32, mostly(ints(0, 0xFF), ints(0, 0xFFFF), 2))
    tile_cache = at(0x03001B10, array(CachedTiles, 4))
    frame = at(0x03001E40, u32)
    work = at(0x03001EBC, ptr(FieldWork))
    interrupts_on = at(0x04000208, u16, ints(0, 1))
    blends = at(0x0809F168, u8[32], NOISE)
    angles = at(0x0809F188, u16[16], NOISE)
    places = at(0x080A0138, array(Place, 58), ZERO)

    def aim(self, pick: Pick) -> None:
        screen, actors = self.screen, self.work.actors
        for n in (0, 1, world_map.CURSOR_ENTRY):
            screen.entries[n].randomize(pick)
        if pick.chance(0.5):
            self.angles[self.keys >> 4 & 15] = world_map.NO_DIRECTION
        actors[pick.integer(0, 10)] = self.near_the_cursor(pick)
        if self.keys & world_map.L_OR_R or pick.chance(0.8):
            actors[self.leader] = self.near_the_cursor(pick)
        row = pick.choice((0, 50), weights=(4, 1))  # the first slots, or the last
        for _ in pick.repeat(0, 7):
            self.places[row].randomize(pick)
            slot = world_map.FIRST_PLACE + row - (self.leader != 0)
            if pick.chance(0.85):  # some share a spot with the one before
                actors[slot] = (pick.chance(0.2) and actors[slot - 1]) or self.near_the_cursor(pick)
            row += 1
        if row and pick.chance(0.6):
            self.places[pick.integer(max(0, row - 2), row)].word = -1

    def near_the_cursor(self, pick: Pick) -> Actor:
        actor = self.new(Actor, pick)
        if pick.chance(0.85):
            x, y = ((at >> 16) + pick.integer(-10, 10) for at in (self.screen.cursor_x, self.screen.cursor_y))
            actor.x = numbers.s32(0x10000000 + (x * 4096 // 240 + pick.integer(0, 15) << 16))
            actor.z = numbers.s32(y * 4096 // 160 + pick.integer(0, 15) << 16)
        return actor


def polar(w: Viewing, length: int, angle: int, vector: Sequence[int]) -> list[int]:
    return [numbers.s32(vector[0] + w.polar_step[0]), vector[1], numbers.s32(vector[2] + w.polar_step[1])]


@case(
    GAME,
    Viewing,
    Routine("WorldMap_DrawMarkers", returns=None),
    hooks=[
        callee("add_sprite", entry=ptr(Entry), depth=s32),
        callee("polar", "length", "angle", vector=inout(s32[3]), answer=polar),
        callee("clear_window", window=u32),
        answered("area_name", "place", "form"),
        callee("measure", "text", width=out(s32), height=out(s32), answer=lambda w, _: (w.text_width, 16)),
        callee("draw_text", "text", window=u32, x=s32, y=s32),
    ],
    exempt=[
        ONLY_SLOTS,
        Unreached(
            "WorldMap_DrawMarkers+0x70", "taken", code="f18d0bc05a1f", why="with no leader, it reads unset registers"
        ),
    ],
    worlds=800,
)
def world_map_markers(w: Any, calls: Any) -> None:
    """One frame of the world map screen: its cursor, its markers, and the name of the nearest."""
    world_map.draw_markers(w, calls)
