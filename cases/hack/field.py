"""The layouts of a field, and the hooks that its setters share."""

from collections.abc import Sequence
from typing import Any

from harness import (
    ZERO,
    Call,
    Event,
    Ignore,
    Pick,
    Struct,
    array,
    at,
    data,
    floats,
    given,
    ints,
    maybe,
    one_of,
    out,
    ptr,
    ref,
    s8,
    s32,
    text,
    u16,
    u32,
    unused,
)

from .game import vec
from .generators import FIELDRAND, GENRAND, Seeded

ON_THE_FIELD = (floats(0, 48000), floats(0, 48000), floats(0, 300), 1)


class Opaque(Struct, size=0x10):
    """An object that is only passed on."""


class Coord(Struct, size=0x90):
    place = at(0x30, vec, (floats(-500, 500), floats(-500, 500), floats(0, 200), 1))
    parent = at(0x80, u32, 1)


class Node(Struct, size=8):
    coord = at(0, ptr(Coord))


class Found(Struct, size=8):
    """ccSubstSearchResult. The table is never null."""

    table = at(0, ptr(array(Node, 5)), ZERO)
    count = at(4, u16, ZERO)


class Model(Struct):
    """Stands for a ccAnm or a ccClump, and holds what a search in it finds."""

    nodes = given(array(Node, 5), ZERO)
    food = given(Found, ZERO)
    symbols = given(Found, ZERO)
    nothing = given(Found, ZERO)

    def aim(self, pick: Pick) -> None:
        self.food.table = self.symbols.table = self.nothing.table = self.nodes
        for n in pick.repeat(0, 5):
            self.nodes[n].randomize(pick)
            self.food.count = n + 1
        self.symbols.count = min(self.food.count, pick.uniform(0, 3))

    def search(self, pattern: str) -> Found:
        return {"OBJ_xgfood0a*": self.food, "OBJ_xgsymb*": self.symbols}.get(pattern, self.nothing)


class Chip(Struct, size=0x50):
    """FOBJECT"""

    wp = at(0x30, vec, ON_THE_FIELD)
    clump = at(0x48, ptr(Model), ZERO)
    anm = at(0x4C, ptr(Model), maybe(0.6))


class KeyObject(Struct, size=0x80):
    """FOBJECT2"""

    wp = at(0x40, vec, ON_THE_FIELD)
    clump = at(0x70, ptr(Model), ZERO)
    anm = at(0x78, ptr(Model), maybe(0.6))


class Terrain(Struct, size=0xD0000):
    """FIELD"""

    check = at(0xCE430, s8[40][40], ZERO)


class Field(Struct, size=0x61E0):
    """WORLD"""

    key_count = at(0x18, s32, ZERO)
    water = at(0x30, s32, ZERO)
    braziers = at(0x358, u32[4], ZERO)
    chips = at(0x1E90, ptr(Chip)[40][40], ZERO)
    key_objects = at(0x5090, ptr(KeyObject)[8], ZERO)
    terrain = at(0x6168, ptr(Terrain), ZERO)


class Keywords(Struct, size=0x30):
    """WORDPARAM"""

    circle_ofs = at(0x2C, s32, one_of(0, 1, 2, 3, 7, weights=(3, 3, 3, 1, 2)))


AREA_EDGES = [edge + step for edge in (28, 39, 42, 53, 57, 78, 82, 109, 113) for step in (-1, 0, 1)]


class Manager(Struct, size=0x4E0):
    """WORLD_MAN"""

    flag = at(0x008, s32, 1)
    field_type = at(0x010, s32, ints(0, 11))
    entry_flags = at(0x054, s32[4], ZERO)
    in_points = at(0x0D0, vec[2], ZERO)
    event_area = at(0x120, s32, one_of(0, 14, one_of(*AREA_EDGES), ints(1, 119), weights=(2, 1, 4, 2)))
    event_area_flag = at(0x124, s32, ZERO)
    words = at(0x158, ptr(Keywords))
    world = at(0x434, ptr(Field))
    dungeons = at(0x438, ptr(Opaque)[3], ZERO)
    start = at(0x450, vec, ZERO)


class GameState(Struct, size=0x34):
    """ccGame"""

    field = at(0x24, s32, one_of(0, 14, ints(1, 59), weights=(4, 1, 2)))
    dungeon = at(0x28, s32, ints(0, 2))


class EntryParam(Struct, size=0x60):
    pos = at(0x00, vec)
    dirc = at(0x10, vec)
    type = at(0x20, s32)
    id = at(0x24, s32)
    area = at(0x28, s32)
    area_num = at(0x2C, s32)
    floor = at(0x30, s32)
    block = at(0x34, s32)
    x = at(0x38, s32)
    y = at(0x3C, s32)
    ent_root = at(0x40, s32)
    land = at(0x44, s32)
    param = at(0x48, s32[4])


class OnAField(Seeded):
    game = at("game", ptr(GameState))
    manager = at("worldman", ptr(Manager))
    entry_control = at("g_entCtrl", ptr(Opaque))
    world = given(ptr(Field), ZERO)

    def aim(self, pick: Pick) -> None:
        super().aim(pick)
        self.world = self.manager.world

    def add_scenery(self, pick: Pick) -> None:
        """Up to 7 key objects and 24 chips, though most worlds have few: many small worlds find more."""
        world, crowded = self.world, pick.chance(0.05)
        for n in pick.repeat(0, 7 if crowded else 2):
            world.key_objects[n], world.key_count = self._scenery(KeyObject, pick), n + 1
        for _ in pick.repeat(0, 24 if crowded else 2):
            world.chips[pick.integer(0, 39)][pick.integer(0, 39)] = self._scenery(Chip, pick)
        world.water = pick.integer(0, max(0, world.key_count - 1))

    def _scenery(self, kind: Any, pick: Pick) -> Any:
        scenery = self.new(kind, pick)
        for _ in pick.optional(0.15 if scenery.anm else 1):
            scenery.clump = self.new(Model, pick)
        return scenery


UNKNOWN_USE = "how often the game calls this is not known, and it decides nothing"
FIELD_HOOKS = [
    GENRAND,
    FIELDRAND,
    Call(
        "GetSubstAdrs",
        anm=ref(Model),
        pattern=text,
        result=out(Found),
        answer=lambda w, anm, pattern: anm.search(pattern),
        name="search_anm",
    ),
    Call(
        "GetObjAdrsF",
        clump=ref(Model),
        pattern=text,
        option=unused,
        result=out(Found),
        answer=lambda w, clump, pattern: clump.search(pattern),
        name="search_clump",
    ),
    Call("entryObject", control=ref(Opaque), entry=data(EntryParam), returns=u32, answer=0, name="enter"),
    Call("entryObjects", control=ref(Opaque), entry=data(EntryParam), count=s32, returns=u32, answer=0),
    *(Call(name, unlogged=UNKNOWN_USE) for name in ("ResetSearch", "delete_array", "SetLWMatrix")),
]
BRAZIERS = "field type 7 also lists its braziers, which the port leaves out"
UNKNOWN_ON_RETAIL = [
    Ignore("GetSubstAdrs", BRAZIERS, against="original"),
    Ignore("world.braziers", BRAZIERS, against="original"),
    Ignore("GetHeight", UNKNOWN_USE, against="original"),
]


def placements(events: Sequence[Event]) -> list[tuple[float, float, str]]:
    entries = [event for event in events if event.name == "entryObject"]
    return [(e.number("entry.pos.x"), e.number("entry.pos.y"), f"id {e.arguments['entry.id']}") for e in entries]
