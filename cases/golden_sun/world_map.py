"""The world map screen's marker task."""

from collections.abc import Sequence

from harness import (
    NOISE,
    ZERO,
    Calls,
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
    skipped,
    u8,
    u16,
    u32,
)
from port import world_map

from .game import GAME, ONLY_SLOTS
from .ranges import ANY_S32, MEMBER, game_flags, mostly


class Actor(Struct, size=0x70):
    """The leader or a place."""

    x = at(0x08, s32)
    z = at(0x10, s32)


class FieldWork(Struct, size=0x124):
    """The state of the current scene."""

    actors = at(0x14, array(ptr(Actor), 68), ZERO)  # two more than there are, which must be ignored


class Entry(Struct, size=12):
    """A hardware sprite."""

    y = at(4, u8)
    blend_mode = at(5, bits(2, 2))
    x = at(6, bits(0, 9))
    matrix = at(6, bits(9, 5))
    tile = at(8, bits(0, 10))


class Screen(Struct, size=0x344):
    """The state of the screen."""

    tile_cache = at(0x00, u16, ints(0, 3))
    cursor_x = at(0x04, s32, mostly(ints(0, 240 << 16), ANY_S32, 16))
    cursor_y = at(0x08, s32, mostly(ints(0, 160 << 16), ANY_S32, 16))
    shown = at(0x12, s16, one_of(-1, 0, ints(0, 14)))
    speed = at(0x18, s32, one_of(ints(0x10000, 0x60000), ints(0x5FFFF, 0x60001), ANY_S32))
    window = at(0x1C, u32)
    entries = at(0x20, array(Entry, 67), ZERO)


class Place(Struct, size=8):
    """A row of the table of places."""

    word = at(0, s32, ZERO)
    name = at(4, s32)

    def aim(self, pick: Pick) -> None:
        """Give most places a tile and one of two flags. The game ignores bit 12 of the flag."""
        tile = pick.integer(-0x8000, 0x7FFF) if pick.chance(0.1) else pick.integer(0, 2)
        self.word = 0
        if pick.chance(0.9):
            self.word = tile << 16 | pick.choice((600, 601, 0x1000 | 600))


class CachedTiles(Struct, size=4):
    """Some tiles that are in video memory."""

    offset = at(2, u16)


class Answers(Struct):
    """What the skipped callees return."""

    area_name = given(s32, ints(0, 999))


class Viewing(World):
    """One frame of the world map screen."""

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
        """Put the leader and a few places near the cursor."""
        actors = self.work.actors
        for n in (0, 1, world_map.CURSOR_ENTRY):
            self.screen.entries[n].randomize(pick)
        if pick.chance(0.5):
            self.angles[(self.keys >> 4) & 15] = world_map.NO_DIRECTION
        actors[pick.integer(0, 10)] = self.near_the_cursor(pick)
        if self.keys & world_map.L_OR_R or pick.chance(0.8):
            actors[self.leader] = self.near_the_cursor(pick)
        row = pick.choice((0, 50), weights=(4, 1))  # the first slots, or the last
        for _ in pick.repeat(0, 7):
            self.places[row].randomize(pick)
            slot = world_map.FIRST_PLACE + row
            if self.leader != 0:  # such a leader uses up the first row
                slot -= 1
            if pick.chance(0.85):
                shares_a_spot = pick.chance(0.2) and actors[slot - 1] is not None
                actors[slot] = actors[slot - 1] if shares_a_spot else self.near_the_cursor(pick)
            row += 1
        if row and pick.chance(0.6):
            self.places[pick.integer(max(0, row - 2), row)].word = -1

    def near_the_cursor(self, pick: Pick) -> Actor:
        """Make an actor, which is most often within ten pixels of the cursor."""
        actor = self.new(Actor, pick)
        if pick.chance(0.85):
            x = (self.screen.cursor_x >> 16) + pick.integer(-10, 10)
            y = (self.screen.cursor_y >> 16) + pick.integer(-10, 10)
            actor.x = numbers.s32(0x10000000 + ((x * 4096 // 240 + pick.integer(0, 15)) << 16))
            actor.z = numbers.s32((y * 4096 // 160 + pick.integer(0, 15)) << 16)
        return actor


class MapCalls(Calls[Viewing]):
    """The callees of the marker task."""

    @skipped(0x08003DED, entry=ptr(Entry), depth=s32)
    def add_sprite(self, entry: world_map.Entry, depth: int) -> None: ...

    @skipped(0x0800447D, length=s32, angle=s32, vector=inout(s32[3]))
    def polar(self, length: int, angle: int, vector: Sequence[int]) -> Sequence[int]:
        x, y, z = vector
        step_x, step_z = self.world.polar_step
        return [numbers.s32(x + step_x), y, numbers.s32(z + step_z)]

    @skipped(0x08016479, window=u32)
    def clear_window(self, window: int) -> None: ...

    @skipped(0x0808B159, place=s32, form=s32, returns=s32)
    def area_name(self, place: int, form: int) -> int:
        return self.world.answers.area_name

    @skipped(0x08018791, text=s32, width=out(s32), height=out(s32))
    def measure(self, text: int) -> tuple[int, int]:
        return self.world.text_width, 16

    @skipped(0x0801E74D, text=s32, window=u32, x=s32, y=s32)
    def draw_text(self, text: int, window: int, x: int, y: int) -> None: ...


@case(
    GAME,
    Viewing,
    Routine("WorldMap_DrawMarkers", returns=None),
    hooks=MapCalls,
    exempt=[
        ONLY_SLOTS,
        Unreached(
            "WorldMap_DrawMarkers+0x70", "taken", code="f18d0bc05a1f", why="with no leader, it reads unset registers"
        ),
    ],
    worlds=800,
)
def world_map_markers(w: Viewing, calls: MapCalls) -> None:
    """One frame of the world map screen: its cursor, its markers, and the name of the nearest."""
    world_map.draw_markers(w, calls)
