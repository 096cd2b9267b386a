"""The layouts of a field, and the hooks that its setters share.

piney_apples ran the retail code with zeros between the known fields of a field, its objects and their nodes. The
code may well read some of those bytes, so these layouts have `rest=ZERO`.
"""

from collections.abc import Sequence
from typing import TypeVar, cast

from harness import (
    ZERO,
    Call,
    Event,
    Exemption,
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
    skipped,
    text,
    u16,
    u32,
    unused,
)
from port import gimmick

from .game import ALWAYS_EXEMPT, vec
from .generators import FieldGeneratorCalls, Seeded, TwisterCalls

CHIPS_ACROSS = 40
FIELD_SIZE = 48000
ON_THE_FIELD = (floats(0, FIELD_SIZE), floats(0, FIELD_SIZE), floats(0, 300), 1)

# The most that a world has of each.
MOST_NODES = 5
MOST_KEY_OBJECTS = 7
MOST_CHIPS = 24

BRAZIER_NODES = ("OBJ_roc1fire", "OBJ_roc3fire")


class Opaque(Struct, size=0x10):
    """An object that is only passed on."""


class Coord(Struct, size=0x90, rest=ZERO):
    """The game's ccCoord: a frame of reference in a model."""

    place = at(0x30, vec, (floats(-500, 500), floats(-500, 500), floats(0, 200), 1))
    parent = at(0x80, u32, 1)


class Node(Struct, size=8):
    """A row in the result of a search."""

    coord = at(0, ptr(Coord))


NODES = array(Node, MOST_NODES)


class Found(Struct, size=8):
    """The game's ccSubstSearchResult. A model's `aim` fills in the table, which is never null."""

    table = cast(list[Node], at(0, ptr(NODES), ZERO))
    count = at(4, u16, ZERO)


class Model(Struct):
    """Stands for a ccAnm or a ccClump, and holds what each search in it finds."""

    nodes = given(NODES, ZERO)
    food = given(Found, ZERO)
    symbols = given(Found, ZERO)
    nothing = given(Found, ZERO)
    braziers = given(ptr(Found)[2], ZERO)

    def aim(self, pick: Pick) -> None:
        self.food.table = self.symbols.table = self.nothing.table = self.nodes
        for n in pick.repeat(0, MOST_NODES):
            self.nodes[n].randomize(pick)
            self.food.count = n + 1
        self.symbols.count = min(self.food.count, pick.uniform(0, 3))

    def search(self, pattern: str) -> Found:
        """Answers a search for the nodes of this name."""
        if pattern == "OBJ_xgfood0a*":
            return self.food
        if pattern == "OBJ_xgsymb*":
            return self.symbols
        if pattern in BRAZIER_NODES:
            return self.braziers[BRAZIER_NODES.index(pattern)] or self.nothing
        return self.nothing


class Chip(Struct, size=0x50, rest=ZERO):
    """The game's FOBJECT: the small object on a chip."""

    wp = at(0x30, vec, ON_THE_FIELD)
    clump = at(0x48, ptr(Model), ZERO)
    anm = at(0x4C, ptr(Model), maybe(0.6))


class KeyObject(Struct, size=0x80, rest=ZERO):
    """The game's FOBJECT2: a large object, such as the dungeon's entrance or the lake."""

    wp = at(0x40, vec, ON_THE_FIELD)
    clump = at(0x70, ptr(Model), ZERO)
    anm = at(0x78, ptr(Model), maybe(0.6))


class Terrain(Struct, size=0xD0000):
    """The game's FIELD: the ground."""

    check = at(0xCE430, s8[CHIPS_ACROSS][CHIPS_ACROSS], ZERO)


class Field(Struct, size=0x61E0, rest=ZERO):
    """The game's WORLD: a field that has been generated. Only the worlds whose routine reads it have a terrain."""

    key_count = at(0x18, s32, ZERO)
    water = at(0x30, s32, ZERO)
    brazier_count = at(0x358, s32, ZERO)
    braziers = at(0x360, vec[2 * MOST_CHIPS], ZERO)
    chips = at(0x1E90, ptr(Chip)[CHIPS_ACROSS][CHIPS_ACROSS], ZERO)
    key_objects = at(0x5090, ptr(KeyObject)[8], ZERO)
    terrain = cast(Terrain, at(0x6168, ptr(Terrain), ZERO))


class Keywords(Struct, size=0x30):
    """The game's WORDPARAM: what the three words that name an area make of it."""

    circle_ofs = at(0x2C, s32, one_of(0, 1, 2, 3, 7, weights=(3, 3, 3, 1, 2)))


# The ends of each run of areas that have no entrance, and their neighbours.
AREA_EDGES = [edge + step for edge in (28, 39, 42, 53, 57, 78, 82, 109, 113) for step in (-1, 0, 1)]


class Manager(Struct, size=0x4E0):
    """The game's WORLD_MAN: the area that the party is in."""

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
    """The game's ccGame: where the story stands."""

    field = at(0x24, s32, one_of(0, 14, ints(1, 59), weights=(4, 1, 2)))
    dungeon = at(0x28, s32, ints(0, 2))


class EntryParam(Struct, size=0x60):
    """The game's ccEntryParam: a request for an object."""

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


Scenery = TypeVar("Scenery", Chip, KeyObject)


class OnAField(Seeded):
    """The party is on a field that has no objects yet. `world` is the manager's field, to pass as `this`."""

    game = at("game", ptr(GameState))
    manager = at("worldman", ptr(Manager))
    entry_control = at("g_entCtrl", ptr(Opaque))
    world = cast(Field, given(ptr(Field), ZERO))

    def aim(self, pick: Pick) -> None:
        super().aim(pick)
        self.world = self.manager.world

    def add_scenery(self, pick: Pick) -> None:
        """Puts objects on the field. Most worlds get few, as many small worlds find more than one large one."""
        field = self.world
        crowded = pick.chance(0.05)
        for n in pick.repeat(0, MOST_KEY_OBJECTS if crowded else 2):
            field.key_objects[n] = self.new_scenery(KeyObject, pick)
            field.key_count = n + 1
        for _ in pick.repeat(0, MOST_CHIPS if crowded else 2):
            chip = self.new_scenery(Chip, pick)
            field.chips[pick.integer(0, CHIPS_ACROSS - 1)][pick.integer(0, CHIPS_ACROSS - 1)] = chip
        field.water = pick.integer(0, max(0, field.key_count - 1))

    def new_scenery(self, kind: type[Scenery], pick: Pick) -> Scenery:
        """Makes an object that has an animation, a clump or, rarely, both."""
        scenery = self.new(kind, pick)
        for _ in pick.optional(0.15 if scenery.anm else 1):
            scenery.clump = self.new(Model, pick)
        return scenery


FieldWorld = TypeVar("FieldWorld", bound=OnAField)

UNKNOWN_USE = "how often the game calls this is not known, and it decides nothing"
ONLY_A_QUESTION = "how often the game asks this is not known; what it does with the answer is compared"


class FieldCalls(TwisterCalls[FieldWorld], FieldGeneratorCalls[FieldWorld]):
    """What every setter calls."""

    @skipped("GetSubstAdrs", anm=ref(Model), pattern=text, result=out(Found))
    def search_anm(self, anm: Model, pattern: str) -> Found:
        return anm.search(pattern)

    @skipped("GetObjAdrsF", clump=ref(Model), pattern=text, option=unused, result=out(Found))
    def search_clump(self, clump: Model, pattern: str) -> Found:
        return clump.search(pattern)

    @skipped("entryObject", control=ref(Opaque), entry=data(EntryParam), returns=u32)
    def enter(self, control: Opaque, entry: gimmick.Entry) -> int:
        return 0

    # The port makes none of these calls. The setters are not expected to make the first either.
    entryObjects = Call("entryObjects", control=ref(Opaque), entry=data(EntryParam), count=s32, returns=u32, answer=0)
    ResetSearch = Call("ResetSearch", unlogged=UNKNOWN_USE)
    delete_array = Call("delete_array", unlogged=UNKNOWN_USE)
    SetLWMatrix = Call("SetLWMatrix", unlogged=UNKNOWN_USE)


FIELD_EXEMPTIONS: list[Exemption] = [
    *ALWAYS_EXEMPT,
    *(Ignore(call, ONLY_A_QUESTION, against="original") for call in ("GetSubstAdrs", "GetObjAdrsF", "GetHeight")),
]


def placements(events: Sequence[Event]) -> list[tuple[float, float, str]]:
    """Gives the report a dot on its map for each entry."""
    return [
        (event.number("entry.pos.x"), event.number("entry.pos.y"), f"id {event.arguments['entry.id']}")
        for event in events
        if event.name == "entryObject"
    ]
